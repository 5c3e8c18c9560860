package registry

import (
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"clmux/internal/files"
	"clmux/internal/skip"
	"clmux/internal/textfile"
)

// ReadEntry reads one .icd or .lay file.
func ReadEntry(path string) Entry { return readListedEntry(path, files.Listed{}) }

func readListedEntry(path string, file files.Listed) Entry {
	entry := Entry{Origin: path, File: filepath.Base(path)}
	content, err := file.ReadSmall(path, textfile.MaxSize)
	if err == nil {
		entry.Library, err = parseLibraryName(content)
	}
	if err != nil {
		entry.Skip = skip.From(err, skip.Unreadable)
	}
	return entry
}

// parseLibraryName returns the library that an .icd or .lay file names: its
// first line that is neither blank nor a comment.
func parseLibraryName(content []byte) (string, error) {
	for i, line := range textfile.Lines(content) {
		line = textfile.Trim(line)
		switch name := textfile.Value(line); {
		case name == "" || textfile.IsComment(line):
		case strings.ContainsFunc(name, unicode.IsControl):
			return "", malformedLine(i, " is not text; the file should hold a library's name or path, in UTF-8")
		case !textfile.IsPath(name, content):
			return "", malformedLine(i, textfile.NotUTF8)
		default:
			return name, nil
		}
	}
	return "", skip.Because(skip.Empty, "the file names no library")
}

func malformedLine(index int, fault string) error {
	return skip.Because(skip.Malformed, "line "+strconv.Itoa(index+1)+fault)
}
