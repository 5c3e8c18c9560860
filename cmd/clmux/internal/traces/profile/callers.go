package profile

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"clmux/cmd/clmux/internal/traces/symbols"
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
}

type image struct {
	path     string
	table    *symbols.Table
	modified time.Time
}

// userFrame returns the return address to show for a call, given its own and the outer frames that were recorded with it.
func (r *replay) userFrame(address uint64, _ []byte) uint64 { return address }

func (r *replay) callerAt(address uint64) Caller {
	i := slices.IndexFunc(r.modules, func(m module) bool { return address >= m.start && address < m.end })
	if i < 0 || r.modules[i].path == "" {
		return Caller{Offset: address}
	}
	return r.report.callers.find(&r.modules[i], address)
}

func (c *callers) find(in *module, address uint64) Caller {
	if c.images == nil {
		c.images, c.places = map[string]*image{}, map[Caller]Caller{}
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
	bare := Caller{Module: file.path, Offset: address - in.start + in.offset, IsStale: file.modified.After(in.seen)}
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
