package elfimage

import "iter"

// DynamicEntries yields the tag and the value of each entry of a dynamic section,
// up to DT_NULL. The tool also uses it, for files of any architecture.
func DynamicEntries[Word uintptr | uint64](section []Word) iter.Seq2[Word, Word] {
	return func(yield func(tag, value Word) bool) {
		for i := 0; i+1 < len(section) && section[i] != 0; i += 2 {
			if !yield(section[i], section[i+1]) {
				return
			}
		}
	}
}
