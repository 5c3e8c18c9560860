// Package declarations picks the declarations of kernels out of OpenCL C source, without preprocessing it.
package declarations

import "bytes"

// Scanner reads one source.
type Scanner struct {
	// Rest is the source that is left.
	Rest []byte
}

// Next appends to text what lies between the next keyword "kernel" and that kernel's body, as tokens with a space after
// each. It stops at the capacity of text, and reports whether it found the keyword.
func (s *Scanner) Next(text []byte) (_ []byte, found bool) {
	for len(s.Rest) > 0 {
		before := s.Rest
		switch token := s.token(); {
		case string(token) == "kernel" || string(token) == "__kernel":
			if found {
				s.Rest = before
				return text, true
			}
			found = true
		case !found || len(token) == 0:
		case token[0] == '{' || token[0] == ';' || len(text)+len(token) >= cap(text):
			return text, true
		default:
			text = append(append(text, token...), ' ')
		}
	}
	return text, found
}

// token takes a word or a character. It takes a comment, a literal or a space too, but returns nothing for those.
func (s *Scanner) token() []byte {
	source, length := s.Rest, 1
	switch first := source[0]; {
	case isInWord(first):
		for length < len(source) && isInWord(source[length]) {
			length++
		}
	case bytes.HasPrefix(source, []byte("//")):
		_, s.Rest, _ = bytes.Cut(source, []byte("\n"))
		return nil
	case bytes.HasPrefix(source, []byte("/*")):
		_, s.Rest, _ = bytes.Cut(source[2:], []byte("*/"))
		return nil
	case first == '"' || first == '\'':
		for ; length < len(source) && source[length] != first && source[length] != '\n'; length++ {
			if source[length] == '\\' {
				length++
			}
		}
		s.Rest = source[min(length+1, len(source)):]
		return nil
	case first <= ' ' || first == '\\':
		s.Rest = source[1:]
		return nil
	}
	s.Rest = source[length:]
	return source[:length]
}

func isInWord(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= 0x80
}
