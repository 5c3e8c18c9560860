package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/shared/ldso"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/registry"
)

// checkDrivers reports each driver that cannot load because it gets one of the program's libraries instead of the copy
// that it would find by itself. own holds the objects that the program loads at its start. The findings are errors if
// no driver is left.
func (c *elfCheck) checkDrivers(own []*ldso.Object, options Options) {
	first, usable := len(c.Findings), false
	for _, driver := range options.Drivers {
		if library := c.linker.OpenDriver(driver); library != nil && !c.checkDriver(driver, library, own, options.Root) {
			usable = true
		}
	}
	for i := first; i < len(c.Findings) && !usable; i++ {
		c.Findings[i].Severity = finding.Error
	}
}

// checkDriver reports whether one of the program's libraries keeps the driver from loading, and adds a finding if so.
func (c *elfCheck) checkDriver(driver registry.Entry, library *ldso.Object, own []*ldso.Object, root string) bool {
	alone, err := ldso.New(library.Path, root)
	if err != nil {
		return false
	}
	defer alone.Close()
	if alone.LoadAll() != nil {
		return false
	}
	for _, by := range library.Closure() {
		for _, need := range by.Needs {
			if need.Object == nil || slices.Contains(own, by) || ldso.NamesLoader(need.Name) {
				continue
			}
			// A library that an earlier driver loaded does not count as the program's.
			isProgramsOwn := slices.Contains(own, need.Object) || c.linker.IsFromRPath(need.Object)
			usual := alone.Load(need.Name, alone.Program()).Object
			if !isProgramsOwn || usual == nil || usual.IsSameFile(need.Object) {
				continue
			}
			lacking := c.versionsLacking(by, need.Name, need.Object)
			if len(lacking) == 0 || len(need.Object.DefinedVersions()) == 0 {
				lacking = need.Object.SymbolsLacking(usual, by)
			}
			if len(lacking) == 0 || len(c.versionsLacking(by, need.Name, usual)) > 0 {
				continue
			}
			f := c.addBundled(driver, need.Object.Path, lacking)
			if usual.CanReplace(need.Object, own) && c.linker.Program().Interpreter != "" && !c.linker.Secure {
				f.Fix, f.Command = "Start the program with the newer copy:", ui.WithVariable("LD_PRELOAD", ldso.Preloading(usual.Path, os.Getenv("LD_PRELOAD")), ui.Command(c.Program))
			}
			return true
		}
	}
	return false
}

// checkDrivers reports each of the program's DLLs that lacks symbols which a driver imports from a DLL of the same
// name.
func (c *peCheck) checkDrivers(drivers []registry.Entry) {
	for _, driver := range drivers {
		image, err := c.open(driver.Library)
		if err != nil {
			continue
		}
		if image = c.asLoaded(image); image == nil {
			continue
		}
		for _, imported := range image.Imports() {
			i := slices.IndexFunc(c.modules, func(m module) bool { return strings.EqualFold(filepath.Base(m.path), imported.Library) })
			if i < 0 {
				continue
			}
			var lacking []string
			for symbol := range imported.Symbols {
				if !c.modules[i].Exports(symbol) {
					lacking = append(lacking, symbol.String())
				}
			}
			if len(lacking) > 0 {
				c.addBundled(driver, c.modules[i].path, lacking)
			}
		}
	}
}
