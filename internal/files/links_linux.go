package files

import (
	"iter"
	"path/filepath"
)

// Links yields a path, and then each target in its chain of symbolic links.
func Links(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		const mostLinks = 40 // as the kernel allows
		for count := 0; count <= mostLinks && yield(path); count++ {
			target, err := ReadLink(path)
			if err != nil {
				return
			}
			if !filepath.IsAbs(target) {
				folder, _ := filepath.Split(path)
				target = folder + target
			}
			path = target
		}
	}
}
