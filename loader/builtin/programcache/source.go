package programcache

import (
	"math"
	"strings"
	"unsafe"

	"clmux/internal/buildoptions"
	"clmux/internal/digest"
	"clmux/internal/native"
)

// The functions here find what makes a build depend on more than its source and options. They may err only towards not caching,
// so they do not tell code from comments and strings.

const readsOutside = "may include a file or use the date"

// scanner reads the texts of one build. A macro may paste words of one text to those of another.
type scanner struct {
	// Bit n of spans[i] is set if the n characters at builtIns[i] are a word of some text.
	spans  [len(builtIns)]uint32
	pastes bool
}

// hashSource hashes the arguments of clCreateProgramWithSource. It says why the source cannot be cached, or returns "".
func (s *scanner) hashSource(hash *digest.Hash, count int, texts, lengths uintptr) (obstacle string) {
	part := func(i int) string {
		text := native.SliceAt[uintptr](texts, count)[i]
		if lengths != 0 && native.SliceAt[uintptr](lengths, count)[i] != 0 {
			return unsafe.String(native.At[byte](text), native.SliceAt[uintptr](lengths, count)[i])
		}
		return native.StringAt(text, math.MaxInt)
	}
	size := 0
	for i := range count {
		size += len(part(i))
		writeField(hash, part(i))
	}
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(size)
	if !ok {
		return "is too large"
	}
	whole := block.Bytes()[:0]
	for i := range count {
		whole = append(whole, part(i)...)
	}
	if whole = joinLines(whole); s.dependsOnOutside(unsafe.String(unsafe.SliceData(whole), len(whole))) {
		return readsOutside
	}
	return ""
}

// obstacleIn says why a build with some options cannot be cached, or returns "".
func (s *scanner) obstacleIn(options string) string {
	const unknown = "an option is not -cl-*, -D, -U, -I, -O, -w or -Werror"
	for option, rest := buildoptions.Cut(options); option != ""; option, rest = buildoptions.Cut(rest) {
		switch {
		case !isHarmless(option):
			return unknown
		case strings.HasPrefix(option, "-D") && s.dependsOnOutside(option[2:]):
			return "an option " + readsOutside
		}
	}
	// Drivers differ on where a quotation ends, so any word may be an option.
	for word := range strings.FieldsSeq(options) {
		if word = strings.Trim(word, `"'\`); (strings.HasPrefix(word, "-") || strings.HasPrefix(word, "@")) && !isHarmless(word) {
			return unknown
		}
	}
	return ""
}

// isHarmless is false for an option that might read or write a file, as -include and -save-temps do.
func isHarmless(option string) bool {
	return buildoptions.IsAmong("-D -U -I -O -w", option[:min(2, len(option))]) || option == "-Werror" || strings.HasPrefix(option, "-cl-")
}

// joinLines removes each backslash that ends a line, and that line's end, in place. A word may be split there.
func joinLines(source []byte) []byte {
	joined := source[:0]
	for at := 0; at < len(source); at++ {
		if c := source[at]; c == '\\' || c == '?' {
			rest := unsafe.String(&source[at], len(source)-at)
			after, isBackslash := strings.CutPrefix(rest, `\`)
			if !isBackslash {
				after, isBackslash = strings.CutPrefix(rest, "??/")
			}
			if after = strings.TrimLeft(after, " \t\f\v"); isBackslash && after != "" && (after[0] == '\r' || after[0] == '\n') {
				if at = len(source) - len(after); strings.HasPrefix(after, "\r\n") || strings.HasPrefix(after, "\n\r") {
					at++
				}
				continue
			}
		}
		joined = append(joined, source[at])
	}
	return joined
}

// builtIns are the macros whose values come from outside.
const builtIns = "__DATE__ __TIME__ __TIMESTAMP__ __has_include __has_include_next __has_embed "

func (s *scanner) dependsOnOutside(source string) bool {
	for at := 0; at < len(source); at++ {
		start := at
		for at < len(source) && isInWord(source[at]) {
			at++
		}
		word := source[start:at]
		if word == "" {
			continue
		}
		if (word == "include" || word == "include_next" || word == "import" || word == "embed") && mayEndWithHash(source[:start]) {
			return true
		}
		for from := 0; ; from++ {
			offset := strings.Index(builtIns[from:], word)
			if offset < 0 {
				break
			}
			from += offset
			s.spans[from] |= 1 << len(word)
		}
	}
	s.pastes = s.pastes || strings.Contains(source, "##") || strings.Contains(source, "%:%:") || strings.Contains(source, "??=")
	return s.spellsBuiltIn()
}

// spellsBuiltIn reports whether a built-in macro is one of the words, or could be pasted together from them.
func (s *scanner) spellsBuiltIn() bool {
	start := 0
	for name := range strings.FieldsSeq(builtIns) {
		// Bit n is set if words can make the first n characters.
		reached := s.spans[start]
		for n := 1; s.pastes && n < len(name); n++ {
			if reached>>n&1 != 0 {
				reached |= s.spans[start+n] << n
			}
		}
		if reached>>len(name)&1 != 0 {
			return true
		}
		start += len(name) + 1
	}
	return false
}

func isInWord(c byte) bool { return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// mayEndWithHash reports whether text ends with # in any spelling, or with a comment that could follow one.
func mayEndWithHash(text string) bool {
	end := len(text)
	for end > 0 && text[end-1] != '\n' && (text[end-1] <= ' ' || text[end-1] >= 0x80) {
		end--
	}
	text = text[:end]
	return strings.HasSuffix(text, "#") || strings.HasSuffix(text, "%:") || strings.HasSuffix(text, "??=") || strings.HasSuffix(text, "*/")
}
