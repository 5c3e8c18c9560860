// Package check says, without running a program, which OpenCL library it would
// load and whether that library satisfies it.
package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/files"
	"clmux/registry"
)

// MaxFileSize is the size of the largest program that is examined.
const MaxFileSize = 4 << 30

// The values of Use.How, which says how a library is loaded.
const (
	linked  = "linked"
	delayed = "delay-loaded"
	runTime = "run time"
	// unlinked is for an object that imports OpenCL functions without linking a loader, and relies on another object to
	// load one.
	unlinked = "unlinked"
	// builtIn is for a file that links the static library.
	builtIn = "built in"
)

// Options change what a program is checked against.
type Options struct {
	// Library, if set, is checked instead of the library that the search would find.
	Library string
	// Root, if set, is the folder under which system folders are looked up.
	Root string
	// Drivers are checked for compatibility with the libraries that are bundled with the program.
	Drivers []registry.Entry
}

// Report is the report of clmux check.
type Report struct {
	OK      bool   `json:"ok"`
	Program string `json:"program"`
	Format  string `json:"format"`
	// Architecture is that of the loader which the program needs. Hybrid is arm64ec or arm64x for such a PE file.
	Architecture string                   `json:"architecture"`
	Hybrid       string                   `json:"hybrid,omitempty"`
	Uses         ui.List[Use]             `json:"uses"`
	Findings     ui.List[finding.Finding] `json:"findings"`

	// isForArm is set for a PE program that is checked for Windows on Arm.
	isForArm bool
}

// Use is one file's request for an OpenCL library.
type Use struct {
	Name string `json:"name"`
	How  string `json:"how"`
	// Chain is the dependency chain from the program to the file that requests the library.
	Chain []string `json:"chain"`
	// Library is empty if none was found.
	Library string `json:"library"`
	Why     string `json:"why"`
	Loader  string `json:"loader"`
	// Hybrid is arm64ec or arm64x if the library is such a DLL.
	Hybrid string `json:"hybrid,omitempty"`
	// PassedOver lists the libraries that the search skipped because they are for another architecture.
	PassedOver  ui.List[Candidate] `json:"passed_over"`
	Imports     ui.List[string]    `json:"imports"`
	Unsatisfied ui.List[string]    `json:"unsatisfied"`
}

// Candidate is a library that the search skipped.
type Candidate struct {
	Path         string `json:"path"`
	Architecture string `json:"architecture"`
}

// Program checks an ELF or PE file. A bare name is looked up in the current folder, then on PATH.
func Program(name string, options Options) (*Report, error) {
	report := &Report{Program: Path(name)}
	if err := report.examine(options); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(report.Uses) == 0 {
		report.add(finding.Note, finding.NoOpenCL, "Neither the program nor its libraries link OpenCL or name its library. A plug-in or a script may still load it.")
	}
	report.OK = finding.Healthy(report.Findings)
	return report, nil
}

func (r *Report) examine(options Options) error {
	file, size, err := files.OpenRegular(r.Program)
	if err != nil {
		return err
	}
	defer file.Close()
	if size > MaxFileSize {
		return fmt.Errorf("too large: %d bytes is over %d GiB", size, int64(MaxFileSize)>>30)
	}
	start := make([]byte, 256)
	n, _ := file.ReadAt(start, 0)
	switch start = start[:n]; {
	case bytes.HasPrefix(start, []byte("\x7fELF")):
		return r.examineELF(options)
	case bytes.HasPrefix(start, []byte("MZ")):
		return r.examinePE(options)
	case bytes.HasPrefix(start, []byte("#!")):
		interpreter, _, _ := bytes.Cut(start[2:], []byte("\n"))
		return fmt.Errorf("it is a script for %s; check the program or module that it runs", bytes.TrimSpace(interpreter))
	default:
		return errors.New("it is neither an ELF nor a PE file")
	}
}

// add appends a finding, and returns it so that the caller can set its fix.
func (r *Report) add(severity finding.Severity, code finding.Code, message string) *finding.Finding {
	r.Findings = append(r.Findings, finding.Finding{Severity: severity, Code: code, Subject: r.Program, Message: message})
	return &r.Findings[len(r.Findings)-1]
}

