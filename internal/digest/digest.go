// Package digest computes SHA-256, as FIPS 180-4 defines it. The library cannot link crypto/sha256, which brings the
// whole FIPS module, with its start-up work and its need for package os.
package digest

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Sum is a SHA-256 hash.
type Sum [32]byte

const blockSize = 64

// Hash computes a Sum, and allocates nothing. Its zero value is ready for use.
type Hash struct {
	state  [8]uint32
	length uint64
	// pending begins with the bytes after the last whole block.
	pending [blockSize]byte
}

// Write adds data to the message.
func (h *Hash) Write(data []byte) {
	if h.length == 0 {
		h.state = [8]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}
	}
	filled := int(h.length % blockSize)
	h.length += uint64(len(data))
	if filled > 0 {
		n := copy(h.pending[filled:], data)
		if filled+n < blockSize {
			return
		}
		h.compress(&h.pending)
		data = data[n:]
	}
	for ; len(data) >= blockSize; data = data[blockSize:] {
		h.compress((*[blockSize]byte)(data))
	}
	copy(h.pending[:], data)
}

// WriteString adds text to the message.
func (h *Hash) WriteString(text string) { h.Write(unsafe.Slice(unsafe.StringData(text), len(text))) }

// Sum returns the hash of the message so far. More may be written afterwards.
func (h *Hash) Sum() (sum Sum) {
	const lengthSize = 8
	padding := [blockSize + lengthSize]byte{0x80}
	end := blockSize - (h.length+lengthSize)%blockSize
	binary.BigEndian.PutUint64(padding[end:], h.length*8)
	last := *h
	last.Write(padding[:end+lengthSize])
	for i, word := range last.state {
		binary.BigEndian.PutUint32(sum[4*i:], word)
	}
	return sum
}

func (h *Hash) compress(block *[blockSize]byte) {
	var schedule [64]uint32
	for t := range 16 {
		schedule[t] = binary.BigEndian.Uint32(block[4*t:])
	}
	for t := 16; t < len(schedule); t++ {
		x, y := schedule[t-15], schedule[t-2]
		schedule[t] = schedule[t-16] + (rotate(x, 7) ^ rotate(x, 18) ^ x>>3) + schedule[t-7] + (rotate(y, 17) ^ rotate(y, 19) ^ y>>10)
	}
	s := &h.state
	a, b, c, d, e, f, g, last := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
	for t := range schedule {
		t1 := last + roundConstants[t] + schedule[t] + (e&f ^ g&^e) + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25))
		t2 := (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + (a&b ^ a&c ^ b&c)
		a, b, c, d, e, f, g, last = t1+t2, a, b, c, d+t1, e, f, g
	}
	*s = [8]uint32{s[0] + a, s[1] + b, s[2] + c, s[3] + d, s[4] + e, s[5] + f, s[6] + g, s[7] + last}
}

func rotate(word uint32, right int) uint32 { return bits.RotateLeft32(word, -right) }

// roundConstants are the first 32 bits of the fractions of the cube roots of the first 64 primes.
var roundConstants = [64]uint32{
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
	0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
	0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
	0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
	0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
	0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
	0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
}
