package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/shared/elffile"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ldso"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

const libraryFlag = "--library"

var openCLFunction = regexp.MustCompile(`^cl[A-Z]`)

type elfCheck struct {
	*Report
	linker *ldso.Linker
	// override is the library of Options.Library, or nil.
	override *ldso.Object
	// symbols caches each object's defined symbols that begin with "cl", by name.
	symbols map[*ldso.Object]map[string][]elffile.Symbol
}

func (r *Report) examineELF(options Options) error {
	linker, err := ldso.New(r.Program, options.Root)
	if err != nil {
		return err
	}
	defer linker.Close()
	r.Format, r.Architecture = "ELF", linker.Program().Architecture()
	c := elfCheck{Report: r, linker: linker, symbols: map[*ldso.Object]map[string][]elffile.Symbol{}}
	if options.Library != "" {
		if c.override, err = ldso.Open(options.Library); err != nil {
			return fmt.Errorf("%s %s: %w", libraryFlag, options.Library, err)
		}
		defer c.override.File.Close()
		c.override.Why = libraryFlag
	}
	if err := linker.LoadAll(); err != nil {
		return err
	}
	if err := c.checkLinks(); err != nil {
		return err
	}
	own := slices.Clone(linker.Objects)
	c.checkUnlinked(own)
	for _, object := range own {
		if !object.IsLoader() {
			r.findBuiltIn(chainTo(object))
		}
	}
	c.checkSharedLibc()
	c.checkRunTime(own)
	r.noteTwoLoaders(c.explainBinding)
	if len(r.Uses) > 0 {
		c.checkDrivers(own, options)
	}
	if linker.Secure {
		r.add(finding.Note, finding.Privileged, "The program starts privileged (setuid, setgid or file capabilities), so LD_LIBRARY_PATH and LD_PRELOAD are left out of the search.")
	}
	return nil
}

func (c *elfCheck) checkLinks() error {
	absent := map[string]bool{}
	for _, object := range c.linker.Objects {
		var seen []string
		for _, lookup := range object.Needs {
			switch {
			case ldso.NamesLoader(lookup.Name) && !slices.Contains(seen, lookup.Name):
				seen = append(seen, lookup.Name)
				imports, err := c.importsOf(object, lookup)
				if err != nil {
					return fmt.Errorf("%s: %w", object.Name(), err)
				}
				c.checkLink(object, lookup, linked, imports)
			case lookup.Object == nil && !absent[lookup.Name] && !slices.Contains(seen, lookup.Name):
				absent[lookup.Name] = true
				c.add(finding.Warning, finding.ProgramMissingDependency,
					object.Name()+" needs "+lookup.Name+", which cannot be loaded. The program will not start, and that library was not examined.",
				).Fix = "Install the package that provides it."
			}
		}
	}
	return nil
}

func chainTo(object *ldso.Object) (chain []string) {
	for ; object != nil; object = object.Parent {
		chain = slices.Insert(chain, 0, object.Path)
	}
	return chain
}

// resolve returns the Use for a lookup, and the library that would be loaded, or nil.
func (c *elfCheck) resolve(by *ldso.Object, lookup ldso.Lookup, how string) (Use, *ldso.Object) {
	use := Use{Name: lookup.Name, How: how, Chain: chainTo(by)}
	if c.override != nil {
		lookup = ldso.Lookup{Object: c.override}
		if c.override.Target != by.Target {
			lookup = ldso.Lookup{Foreign: []ldso.Foreign{{Path: c.override.Path, Architecture: c.override.Architecture()}}}
		}
	}
	for _, foreign := range lookup.Foreign {
		use.PassedOver = append(use.PassedOver, Candidate(foreign))
	}
	if lookup.Object != nil {
		use.found(lookup.Object.Path, lookup.Object.Why)
	}
	return use, lookup.Object
}

func (c *elfCheck) checkLink(by *ldso.Object, lookup ldso.Lookup, how string, imports []elffile.Symbol) {
	use, library := c.resolve(by, lookup, how)
	for _, symbol := range imports {
		use.Imports = append(use.Imports, label(symbol))
	}
	switch {
	case library != nil:
		c.checkImports(&use, by, library, imports)
	case lookup.Broken != nil && c.override == nil:
		c.addBroken(use, lookup.Broken.Error())
	default:
		c.addNotFound(use)
	}
	c.Uses = append(c.Uses, use)
}

// checkUnlinked checks the objects that call OpenCL without linking a loader. Their calls bind to a loader that another
// object has loaded.
func (c *elfCheck) checkUnlinked(objects []*ldso.Object) {
	name, isLoaded := "libOpenCL.so.1", len(c.Uses) > 0
	if isLoaded {
		name = c.Uses[0].Name
	}
	loader := ldso.Lookup{Name: name}
	if i := slices.IndexFunc(objects, (*ldso.Object).IsLoader); i >= 0 {
		loader.Object = objects[i]
	}
	for _, object := range objects {
		if object.IsLoader() || slices.ContainsFunc(object.Needed, ldso.NamesLoader) {
			continue
		}
		imports, _ := c.importsOf(object, loader) // A damaged library imports nothing.
		imports = slices.DeleteFunc(imports, func(symbol elffile.Symbol) bool {
			return symbol.Weak || !slices.ContainsFunc(cl.Functions[:], func(f cl.Function) bool { return f.Name() == symbol.Name })
		})
		if len(imports) == 0 {
			continue
		}
		c.checkLink(object, c.linker.Load(name, object), unlinked, imports)
		// A library with no interpreter may be a plug-in, whose host may link a loader, so it gets no warning.
		if !isLoaded && c.linker.Program().Interpreter != "" {
			c.setFix(c.add(finding.Warning, finding.Unlinked, object.Name()+" calls OpenCL, and nothing in the program links a loader. "+
				`Unless the program opens one first, it will end with "undefined symbol".`), Use{}, "Link it with -lOpenCL")
		}
	}
}

