package check

import (
	"path/filepath"
	"slices"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/shared/elffile"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ldso"
)

// This file reports on programs and libraries that have the static library linked in.

// IsBuiltIn reports whether the loader is part of the file that uses it.
func (u Use) IsBuiltIn() bool { return u.How == builtIn }

func (u Use) isShared() bool { return !u.IsBuiltIn() }

// RunsOnBuiltIn reports whether the program itself has clmux built in, or has no loader but those built into its libraries.
func (r *Report) RunsOnBuiltIn() bool {
	return slices.ContainsFunc(r.Uses, func(use Use) bool { return use.IsBuiltIn() && (use.Library == r.Program || r.sharedLoader() == nil) })
}

// sharedLoader returns the first use that gets a shared library, or nil.
func (r *Report) sharedLoader() *Use {
	if i := slices.IndexFunc(r.Uses, func(use Use) bool { return use.isShared() && use.Library != "" }); i >= 0 {
		return &r.Uses[i]
	}
	return nil
}

// findBuiltIn adds a use if the last file of a dependency chain has clmux built in.
func (r *Report) findBuiltIn(chain []string) {
	if path := chain[len(chain)-1]; install.HasBuiltIn(path) {
		r.Uses = append(r.Uses, Use{Name: install.Ours, How: builtIn, Chain: chain, Library: path, Why: builtIn, Loader: install.Ours})
	}
}

// noteTwoLoaders adds a note for each built-in loader, if the process also gets a shared one. It calls amend with each.
func (r *Report) noteTwoLoaders(amend func(f *finding.Finding, own, shared Use)) {
	shared := r.sharedLoader()
	for _, use := range r.Uses {
		if use.IsBuiltIn() && shared != nil {
			amend(r.add(finding.Note, finding.TwoLoaders, use.requester()+" has clmux built in, and "+shared.requester()+" gets "+shared.Library+
				" ("+install.Title(shared.Loader)+"). Each loader finds the drivers for itself."), use, *shared)
		}
	}
}

// explainBinding completes that note if a file exports the built-in functions, since the dynamic linker then chooses between the two.
func (c *elfCheck) explainBinding(f *finding.Finding, own, shared Use) {
	place := func(use Use) int {
		return slices.IndexFunc(c.linker.Objects, func(o *ldso.Object) bool { return o.Path == use.Library })
	}
	symbols, _ := c.linker.Objects[place(own)].Symbols("cl") // A damaged library defines nothing.
	if shared.How != linked || !slices.ContainsFunc(symbols, func(s elffile.Symbol) bool { return s.Defined && openCLFunction.MatchString(s.Name) }) {
		return
	}
	first := slices.MinFunc([]Use{own, shared}, func(a, b Use) int { return place(a) - place(b) })
	f.Message += " " + own.requester() + " exports OpenCL's functions too, so calls may all go to " + filepath.Base(first.Library) + ", which comes first."
	// It is best that a program's loader serves its libraries too.
	if own.Library != c.Program {
		f.Fix = "To keep the two apart, link " + own.requester() + " with -Wl,--exclude-libs,libOpenCL.a."
	}
}

// checkSharedLibc reports a program that has clmux built in, and no dynamic linker to load drivers with.
func (c *elfCheck) checkSharedLibc() {
	if program := c.linker.Program(); c.RunsOnBuiltIn() && program.Interpreter == "" && len(program.Needed) == 0 {
		c.add(finding.Error, finding.FullyStatic, "The program is linked with -static, so it cannot load a driver, and gets no platform.").
			Fix = "Link it without -static. libOpenCL.a can stay."
	}
}
