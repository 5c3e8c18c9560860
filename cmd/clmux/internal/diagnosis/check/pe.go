package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/internal/dllsearch"
	"clmux/internal/files"
	"clmux/internal/peimage"
)

const (
	openCLDLL = "OpenCL.dll"
	// maxImports bounds the work on a damaged file. It is far above the number of OpenCL functions.
	maxImports = 4096
)

// module is a program or DLL that Windows has loaded.
type module struct {
	*peimage.Image
	path  string
	chain []string
}

func (m module) isLoader() bool { return strings.EqualFold(filepath.Base(m.path), openCLDLL) }

type peCheck struct {
	*Report
	// isOffArm is set if the program is checked for a Windows that is known not to be on Arm.
	isOffArm bool
	search   dllSearch
	modules  []module
	opened   []files.File
}

func (r *Report) examinePE(options Options) error {
	c := &peCheck{Report: r}
	defer c.close()
	program, err := c.open(r.Program)
	if err != nil {
		return err
	}
	r.Format, r.Architecture = "PE", program.Architecture()
	if program.IsHybrid() {
		r.Hybrid = program.Kind()
	}
	c.chooseWindows(options.Root)
	if options.Library != "" {
		if _, err := c.open(options.Library); err != nil {
			return fmt.Errorf("%s %s: %w", libraryFlag, options.Library, err)
		}
		c.search.override = options.Library
	}
	c.modules = []module{{program, r.Program, []string{r.Program}}}
	followed := map[string]bool{}
	for i := 0; i < len(c.modules); i++ {
		c.checkModule(c.modules[i], linked, c.modules[i].Imports(), followed)
		c.checkModule(c.modules[i], delayed, c.modules[i].DelayedImports(), followed)
	}
	for _, module := range c.modules {
		if !module.isLoader() {
			r.findBuiltIn(module.chain)
		}
	}
	c.checkRunTime()
	r.noteTwoLoaders(func(*finding.Finding, Use, Use) {}) // Each import names its DLL, so the two stay apart.
	if len(r.Uses) > 0 {
		c.checkDrivers(options.Drivers)
	}
	return nil
}

func (c *peCheck) open(path string) (*peimage.Image, error) {
	file, size, err := files.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	c.opened = append(c.opened, file)
	image, err := peimage.FromFile(file)
	if err == nil && image.FileSize > size {
		return nil, peimage.ErrTruncated
	}
	return image, err
}

func (c *peCheck) close() {
	for _, file := range c.opened {
		file.Close()
	}
}

func (c *peCheck) checkModule(by module, how string, imports []peimage.Import, followed map[string]bool) {
	var wanted []peimage.Symbol
	importsOpenCL := false
	for _, library := range imports {
		name := strings.ToLower(library.Library)
		if strings.EqualFold(name, openCLDLL) {
			importsOpenCL = true
			for symbol := range library.Symbols {
				if len(wanted) == maxImports {
					break
				}
				wanted = append(wanted, symbol)
			}
		} else if !followed[name] {
			followed[name] = true
			// Windows' own DLLs do not import OpenCL, so they are not followed.
			if image, place, _ := c.find(name, &Use{}); image != nil && !place.OfWindows {
				c.modules = append(c.modules, module{image, place.Path, append(slices.Clone(by.chain), place.Path)})
			}
		}
	}
	if importsOpenCL {
		c.checkUse(Use{Name: openCLDLL, How: how, Chain: by.chain}, wanted)
	}
}

// find returns the first DLL of that name for the program's architecture, and records the skipped ones in
// use.PassedOver.
func (c *peCheck) find(name string, use *Use) (*peimage.Image, dllsearch.Place, error) {
	for _, place := range c.search.places(name) {
		image, err := c.open(place.Path)
		if err != nil {
			return nil, place, err
		}
		if own := c.asLoaded(image); own != nil {
			if image.IsHybrid() {
				use.Hybrid = image.Kind()
			}
			return own, place, nil
		}
		use.PassedOver = append(use.PassedOver, Candidate{place.Path, image.Kind()})
	}
	return nil, dllsearch.Place{}, nil
}

func (c *peCheck) checkUse(use Use, wanted []peimage.Symbol) {
	library, place, err := c.find(openCLDLL, &use)
	var names, ordinals []string
	for _, symbol := range wanted {
		use.Imports = append(use.Imports, symbol.String())
		switch {
		case library == nil || library.Exports(symbol):
		case symbol.Name == "":
			ordinals = append(ordinals, symbol.String())
		default:
			names = append(names, symbol.Name)
		}
	}
	switch {
	case err != nil:
		use.Why = place.Why
		c.addBroken(use, place.Path+": "+err.Error())
	case library != nil:
		use.found(place.Path, place.Why)
		use.Unsatisfied = slices.Concat(names, ordinals)
		consequence := map[string]string{
			linked: "The program will not start.", delayed: "The program will crash at the first such call.",
		}[use.How]
		c.addUnsatisfied(use, finding.MissingSymbol, consequence, names)
		c.addUnsatisfied(use, finding.MissingOrdinal, consequence, ordinals)
	case use.How == runTime && slices.ContainsFunc(c.Uses, Use.IsBuiltIn):
	case !c.search.hasWindowsFolder && len(use.PassedOver) == 0:
		folder := map[bool]string{false: "Windows folder", true: "folder of Windows on Arm"}[c.isForArm]
		c.add(finding.Warning, finding.LibraryUnknown, openCLDLL+" is not beside the program, and there is no "+folder+" here to search.").
			Fix = "Name the DLL with --library, or set WINEPREFIX."
	default:
		c.addNotFound(use)
	}
	c.Uses = append(c.Uses, use)
}

// checkRunTime looks for the name that a program might give to LoadLibrary.
func (c *peCheck) checkRunTime() {
	var spellings []string
	for _, name := range []string{openCLDLL, "opencl.dll", "OpenCL.DLL", "OPENCL.DLL"} {
		wide := strings.Join(strings.Split(name, ""), "\x00")
		spellings = append(spellings, name, wide)
	}
	for _, by := range c.modules {
		links := slices.ContainsFunc(c.Uses, func(use Use) bool { return use.isShared() && use.Chain[len(use.Chain)-1] == by.path })
		if !links && !by.isLoader() && len(install.TextsIn(by.path, spellings...)) > 0 {
			c.checkUse(Use{Name: openCLDLL, How: runTime, Chain: by.chain}, nil)
		}
	}
}
