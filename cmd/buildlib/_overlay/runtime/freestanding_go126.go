//go:build !go1.27

package runtime

func freestandingStartHashing() { alginit() }

func freestandingLinkedItabs(yield func(*itab) bool) {
	for _, table := range firstmoduledata.itablinks {
		if !yield(table) {
			return
		}
	}
}
