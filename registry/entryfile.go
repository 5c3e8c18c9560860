package registry

import (
	"strconv"
	"strings"
	"unicode"

	"clmux/internal/skip"
	"clmux/internal/textfile"
)

// parseLibraryName returns the library that an .icd or .lay file names: its
// first line that is neither blank nor a comment.
func parseLibraryName(content []byte, exists func(path string) bool) (string, error) {
	for i, line := range textfile.Lines(content) {
		if text := textfile.Trim(textfile.FromWindows1252(line)); text == "" || textfile.IsComment(text) {
			continue
		}
		name := tidyLibraryName(textfile.FromWindows1252(line))
		// A path may really hold a quote, a " #" or bytes that are not UTF-8.
		for _, literal := range []string{line, tidyLibraryName(line)} {
			if literal != name && hasFolder(literal) && exists(literal) {
				return literal, nil
			}
		}
		if name == "" {
			continue
		}
		if strings.ContainsFunc(name, unicode.IsControl) {
			return "", skip.Because(skip.Malformed, "line "+strconv.Itoa(i+1)+" is not text; the file should hold a library's name or path")
		}
		return name, nil
	}
	return "", skip.Because(skip.Empty, "the file names no library")
}

// tidyLibraryName also undoes an echo that printed its option or its \n.
func tidyLibraryName(line string) string {
	line = strings.TrimPrefix(strings.TrimPrefix(textfile.Trim(line), "-e "), "-n ")
	return strings.TrimSuffix(textfile.Value(line), `\n`)
}
