// A kernel that calls length(double4), which its driver's library does not define.
void _Z6lengthDv4_d(void);

void run(void) { _Z6lengthDv4_d(); }
