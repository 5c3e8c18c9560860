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

// Caller is the place of a call. What is not known is empty.
type Caller struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Module   string `json:"module,omitempty"`
	// Offset is that of the return address in Module, or the address itself if there is none.
	Offset uint64 `json:"offset"`
	// IsStale says that Module has changed since it ran, so that its symbols are of no use.
	IsStale bool `json:"module_changed,omitempty"`
}

// String is short: it leaves out the folders.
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

// module is a range of code, and when it was first seen to call.
type module struct {
	start, end, offset uint64
	path               string
	seen               time.Time
}

// callers holds what has been looked up, for all processes.
type callers struct {
	images map[string]*image
	places map[Caller]Caller
}

type image struct {
	path     string
	table    *symbols.Table
	modified time.Time
}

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
	if _, isKnown := c.places[bare]; !isKnown && file.table != nil && !bare.IsStale && len(c.places) < mostKernels {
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
