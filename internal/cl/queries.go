package cl

import (
	"encoding/binary"
	"strings"
	"unsafe"
)

type laterQuery struct {
	query uint32
	since Version
}

// QuerySince returns the version that made a param_name core. It returns 0 for one of OpenCL 1.0 or of an extension.
func QuerySince(query uint32) Version {
	for i := range laterQueries {
		if laterQueries[i].query == query {
			return laterQueries[i].since
		}
	}
	return 0
}

// NumberIn reads an answer that is an integer or a handle.
func NumberIn(answer []byte) uint64 {
	var number [8]byte
	copy(number[:], answer)
	return binary.LittleEndian.Uint64(number[:])
}

// TextIn views an answer that is a C string, without its terminator.
func TextIn(answer []byte) string {
	text, _, _ := strings.Cut(unsafe.String(unsafe.SliceData(answer), len(answer)), "\x00")
	return text
}