func label(symbol elffile.Symbol) string {
	if symbol.Version == "" {
		return symbol.Name
	}
	return symbol.Name + "@" + symbol.Version
}

// importsOf returns the symbols that an object imports from the OpenCL library. An unversioned symbol does not name its
// library, so it counts if it looks like an OpenCL function and no other object defines it.
func (c *elfCheck) importsOf(by *ldso.Object, lookup ldso.Lookup) ([]elffile.Symbol, error) {
	symbols, err := by.Symbols("cl")
	symbols = slices.DeleteFunc(symbols, func(symbol elffile.Symbol) bool {
		if symbol.Defined || symbol.Library != "" {
			return symbol.Library != lookup.Name
		}
		return !openCLFunction.MatchString(symbol.Name) || slices.ContainsFunc(c.linker.Objects, func(other *ldso.Object) bool {
			return other != lookup.Object && c.defines(other, symbol)
		})
	})
	slices.SortFunc(symbols, func(a, b elffile.Symbol) int { return strings.Compare(a.Name, b.Name) })
	return symbols, err
}

func (c *elfCheck) defines(object *ldso.Object, wanted elffile.Symbol) bool {
	if c.symbols[object] == nil {
		c.symbols[object] = map[string][]elffile.Symbol{}
		symbols, _ := object.Symbols("cl") // A damaged library defines nothing.
		for _, symbol := range symbols {
			if symbol.Defined {
				c.symbols[object][symbol.Name] = append(c.symbols[object][symbol.Name], symbol)
			}
		}
	}
	anyVersion := wanted.Version == "" || c.linker.Program().IsMusl()
	return slices.ContainsFunc(c.symbols[object][wanted.Name], func(symbol elffile.Symbol) bool {
		return symbol.Version == wanted.Version || !symbol.Hidden && (anyVersion || symbol.Version == "")
	})
}

func (c *elfCheck) checkImports(use *Use, by, library *ldso.Object, imports []elffile.Symbol) {
	absentVersions := c.absentVersions(use, by, library)
	var absentSymbols []string
	for _, symbol := range imports {
		switch {
		case slices.Contains(absentVersions, symbol.Version):
			use.Unsatisfied = append(use.Unsatisfied, label(symbol))
		case !symbol.Weak && !c.defines(library, symbol):
			use.Unsatisfied, absentSymbols = append(use.Unsatisfied, label(symbol)), append(absentSymbols, label(symbol))
		}
	}
	for i, version := range absentVersions {
		var functions []string
		for _, symbol := range imports {
			if symbol.Version == version {
				functions = append(functions, symbol.Name)
			}
		}
		absentVersions[i] = "version " + version + " (" + ui.And(functions) + ")"
	}
	c.addUnsatisfied(*use, finding.MissingVersion, "The program will not start.", absentVersions)
	c.addUnsatisfied(*use, finding.MissingSymbol, `The program will end with "undefined symbol", at its start or at the first such call.`, absentSymbols)
}

// absentVersions returns the missing symbol versions for which glibc would refuse to start the program.
func (c *elfCheck) absentVersions(use *Use, by, library *ldso.Object) []string {
	absent := c.versionsLacking(by, use.Name, library)
	if len(absent) > 0 && len(library.DefinedVersions()) == 0 {
		message := library.Path + ` has no symbol versions. The dynamic linker will print "no version information available", and some releases of it will stop.`
		c.setFix(c.add(finding.Warning, finding.NoVersions, message), *use, "Use a loader that has them")
		return nil
	}
	return absent
}

// versionsLacking returns the symbol versions that the object by requires from the dependency name, and that library
// does not define.
func (c *elfCheck) versionsLacking(by *ldso.Object, name string, library *ldso.Object) (absent []string) {
	defined := library.DefinedVersions()
	for _, version := range by.Versions() {
		if version.Library == name && !version.Weak && !slices.Contains(defined, version.Name) && !c.linker.Program().IsMusl() {
			absent = append(absent, version.Name)
		}
	}
	slices.Sort(absent)
	return absent
}

// checkRunTime looks for the names that a program might give to dlopen.
func (c *elfCheck) checkRunTime(objects []*ldso.Object) {
	isLinked := len(c.Uses) > 0
	for _, object := range objects {
		if object.IsLoader() {
			continue
		}
		for _, name := range install.TextsIn(object.Path, "libOpenCL.so\x00", "libOpenCL.so.1\x00") {
			if name = strings.TrimSuffix(name, "\x00"); !slices.Contains(object.Needed, name) {
				use, _ := c.resolve(object, c.linker.Load(name, object), runTime)
				c.Uses = append(c.Uses, use)
			}
		}
	}
	// A program may try several names with dlopen, so it is an error only if none is found.
	if !isLinked && len(c.Uses) > 0 && !slices.ContainsFunc(c.Uses, func(u Use) bool { return u.Library != "" }) {
		c.addNotFound(c.Uses[0])
	}
}
