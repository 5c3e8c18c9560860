package dynlib

import (
	"runtime"
	"strings"

	"golang.org/x/sys/windows"

	"clmux/internal/files"
	"clmux/internal/peimage"
	"clmux/internal/skip"
)

// explain finds the import that kept a library from loading, because Windows reports only the kind of error. If it
// finds none, it returns fault.
func explain(path string, folders searchPath, fault *skip.Error) error {
	if fault.Reason == skip.InitFailed {
		return fault
	}
	d := dependencies{folders: folders, lacksSymbol: fault.Reason == skip.UndefinedSymbol, checked: map[string]bool{}}
	if err := d.check(path); err != nil {
		return err
	}
	return fault
}

// dependencies follows the imports of a library that did not load.
type dependencies struct {
	folders searchPath
	// lacksSymbol says that the fault to find is a missing symbol, and not a missing library.
	lacksSymbol bool
	checked     map[string]bool
}

// check returns the first import of a library, or of one that it needs, that cannot be resolved.
func (d *dependencies) check(path string) error {
	return withImage(path, func(image *peimage.Image) error {
		for _, needed := range image.Imports() {
			if err := d.resolve(path, needed); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *dependencies) resolve(importer string, needed peimage.Import) error {
	name := strings.ToLower(needed.Library)
	seen := d.checked[name]
	d.checked[name] = true
	// A library that was already checked is checked again for symbols, because each importer needs different ones.
	if seen && !d.lacksSymbol || isAPISet(name) && systemProvides(name) {
		return nil
	}
	path := loadedPath(name)
	isLoaded := path != ""
	if !isLoaded {
		path = d.folders.find(fileName(needed.Library))
	}
	var err error
	switch {
	case d.lacksSymbol:
		err = checkSymbols(importer, needed, path)
	case !isLoaded:
		err = checkPresent(importer, needed.Library, path)
	}
	if err != nil || seen || isLoaded || path == "" {
		return err
	}
	return d.check(path)
}

// checkPresent returns an error if an imported library is absent or cannot be loaded. path is the file that the
// search found, or "".
func checkPresent(importer, name, path string) error {
	missing := func(why string) error {
		return &skip.Error{Reason: skip.MissingDependency, Missing: name, Detail: importer + " needs " + name + why}
	}
	if path == "" {
		return missing(", which is " + whyNotFound(name, "it"))
	}
	if err := checkImage(path); err != nil {
		return missing(", but " + skip.From(err, skip.LoadFailed).Detail)
	}
	return nil
}

// isAPISet reports whether Windows maps the name to a library of its choosing.
func isAPISet(lowerCaseName string) bool {
	return strings.HasPrefix(lowerCaseName, "api-") || strings.HasPrefix(lowerCaseName, "ext-")
}

func systemProvides(apiSet string) bool {
	library, err := windows.LoadLibraryEx(apiSet, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err == nil {
		Library(library).Close()
	}
	return err == nil
}

// checkSymbols returns the first import that the exporter lacks. If it cannot read the exporter it returns nil.
func checkSymbols(importer string, needed peimage.Import, exporter string) error {
	file, _, err := files.OpenRegular(exporter)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	image, err := peimage.FromFile(file)
	if err != nil {
		return nil
	}
	if image = image.In(runtime.GOARCH); image == nil {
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
