package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/check"
	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/registry"
	"clmux/registry/settings"
)

func (e *examination) checkSystem() error {
	e.checkSomeDevice()
	e.checkDeviceNodes()
	e.checkLoaders()
	e.checkProgram()
	return nil
}

func (e *examination) checkSomeDevice() {
	if len(trial.DevicesOf(e.seen)) > 0 || len(e.devices()) > 0 && (e.other == nil || !slices.ContainsFunc(e.Drivers, (*Entry).isMissed)) {
		return
	}
	f := finding.Finding{Severity: finding.Error, Code: finding.NoDevice, Message: "Programs will find no OpenCL device.", Fix: "Fix or enable a driver above, or install one for your hardware."}
	if len(e.Drivers) == 0 {
		f.Code, f.Message = finding.NoDriver, "No driver is registered. Searched: "+strings.Join(registry.VendorFolders(e.machine.Process), ", ")+"."
		f.Fix = "Install your GPU vendor's OpenCL driver, or PoCL for the CPU."
		if variable := e.machine.ReplacingVariable(); variable != "" {
			f.Message = "No driver is registered in what " + variable + " names."
		}
	}
	// Do not advise installing a driver if a tried fix already gives a device.
	if slices.ContainsFunc(e.allFindings(), func(other finding.Finding) bool { return givesDevice(other) && other.Severity != finding.Note }) {
		f.Fix = "Use a fix that is marked as tried."
	}
	e.systemFindings = slices.Insert(e.systemFindings, 0, f)
}

func (e *Entry) isMissed() bool {
	return slices.ContainsFunc(e.findings, func(d *diagnosis) bool { return d.Code == finding.LoaderMisses })
}

func (e *examination) readProgram(root string) *check.Report {
	if e.machine.Host.Path != "" {
		if report, err := check.Program(e.machine.Host.Path, check.Options{Root: root}); err == nil {
			return report
		}
	}
	return &check.Report{}
}

// checkProgram adds what would keep the program from starting at all.
func (e *examination) checkProgram() {
	e.systemFindings = append(e.systemFindings, e.machine.Findings...)
	report := e.program
	adopt := func(isWanted func(finding.Finding) bool) {
		e.systemFindings = append(e.systemFindings, slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool { return !isWanted(f) })...)
	}
	adopt(func(f finding.Finding) bool {
		return f.Severity == finding.Error || f.Code == finding.Unlinked || f.Code == finding.TwoLoaders
	})
	// The dynamic linker ignores CLMUX_SYSROOT, so the program's other libraries are sought without it.
	if e.machine.Root() != "" {
		report = e.readProgram("")
	}
	adopt(func(f finding.Finding) bool { return f.Code == finding.ProgramMissingDependency })
}

// checkLoaders finds out whether programs get clmux at all.
func (e *examination) checkLoaders() {
	for _, use := range e.program.Uses {
		if use.IsBuiltIn() {
			e.Loaders = append(e.Loaders, Loader{Name: use.Name, Path: use.Library, Why: use.Why, Loader: use.Loader, BuiltIn: true})
		}
	}
	if e.program.RunsOnBuiltIn() {
		return
	}
	hasBuiltIn, reachable := len(e.Loaders) > 0, false
	for _, name := range survey.LoaderNames {
		found := e.machine.Loaders(name)
		if len(found) == 0 {
			continue
		}
		first := found[0]
		e.Loaders = append(e.Loaders, Loader{Name: name, Path: first.Path, Why: first.Why, Loader: first.Kind, Implementation: e.isImplementation(first.Path)})
		ours := slices.IndexFunc(found, func(l survey.Loader) bool { return l.Kind == install.Ours })
		// Skip libOpenCL.so if libOpenCL.so.1 is another loader too, since that has its own finding.
		if first.Kind != install.Ours && (ours > 0 || reachable) && (name == install.LibraryName || e.other == nil) {
			e.systemFindings = append(e.systemFindings, e.shadowed(name, found, ours))
		}
		reachable = reachable || ours >= 0
	}
	if !reachable && !hasBuiltIn {
		f := finding.Finding{
			Severity: finding.Note, Code: finding.NotInstalled, Subject: install.LibraryName,
			Message: "clmux is not where programs look for a loader, so its settings and translations do not reach them.",
			Fix:     installAdvice("it", "a program") + ", or start a program on it:", Command: e.keepingImplementation(e.runCommand()),
		}
		if len(e.Loaders) == 0 {
			f.Message = "There is no loader where programs look for one, so they cannot use OpenCL unless they bring their own."
		}
		e.systemFindings = append(e.systemFindings, f)
	}
}

// installAdvice says how to give a program clmux for good. On Windows on Arm, System32's loader serves two architectures, and must stay.
func installAdvice(clmux, program string) string {
	if install.IsWindowsOnArm() {
		return "Put clmux's " + install.LibraryName + " for " + runtime.GOARCH + " beside " + program
	}
	return "Install " + clmux
}

// shadowed returns the finding for a loader that comes before clmux. The fix leaves a system's loader in place,
// because a package owns it and it may be a board's only OpenCL implementation.
func (e *examination) shadowed(name string, found []survey.Loader, ours int) finding.Finding {
	first := found[0]
	f := finding.Finding{
		Severity: finding.Warning, Code: finding.Shadowed, Subject: first.Path,
		Message: fmt.Sprintf("Programs that open %s, as hashcat and OpenCV do, get %s and bypass clmux.", name, first),
		Fix:     "Start such a program on clmux:", Command: e.runCommand(),
	}
	if ours > 0 {
		f.Message = fmt.Sprintf("%s (%s) comes before clmux at %s, through %s.", first.Path, install.Title(first.Kind), found[ours].Path, first.Why)
	}
	switch {
	case runtime.GOOS == "windows" && first.IsProgramsOwn():
		f.Fix, f.Command = "Windows loads a DLL beside the program before any other.", ""
		if install.IsWindowsOwn(first.Path) {
			f.Fix += " Other programs need that one, so copy this program to another folder."
		} else if first.Kind != "unknown" {
			f.Fix, f.Command = f.Fix+" Rename that loader:", survey.SetAside(first.Path)
		}
		return f
	case runtime.GOOS == "linux" && ours > 0 && !first.IsProgramsOwn() && !strings.Contains(strings.ToLower(first.Why), "preload"):
		const variable = "LD_LIBRARY_PATH"
		value := putFirst(filepath.Dir(found[ours].Path), filepath.SplitList(os.Getenv(variable)), ":")
		f.Fix, f.Command = "Put the folder of clmux first:", ui.Export(variable, value)
	}
	if command := e.keepingImplementation(f.Command); command != f.Command {
		f.Fix, f.Command = "That file is a whole implementation, so keep it. Register it, and "+strings.ToLower(f.Fix[:1])+f.Fix[1:], command
	}
	return f
}

// keepingImplementation takes a command that moves programs to clmux. If they use a whole implementation
// directly, it puts the commands that register that implementation first, so that they keep its devices.
func (e *examination) keepingImplementation(command string) string {
	if e.other == nil || !e.isImplementation(e.other.Path) {
		return command
	}
	entry, isRegistered := e.machine.Registration(e.machine.Drivers, e.other.Path)
	if e.needsSelecting(e.other.Path) {
		command = ui.Then(ui.Export(settings.Variable("select"), cmp.Or(entry.Library, e.other.Path)), command)
	}
	if !isRegistered {
		command = ui.Then(ui.Clmux("add", e.other.Path), command)
	}
	return command
}
