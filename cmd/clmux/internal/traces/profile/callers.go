package profile

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"clmux/cmd/clmux/internal/traces/symbols"
	"clmux/internal/calltext"
)

// Caller is a call site. Fields that are not known are empty.
type Caller struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Module   string `json:"module,omitempty"`
	// Offset is the return address's offset in Module, or the address itself if Module is empty.
	Offset uint64 `json:"offset"`
	// IsStale is set if Module's file has changed since the trace was recorded, so that its symbols cannot be used.
	IsStale bool `json:"module_changed,omitempty"`
}

// String describes the call site, with file names but without their folders.
func (c Caller) String() string {
	base := func(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }
	place := fmt.Sprintf("%s+%#x", base(c.Module), c.Offset)
	switch {
	case c.Module == "":
		return fmt.Sprintf("code at %#x", c.Offset)
	case c.IsStale:
		return place + ", which has changed since"
	case c.File != "":
		place = fmt.Sprintf("%s:%d", base(c.File), c.Line)
	}
	if c.Function == "" {
		return place
	}
	return c.Function + " (" + place + ")"
}

// module is a mapped range of code, and the time of the first call from it.
type module struct {
	start, end, offset uint64
	path               string
	seen               time.Time
}

// callers caches the opened files and resolved call sites of all processes.
type callers struct {
	images map[string]*image
	places map[Caller]Caller
	frames map[offsetIn]symbols.StackFrame
	// framesByAddress spares most calls the search for their module. It is valid for one process at a time.
	framesByAddress map[uint64]symbols.StackFrame
	process         *Process
}

type image struct {
	path     string
	table    *symbols.Table
	modified time.Time
}

type offsetIn struct {
	file   *image
	offset uint64
}

// maxFrames bounds the memory and the time that go into looking up return addresses.
const maxFrames = 50_000

// userFrame returns the return address to show for a call, given its own and the outer frames that were recorded with it.
// For a call from a header, that is the innermost frame of the user's own, if every frame before it is known to lead to its caller.
func (r *replay) userFrame(address uint64, outer []byte) uint64 {
	if len(outer) == 0 {
		return address
	}
	frame := r.stackFrameAt(address)
	if !frame.IsHeader {
		return address
	}
	for ; frame.LeadsToCaller && len(outer) >= r.wordSize; outer = outer[r.wordSize:] {
		next := calltext.Number(outer, r.wordSize, 0)
		if frame = r.stackFrameAt(next); frame.IsUsers {
			return next
		}
	}
	return address
}

func (r *replay) stackFrameAt(address uint64) symbols.StackFrame {
	c := &r.report.callers
	if c.process != r.process || len(c.framesByAddress) == maxFrames {
		c.process, c.framesByAddress = r.process, map[uint64]symbols.StackFrame{}
	}
	frame, isKnown := c.framesByAddress[address]
	if !isKnown {
		if in := r.moduleAt(address); in != nil { // Otherwise its module's record may yet come.
			frame = c.findFrame(in, address)
			c.framesByAddress[address] = frame
		}
	}
	return frame
}

func (r *replay) callerAt(address uint64) Caller {
	if in := r.moduleAt(address); in != nil {
		return r.report.callers.find(in, address)
	}
	return Caller{Offset: address}
}

// moduleAt returns nil unless the address is in a file.
func (r *replay) moduleAt(address uint64) *module {
	i := slices.IndexFunc(r.modules, func(m module) bool { return address >= m.start && address < m.end })
	if i < 0 || r.modules[i].path == "" {
		return nil
	}
	return &r.modules[i]
}

// locate returns the file that holds an address, and whether it has changed since the trace was recorded.
func (c *callers) locate(in *module, address uint64) (_ offsetIn, isStale bool) {
	if c.images == nil {
		c.images, c.places, c.frames = map[string]*image{}, map[Caller]Caller{}, map[offsetIn]symbols.StackFrame{}
	}
	file := c.images[in.path]
	if file == nil {
		file = &image{path: localPath(in.path)}
		if info, err := os.Stat(file.path); err == nil {
			file.modified = info.ModTime()
			file.table, _ = symbols.Open(file.path)
		}
		c.images[in.path] = file
	}
	return offsetIn{file, address - in.start + in.offset}, file.modified.After(in.seen)
}

func (c *callers) findFrame(in *module, address uint64) symbols.StackFrame {
	at, isStale := c.locate(in, address)
	if isStale || at.file.table == nil {
		return symbols.StackFrame{}
	}
	if _, isKnown := c.frames[at]; !isKnown && len(c.frames) < maxFrames {
		c.frames[at] = at.file.table.StackFrame(at.offset)
	}
	return c.frames[at]
}

func (c *callers) find(in *module, address uint64) Caller {
	at, isStale := c.locate(in, address)
	file := at.file
	bare := Caller{Module: file.path, Offset: at.offset, IsStale: isStale}
	if _, isKnown := c.places[bare]; !isKnown && file.table != nil && !bare.IsStale && len(c.places) < maxKernels {
		place := file.table.Caller(bare.Offset)
		c.places[bare] = Caller{Function: place.Function, File: place.File, Line: place.Line, Module: bare.Module, Offset: bare.Offset}
	}
	return cmp.Or(c.places[bare], bare)
}

func (c *callers) close() {
	for _, file := range c.images {
		if file.table != nil {
			_ = file.table.Close()
		}
	}
}
