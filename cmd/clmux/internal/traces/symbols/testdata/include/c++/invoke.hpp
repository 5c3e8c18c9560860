// Stands for a header of the C++ library.
template <class T> INLINE void invoke(T &object) { object.finish(); }
template <class T> INLINE void callBack(T &object) { object.notify(); }
