package unicode

// Only package regexp reads these. The standard values are built as the library is loaded, in every process.
var (
	FoldCategory map[string]*RangeTable
	FoldScript   map[string]*RangeTable
)
