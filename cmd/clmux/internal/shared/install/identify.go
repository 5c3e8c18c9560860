package install

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"clmux/internal/files"
	"clmux/internal/release"
)

// Ours is what Identify returns for clmux's own library.
const Ours = "clmux"

// Identify says which loader a file is: clmux, ocl-icd, khronos or unknown.
func Identify(path string) string {
	if builtFor(path) != "" {
		return Ours
	}
	const oclICD, khronos = "OCL Icd free software", "Khronos OpenCL ICD Loader"
	found := TextsIn(path, oclICD, khronos)
	switch {
	case slices.Contains(found, oclICD):
		return "ocl-icd"
	case slices.Contains(found, khronos):
		return "khronos"
	default:
		return "unknown"
	}
}

// HasBuiltIn reports whether a file holds the clmux library's code, as does one that links the static library.
func HasBuiltIn(path string) bool {
	return len(TextsIn(path, strings.Join([]string{release.MarkerStart, release.MarkerName}, ""))) > 0
}

// Title turns a result of Identify into a phrase for use in a message.
func Title(loader string) string {
	if title, special := map[string]string{"khronos": "the Khronos loader", "unknown": "another OpenCL library"}[loader]; special {
		return title
	}
	return loader
}

// TextsIn returns those of the texts that occur in a file. It never holds the whole file in memory.
func TextsIn(path string, texts ...string) []string {
	file, size, err := files.OpenRegular(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	const pieceSize, overlap = 1 << 20, 256
	piece, seen := make([]byte, min(size, pieceSize+overlap)), map[string]bool{}
	for offset := int64(0); offset < size; offset += pieceSize {
		n, _ := io.NewSectionReader(file, offset, size-offset).Read(piece)
		for _, text := range texts {
			seen[text] = seen[text] || bytes.Contains(piece[:n], []byte(text))
		}
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !seen[text] })
}
