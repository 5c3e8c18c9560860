// Package symbols resolves a return address in an ELF or PE file to the function, source file and line of the call.
package symbols

import (
	"errors"
	"fmt"
	"slices"

	"clmux/internal/files"
)

// Place is a source location. Fields that are not known are empty.
type Place struct {
	Function, File string
	Line           int
}

// Table resolves addresses in one program or library. It is not safe for concurrent use.
type Table struct {
	path    string
	image   *image // nil once closed
	loaded  bool
	symbols []symbol
	units   []*unit

	unwindLoaded bool
	unwind       []unwindEntry
}

// Open reads the headers of an ELF or PE file. Symbols and debug information are read at the first call of Caller.
func Open(path string) (*Table, error) {
	image, err := openImage(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Table{path: path, image: image}, nil
}

// Caller returns the place of the call before a return address, which is given
// as an offset in the file for ELF, and as an RVA for PE.
func (t *Table) Caller(offset uint64) Place {
	if t.image == nil {
		return Place{}
	}
	address, ok := t.image.callAddress(offset)
	if !ok {
		return Place{}
	}
	if !t.loaded {
		t.load()
	}
	name := symbolAt(t.symbols, address)
	place := Place{Function: readable(name)}
	if u := t.unitAt(address); u != nil {
		ignorePanic(func() { place = userFrame(u.frames(address, name)) })
	}
	return place
}

func (t *Table) unitAt(address uint64) *unit {
	if i := slices.IndexFunc(t.units, func(u *unit) bool { return covers(u.ranges, address) }); i >= 0 {
		return t.units[i]
	}
	return nil
}

// Close releases the file. Caller then finds nothing.
func (t *Table) Close() error {
	if t.image == nil {
		return nil
	}
	file := t.image.file
	*t = Table{}
	return file.Close()
}

func (t *Table) load() {
	t.loaded = true
	ignorePanic(func() { t.symbols = t.image.symbols() })
	ignorePanic(func() { t.units = readUnits(t.image) })
	if len(t.units) > 0 {
		return
	}
	ignorePanic(func() {
		if debug := openDebugFile(t.path, t.image); debug != nil {
			defer debug.file.Close()
			t.symbols = append(debug.symbols(), t.symbols...)
			t.units = readUnits(debug)
		}
	})
}

func openImage(path string) (*image, error) {
	file, _, err := files.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	m := &image{file: file}
	err = errors.New("damaged headers")
	ignorePanic(func() { err = m.readHeaders() })
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return m, nil
}

// ignorePanic runs step and recovers from any panic, since the debug packages may panic on damaged input.
func ignorePanic(step func()) {
	defer func() { _ = recover() }()
	step()
}
