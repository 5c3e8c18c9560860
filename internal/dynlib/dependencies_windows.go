package dynlib

import (
	"cmp"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"clmux/internal/dllsearch"
	"clmux/internal/files"
	"clmux/internal/peimage"
	"clmux/internal/skip"
)

// dependencies follows the imports of a library that did not load. Windows does
// not say which one is at fault, and searches PATH only along with the current
// folder. So what lies on PATH is loaded first, and then found by its name.
type dependencies struct {
	// driverFolder is the folder of the library itself, which serves its dependencies too.
	driverFolder string
	preloaded    []Library
	checked      map[string]bool
}

func (d *dependencies) close() {
	for _, library := range d.preloaded {
		library.Close()
	}
}

// check returns the first import of a library, or of one that it needs, that cannot be resolved.
func (d *dependencies) check(path string) error {
	if d.checked[strings.ToLower(path)] {
		return nil
	}
	if d.checked == nil {
		d.checked = map[string]bool{}
	}
	d.checked[strings.ToLower(path)] = true
	return withImage(path, func(image *peimage.Image) (first error) {
		for _, needed := range image.Imports() {
			// The rest are still checked: a manifest or the host may supply what seems missing.
			first = cmp.Or(first, d.resolve(path, needed))
		}
		return first
	})
}

func (d *dependencies) resolve(importer string, needed peimage.Import) error {
	missing := func(why string) error {
		return &skip.Error{Reason: skip.MissingDependency, Missing: needed.Library, Detail: importer + " needs " + needed.Library + why}
	}
	if isAPISet(needed.Library) {
		library, err := windows.LoadLibraryEx(needed.Library, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
		if err == nil {
			Library(library).Close()
			return nil
		}
	}
	if path := loadedPath(needed.Library); path != "" {
		return checkSymbols(importer, needed, path)
	}
	beside := filepath.Dir(importer)
	// The first three are where load has Windows look.
	path := findIn(needed.Library, append([]dllsearch.Place{{Path: d.driverFolder}, {Path: beside}, {Path: dllsearch.SystemFolder()}}, searchFolders()...))
	if path == "" {
		return missing(", which is not beside it, in the system's folders or on PATH")
	}
	if err := checkImage(path); err != nil {
		return missing(", but " + skip.From(err, skip.LoadFailed).Detail)
	}
	if err := checkSymbols(importer, needed, path); err != nil {
		return err
	}
	// What lies beside the importer or in the system folder, Windows finds by itself.
	folder := filepath.Dir(path)
	if err := d.check(path); err != nil || folder == beside || strings.EqualFold(folder, dllsearch.SystemFolder()) {
		return err
	}
	library, err := load(path)
	if err != nil {
		return classifyLoadError(path, err)
	}
	d.preloaded = append(d.preloaded, library)
	return nil
}

// isAPISet reports whether Windows maps the name to a library of its choosing.
func isAPISet(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "api-") || strings.HasPrefix(name, "ext-")
}

// loadedPath returns the file of the loaded library that an import of name binds to, or "".
func loadedPath(name string) string {
	var module windows.Handle
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil || windows.GetModuleHandleEx(windows.GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, wide, &module) != nil {
		return ""
	}
	return Library(module).Path()
}

// checkSymbols returns the first import that the exporter lacks. If it cannot read the exporter it returns nil.
func checkSymbols(importer string, needed peimage.Import, exporter string) error {
	file, _, err := files.OpenRegular(exporter)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	image, err := peimage.FromFile(file)
	if err != nil || image.Architecture() == "arm64" {
		return nil
	}
	for symbol := range needed.Symbols {
		if !image.Exports(symbol) {
			return &skip.Error{Reason: skip.UndefinedSymbol, Missing: symbol.String(),
				Detail: importer + " needs " + symbol.String() + ", which " + exporter + " does not export"}
		}
	}
	return nil
}
