//go:build !go1.27

package runtime

func guestStartHashing() { alginit() }

func guestLinkedItabs(yield func(*itab) bool) {
	for _, table := range firstmoduledata.itablinks {
		if !yield(table) {
			return
		}
	}
}
