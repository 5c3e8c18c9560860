package cl

import (
	"strconv"
	"strings"
)

// Version is a cl_version: 10 bits of major, 10 of minor and 12 of patch.
type Version uint32

// The versions of OpenCL.
const (
	Version10 Version = 1<<22 | 0<<12
	Version11 Version = 1<<22 | 1<<12
	Version12 Version = 1<<22 | 2<<12
	Version20 Version = 2<<22 | 0<<12
	Version21 Version = 2<<22 | 1<<12
	Version22 Version = 2<<22 | 2<<12
	Version30 Version = 3<<22 | 0<<12
	Version31 Version = 3<<22 | 1<<12
)

const versionPartLimit = 1 << 10

// String returns "major.minor".
func (v Version) String() string { return string(v.Append(nil)) }

// Append is String into a buffer.
func (v Version) Append(text []byte) []byte {
	text = append(strconv.AppendInt(text, int64(v>>22), 10), '.')
	return strconv.AppendInt(text, int64(v>>12%versionPartLimit), 10)
}

// VersionAfter reads the "major.minor" that follows the first marker in text,
// as in VersionAfter("OpenCL 1.2 Mesa", "OpenCL ").
func VersionAfter(text, marker string) (Version, bool) {
	_, rest, found := strings.Cut(text, marker)
	major, rest, hasMajor := leadingNumber(rest)
	rest, hasDot := strings.CutPrefix(rest, ".")
	minor, _, hasMinor := leadingNumber(rest)
	if !found || !hasMajor || !hasDot || !hasMinor {
		return 0, false
	}
	return major<<22 | minor<<12, true
}

func leadingNumber(text string) (number Version, rest string, ok bool) {
	digits := 0
	for ; digits < len(text) && text[digits] >= '0' && text[digits] <= '9' && number < versionPartLimit; digits++ {
		number = number*10 + Version(text[digits]-'0')
	}
	return number, text[digits:], digits > 0 && number < versionPartLimit
}