// Path returns the file that Program examines for a name.
func Path(name string) string {
	if files.KindOf(name) != files.Regular && !strings.ContainsAny(name, `/\`) {
		if found, err := exec.LookPath(name); err == nil {
			name = found
		}
	}
	path, _ := filepath.Abs(name)
	return path
}

func (u *Use) found(path, why string) {
	u.Library, u.Why, u.Loader = path, why, install.Identify(path)
}

func (u *Use) requester() string { return filepath.Base(u.Chain[len(u.Chain)-1]) }

// addNotFound adds the finding for a use whose search found no library of the right architecture.
func (r *Report) addNotFound(use Use) {
	code, message := finding.LibraryNotFound, use.requester()+" needs "+use.Name+", which is nowhere on its search path."
	if len(use.PassedOver) > 0 {
		other := use.PassedOver[0]
		code, message = finding.LoaderWrongArchitecture, fmt.Sprintf("The program is for %s, and %s is for %s.", r.kind(), other.Path, other.Architecture)
	}
	advice := "Install an OpenCL loader for " + r.Architecture
	if r.Format == "PE" {
		advice = r.putBeside("an")
	}
	r.setFix(r.add(finding.Error, code, message), use, advice)
}

func (r *Report) kind() string { return cmp.Or(r.Hybrid, r.Architecture) }

// addUnsatisfied adds a finding for the imports that a use's library lacks, if there are any.
func (r *Report) addUnsatisfied(use Use, code finding.Code, consequence string, missing []string) {
	if len(missing) > 0 {
		message := fmt.Sprintf("%s lacks %s, which %s imports. %s", use.Library, ui.And(missing), use.requester(), consequence)
		advice := "Put a newer loader before that library in the search"
		if r.Format == "PE" {
			advice = r.putBeside("a newer")
		}
		r.setFix(r.add(finding.Error, code, message), use, advice)
	}
}

// addBroken adds the finding for a search that stops at a file that cannot be loaded. The fix does not suggest deleting
// the file, since it is not known what the file was.
func (r *Report) addBroken(use Use, fault string) {
	r.setFix(r.add(finding.Error, finding.BrokenLibrary, "The search ends at a broken file: "+fault+"."), use, "Reinstall the package that owns that file")
}

// addBundled adds the finding for a bundled library that lacks symbols or versions that a driver needs.
func (r *Report) addBundled(driver registry.Entry, library string, lacking []string) *finding.Finding {
	const most = 3
	if len(lacking) > most {
		lacking = append(lacking[:most:most], fmt.Sprint(len(lacking)-most, " more"))
	}
	f := r.add(finding.Warning, finding.BundledLibraryTooOld, fmt.Sprintf("The program brings %s, which lacks %s. The driver %s needs that, and will not load in this program.",
		library, ui.And(lacking), filepath.Base(driver.Library)))
	f.Fix = "Get a build of the program with a newer " + filepath.Base(library) + "."
	return f
}

// setFix sets a finding's fix to the advice, and also suggests clmux run if that could change the outcome.
func (r *Report) setFix(f *finding.Finding, use Use, advice string) {
	f.Fix = advice + "."
	// Windows loads a DLL beside the program before any other.
	isBesideProgram := r.Format == "PE" && use.Why == "the program's folder"
	if own := install.Library(r.Architecture); use.Loader != install.Ours && own != "" && !isBesideProgram && (r.Format == "PE") == (os.PathSeparator == '\\') {
		f.Fix, f.Command = advice+", or run the program on clmux:", r.runCommand()
	}
}

// Healthy reports whether the program would get all that it asks for.
func (r *Report) Healthy() bool { return r.OK }

// Print writes the report for a person.
func (r *Report) Print(p *ui.Printer) {
	p.Line(ui.Bold.Of(r.Program), ui.Plain.Of(" ("+r.Format+", "+r.kind()+")"))
	if r.Format == "PE" && slices.ContainsFunc(r.Uses, Use.isShared) {
		finding.Labelled(p, 2, ui.Dim.Of("needs"), ui.Plain.Of(r.neededDLL()))
	}
	for _, use := range r.Uses {
		p.Line()
		use.print(p)
	}
	if len(r.Findings) > 0 {
		p.Line()
		finding.Print(p, 2, r.Findings)
	}
}

func (u *Use) print(p *ui.Printer) {
	fact := func(label string, text ui.Span) { finding.Labelled(p, 2, ui.Dim.Of(label), text) }
	var chain []string
	for _, path := range u.Chain {
		chain = append(chain, filepath.Base(path))
	}
	if u.IsBuiltIn() {
		if len(chain) > 1 {
			fact("links", ui.Plain.Of(strings.Join(chain, " -> ")))
		}
		fact("loader", ui.Bold.Of("clmux, built in to "+u.Library))
		return
	}
	label := map[string]string{linked: "links", delayed: "delay-loads", runTime: "may open", unlinked: "calls"}[u.How]
	fact(label, ui.Plain.Of(strings.Join(append(chain, u.Name), " -> ")))
	for _, other := range u.PassedOver {
		fact("passes over", ui.Plain.Of(other.Path+", which is for "+other.Architecture))
	}
	if u.Library == "" {
		fact("gets", ui.Yellow.Of("nothing"))
		return
	}
	fact("gets", ui.Bold.Of(u.Library+" ("+install.Title(u.Loader)+")"))
	if u.Hybrid != "" {
		fact("which is", ui.Plain.Of(u.Hybrid+", and loads only on Windows on Arm"))
	}
	fact("found by", ui.Plain.Of(u.Why))
	if count := ui.Count(len(u.Imports), "function"); len(u.Unsatisfied) > 0 {
		fact("imports", ui.Red.Of(fmt.Sprintf("%s, %d not satisfied", count, len(u.Unsatisfied))))
	} else if len(u.Imports) > 0 {
		fact("imports", ui.Green.Of(count+", all satisfied"))
	}
}
