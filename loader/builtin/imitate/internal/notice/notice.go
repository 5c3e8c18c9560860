// Package notice tells the developer why the imitated device refuses a call. It allocates nothing for a call.
package notice

import (
	"strconv"
	"sync/atomic"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
)

// Board is where reasons go. It is safe for concurrent use.
type Board struct {
	prefix  string
	stderr  *diag.Log
	explain func(text []byte)
	// said holds a hash of each kind of reason that has been printed.
	said [1024]atomic.Uint32
}

// NewBoard returns a Board for a device. explain gives a reason to the log and the trace.
func NewBoard(label string, explain func(text []byte)) *Board {
	b := native.Make[Board]()
	b.prefix, b.stderr, b.explain = "as "+label+": ", diag.Open(diag.AnyTopic, ""), explain
	return b
}

// List prints items under a heading, unless there are none or the same have been printed.
func (b *Board) List(heading string, items []string) {
	if whole := b.Begin(); len(items) == 0 || !b.isFirst(whole.Words(heading).Words(items...).kind) {
		return
	}
	b.stderr.Print(diag.AnyTopic, b.prefix, heading)
	for _, item := range items {
		b.stderr.Print(diag.AnyTopic, "  ", item)
	}
}

// Reason is a sentence that is being written. Call Give when it is complete.
type Reason struct {
	board *Board
	// kind is a hash of the words without the numbers.
	kind   uint32
	length int
	text   [640]byte
}

// Begin starts the reason for refusing this thread's call.
func (b *Board) Begin() Reason { return Reason{board: b} }

// Words appends text, which may be a driver's or a program's.
func (r *Reason) Words(parts ...string) *Reason {
	for _, part := range parts {
		r.length += copy(r.text[r.length:], part)
		for i := range len(part) {
			r.kind = (r.kind ^ uint32(part[i])) * 16777619 // FNV
		}
	}
	return r
}

// Number appends a number. Reasons that differ only in their numbers are printed once.
func (r *Reason) Number(number uint64) *Reason {
	var digits [20]byte
	r.length += copy(r.text[r.length:], strconv.AppendUint(digits[:0], number, 10))
	return r
}

// Version appends a version of OpenCL.
func (r *Reason) Version(version cl.Version) *Reason {
	var digits [10]byte
	r.length += copy(r.text[r.length:], version.Append(digits[:0]))
	return r
}

// Excess appends an amount, and by how much it exceeds a limit. unit is empty or begins with a space.
func (r *Reason) Excess(amount, limit uint64, unit string) *Reason {
	return r.Number(amount).Words(unit, ", which is ").Number(amount - limit).Words(" more than the device's ").Number(limit)
}

// Give passes the reason to the log and the trace, and prints it unless one of its kind has been printed.
func (r *Reason) Give() {
	var memory native.Scratch
	defer memory.Release()
	b := r.board
	if block, ok := memory.Take(len(b.prefix) + r.length); ok {
		b.explain(append(append(block.Bytes()[:0], b.prefix...), r.text[:r.length]...))
	}
	if b.isFirst(r.kind) {
		b.stderr.Print(diag.AnyTopic, b.prefix, unsafe.String(&r.text[0], r.length))
	}
}

func (b *Board) isFirst(kind uint32) bool {
	kind |= 1 // 0 marks a free place.
	for i := range b.said {
		if b.said[i].CompareAndSwap(0, kind) {
			return true
		}
		if b.said[i].Load() == kind {
			return false
		}
	}
	return false
}
