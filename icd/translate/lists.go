package translate

import (
	"encoding/binary"
	"strings"

	"clmux/internal/cl"
)

// A cl_name_version is a cl_version followed by a name with its terminator.
const (
	nameSize        = 64
	nameVersionSize = 4 + nameSize
)

const whiteSpace = " \t\r\n"

// nextWord splits text at the first separator, and trims the white space around the word.
func nextWord(text, separators string) (word, rest string) {
	if end := strings.IndexAny(text, separators); end >= 0 {
		text, rest = text[:end], text[end+1:]
	}
	return strings.TrimSpace(text), rest
}

func hasWord(text, separators, wanted string) bool {
	for strings.Contains(text, wanted) {
		var word string
		if word, text = nextWord(text, separators); word == wanted {
			return true
		}
	}
	return false
}

// entryReader parses a word into a name and a version. It returns an empty name to skip the word.
type entryReader func(word string) (string, cl.Version)

// unversioned is the entryReader for a name without a version, for which the specification prescribes 0.0.0.
func unversioned(word string) (string, cl.Version) { return word, 0 }

// versionedIL reads a word such as "SPIR-V_1.2".
func versionedIL(word string) (string, cl.Version) {
	end := max(strings.LastIndexByte(word, '_'), 0)
	if version, ok := cl.VersionAfter(word[end:], "_"); ok {
		return word[:end], version
	}
	return "", 0
}

// list replies with a cl_name_version for each distinct word of text.
func (q *query) list(text, separators string, read entryReader) {
	if answer := q.reply(writeEntries(nil, text, separators, read)); answer != nil {
		writeEntries(answer, text, separators, read)
	}
}

// writeEntries returns the size of the entries, and writes them unless out is nil. It skips a name that is too long,
// because a truncated name would be wrong.
func writeEntries(out []byte, text, separators string, read entryReader) (size int) {
	for rest := text; rest != ""; {
		earlier := text[:len(text)-len(rest)]
		var word string
		word, rest = nextWord(rest, separators)
		name, version := read(word)
		if name == "" || len(name) >= nameSize || hasWord(earlier, separators, word) {
			continue
		}
		if out != nil {
			binary.NativeEndian.PutUint32(out[size:], uint32(version))
			copy(out[size+4:], name)
		}
		size += nameVersionSize
	}
	return size
}

// listFrom calls list with the driver's answer to another query, and reports whether the driver answered.
func (q *query) listFrom(param uint64, separators string, read entryReader) bool {
	return q.withText(param, func(text string) { q.list(text, separators, read) })
}

func (q *query) extensionList() {
	q.listFrom(q.either(cl.PlatformExtensions, cl.DeviceExtensions), whiteSpace, unversioned)
}

func (q *query) builtInKernelList() {
	if !q.listFrom(deviceBuiltInKernels, ";", unversioned) && q.version < cl.Version12 {
		q.empty()
	}
}

func (q *query) ilList() {
	if !q.listFrom(deviceILVersion, whiteSpace, versionedIL) && q.hasNoIL() {
		q.empty()
	}
}

func (q *query) languageList() {
	newest := q.language()
	q.list("1.0 1.1 1.2 2.0", whiteSpace, func(word string) (string, cl.Version) {
		if version, _ := cl.VersionAfter(word, ""); version <= newest {
			return "OpenCL C", version
		}
		return "", 0
	})
}
