// Package buildoptions reads and edits the options of a build, compile or link. It allocates nothing.
package buildoptions

import (
	"math"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// StandardPrefix begins the option that chooses a version of OpenCL C.
const StandardPrefix = "-cl-std=CL"

// At is the position of the options among the arguments of clBuildProgram, clCompileProgram and clLinkProgram.
const At = 3

// Text views that argument, which may be NULL.
func Text(argument uint64) string {
	if argument == 0 {
		return ""
	}
	return native.StringAt(uintptr(argument), math.MaxInt)
}

const spaces = " \t\r\n"

// Cut returns the first option, or "" if there is none, and what follows it. Quoted text stays in its option, and so
// does the next word after an option such as -D.
func Cut(options string) (option, rest string) {
	options = strings.TrimLeft(options, spaces)
	end := wordEnd(options, 0)
	if IsAmong("-D -U -I -x -s -include -imacros -isystem -Xclang -mllvm", options[:end]) {
		if argument := strings.TrimLeft(options[end:], spaces); argument != "" {
			end = wordEnd(options, len(options)-len(argument))
		}
	}
	return options[:end], options[end:]
}

// IsAmong reports whether an option is a word of a list.
func IsAmong(list, option string) bool {
	for word := range strings.FieldsSeq(list) {
		if word == option {
			return true
		}
	}
	return false
}

func wordEnd(text string, at int) int {
	for isQuoted := false; at < len(text) && (isQuoted || strings.IndexByte(spaces, text[at]) < 0); at++ {
		switch {
		case strings.HasPrefix(text[at:], `\"`):
			at++
		case text[at] == '"':
			isQuoted = !isQuoted
		}
	}
	return at
}

// Standard returns the version of OpenCL C that options ask for, and whether they have a -cl-std. The last one counts, as
// in Clang. The version is 0 for another language, such as C++ for OpenCL.
func Standard(options string) (version cl.Version, isGiven bool) {
	for option, rest := Cut(options); option != ""; option, rest = Cut(rest) {
		if IsStandard(option) {
			version, isGiven = 0, true
			if len(option) == len(StandardPrefix+"1.2") {
				version, _ = cl.VersionAfter(option, StandardPrefix)
			}
		}
	}
	return version, isGiven
}

// IsStandard reports whether an option is -cl-std.
func IsStandard(option string) bool { return strings.HasPrefix(option, "-cl-std=") }

// AppendMerged appends the given options and then the added ones, which replace those of the same name. It appends at most
// len(given)+len(added)+1 bytes.
func AppendMerged(out []byte, given, added string) []byte {
	for option, rest := Cut(given); option != ""; option, rest = Cut(rest) {
		if !isReplaceable(option) || !hasNamesake(added, option) {
			out = append(append(out, option...), ' ')
		}
	}
	return append(out, added...)
}

// isReplaceable is false for what may be half of a vendor's option of two words.
func isReplaceable(option string) bool {
	kind, _ := nameOf(option)
	return kind != 0 || strings.HasPrefix(option, "-cl-") || option[0] == '-' && strings.Contains(option, "=")
}

func hasNamesake(options, of string) bool {
	wantedKind, wantedName := nameOf(of)
	for option, rest := Cut(options); option != ""; option, rest = Cut(rest) {
		if kind, name := nameOf(option); kind == wantedKind && name == wantedName {
			return true
		}
	}
	return false
}

// nameOf returns what precedes an option's value. A macro or a folder is itself the name, since a build may have many.
func nameOf(option string) (kind byte, name string) {
	switch argument := strings.TrimLeft(option[min(2, len(option)):], spaces); {
	case strings.HasPrefix(option, "-D"), strings.HasPrefix(option, "-U"):
		argument = strings.TrimLeft(argument, `"`)
		if end := strings.IndexAny(argument, `=("`); end >= 0 {
			argument = argument[:end]
		}
		return 'D', argument
	case strings.HasPrefix(option, "-I"):
		return 'I', argument
	default:
		name, _, _ = strings.Cut(option, "=")
		return 0, name
	}
}
