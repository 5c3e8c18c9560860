package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"go/build"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// sources holds, in _overlay/PACKAGE, the files to add to a standard package.
// Each function or variable there replaces standard Go's declaration of the same name,
// unless the name has the prefix freestanding.
//
//go:embed all:_overlay
var sources embed.FS

const sourceFolder = "_overlay"

// replacedWhole are the packages of which none of Go's own files is kept.
var replacedWhole = []string{"runtime/cgo", "os", "net", "fmt"}

// overlay is a file for go build -overlay, with edited copies of Go's sources beside it.
type overlay struct {
	file string
	// packages are the packages that it changes, by import path, as go list shows them without the overlay.
	packages map[string]listedPackage
	// needScheduler are the symbols that the library must not link.
	needScheduler []string

	// scratch is the folder of the copies, and copies counts them, so that each has a unique name.
	scratch string
	copies  int
	// replace maps a file in GOROOT to its copy, or to "" if the file is to be left out.
	replace map[string]string
}

func writeOverlay(tools *toolchain, scratch string) (*overlay, error) {
	o := &overlay{file: filepath.Join(scratch, "overlay.json"), packages: map[string]listedPackage{}, scratch: scratch, replace: map[string]string{}}
	o.needScheduler = []string{"runtime." + schedulerMarker}
	var packages []string
	err := fs.WalkDir(sources, sourceFolder, func(name string, entry fs.DirEntry, err error) error {
		if pkg := strings.TrimPrefix(path.Dir(name), sourceFolder+"/"); err == nil && !entry.IsDir() && !slices.Contains(packages, pkg) {
			packages = append(packages, pkg)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	listing, err := tools.list(append([]string{"-e"}, packages...)...)
	if err != nil {
		return nil, err
	}
	for _, standard := range listing {
		if err := o.addPackage(tools, standard); err != nil {
			return nil, fmt.Errorf("package %s: %w", standard.ImportPath, err)
		}
	}
	text, err := json.Marshal(map[string]any{"Replace": o.replace})
	if err != nil {
		return nil, err
	}
	return o, os.WriteFile(o.file, text, 0o644)
}

func (o *overlay) addPackage(tools *toolchain, standard listedPackage) error {
	ours, err := sourcesFor(tools, standard.ImportPath)
	if err != nil || len(ours) == 0 {
		return err
	}
	o.packages[standard.ImportPath] = standard
	if slices.Contains(replacedWhole, standard.ImportPath) {
		err = o.removeFiles(standard.Dir)
	} else {
		err = o.editFiles(standard, ours)
	}
	if err != nil {
		return err
	}
	for name, text := range ours {
		if err := o.setFile(filepath.Join(standard.Dir, name), text); err != nil {
			return err
		}
	}
	return nil
}

// sourcesFor returns our files for a package and the target, by name.
func sourcesFor(tools *toolchain, pkg string) (map[string][]byte, error) {
	context := build.Default
	context.GOOS, context.GOARCH, context.CgoEnabled = tools.goos, tools.goarch, true
	context.OpenFile = func(name string) (io.ReadCloser, error) { return sources.Open(filepath.ToSlash(name)) }
	folder := path.Join(sourceFolder, pkg)
	entries, err := sources.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		matches, err := context.MatchFile(folder, entry.Name())
		if err == nil && matches {
			files[entry.Name()], err = sources.ReadFile(path.Join(folder, entry.Name()))
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (o *overlay) removeFiles(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.IsDir() {
			o.replace[filepath.Join(folder, entry.Name())] = ""
		}
	}
	return err
}

func (o *overlay) editFiles(standard listedPackage, ours map[string][]byte) error {
	editor, err := newEditor(standard.ImportPath, ours)
	if err != nil {
		return err
	}
	// go vet would compile the package's own tests, which need the replaced declarations.
	for _, name := range slices.Concat(standard.TestGoFiles, standard.XTestGoFiles) {
		o.replace[filepath.Join(standard.Dir, name)] = ""
	}
	for _, name := range slices.Concat(standard.GoFiles, standard.SFiles) {
		file := filepath.Join(standard.Dir, name)
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		edited, err := editor.edit(name, text)
		if err == nil && !bytes.Equal(edited, text) {
			err = o.setFile(file, edited)
		}
		if err != nil {
			return err
		}
	}
	o.needScheduler = append(o.needScheduler, editor.needScheduler...)
	if missing := slices.Sorted(maps.Keys(editor.notFound)); len(missing) > 0 {
		return fmt.Errorf("this Go release has no %s to replace; see CONTRIBUTING.md", strings.Join(missing, ", "))
	}
	return nil
}

func (o *overlay) setFile(file string, text []byte) error {
	o.replace[file] = filepath.Join(o.scratch, fmt.Sprintf("%d-%s", o.copies, filepath.Base(file)))
	o.copies++
	return os.WriteFile(o.replace[file], text, 0o644)
}
