package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/internal/files"
	"clmux/internal/skip"
	"clmux/internal/textfile"
	"clmux/registry"
)

const vendorsVariable = "OCL_ICD_VENDORS"

// loaderRequest returns a trial of the loader that programs get in place of clmux.
func (e *examination) loaderRequest(machine *survey.Machine, variables ...string) trial.Request {
	request := machine.Request()
	request.Loader, request.Variables = e.other.Path, variables
	// No other loader knows CLMUX_SYSROOT.
	if machine.Root() != "" && machine.ReplacingVariable() == "" && request.Getenv(vendorsVariable) == "" {
		request.Variables = append(request.Variables, vendorsVariable+"="+machine.SystemVendors()+"/")
	}
	return request
}

// askOtherLoader finds out what programs see. If they get another loader, it compares that loader's platforms with clmux's.
func (e *examination) askOtherLoader() error {
	if e.other == nil {
		e.seen = e.together.Platforms
		return nil
	}
	e.progress.Begin("Asking the loader that programs get", 1)
	outcome, err := trial.Run(e.ctx, e.loaderRequest(e.machine))
	if err != nil {
		return err
	}
	f := finding.Finding{Severity: finding.Error, Code: finding.LoaderFails, Subject: e.other.Path, Output: finding.LastLines(outcome.Output)}
	switch {
	case outcome.Death != nil && slices.ContainsFunc(slices.Concat(e.Drivers, e.Layers), (*Entry).isFatal):
		return nil
	case outcome.Death != nil:
		f.Message = "Programs get " + e.other.String() + ", which fails where clmux does not. " + deathMessage(outcome.Death.Fault(), outcome.Output)
	case outcome.Result.LoaderFault != "":
		f.Message = "Programs get " + e.other.String() + ", which does not load: " + outcome.Result.LoaderFault + "."
	default:
		e.seen = outcome.Result.Platforms
		return e.findMissedDrivers()
	}
	e.offerClmux(&f)
	e.systemFindings = append(e.systemFindings, f)
	return nil
}

func (e *examination) offerClmux(f *finding.Finding) {
	if devices := trial.DevicesOf(e.together.Platforms); len(devices) > 0 {
		f.Fix, f.Command, f.Tried = installAdvice("clmux", "the program")+", or start the program on it:", e.runCommand(), worked(devices)
	}
}

func (e *examination) findMissedDrivers() error {
	shown := namesOf(e.seen, func(platform trial.Platform) bool { return !isEmpty(platform) })
	// If two platforms have the same name, assume that the other loader shows the one that is registered for every loader.
	drivers := slices.Clone(e.Drivers)
	slices.SortStableFunc(drivers, func(a, b *Entry) int {
		rank := map[bool]int{false: 1}
		return rank[e.machine.IsShared(a.registration)] - rank[e.machine.IsShared(b.registration)]
	})
	for _, driver := range drivers {
		for _, platform := range driver.Platforms {
			if i := slices.Index(shown, platform.Name); i >= 0 && len(platform.Devices) > 0 {
				shown = slices.Delete(shown, i, i+1)
			} else if len(platform.Devices) > 0 && driver.workingDevices() > 0 {
				if err := e.explainMissed(driver, platform.Name); err != nil {
					return err
				}
				break
			}
		}
	}
	return nil
}

func (e *examination) explainMissed(driver *Entry, platform string) error {
	d := driver.add(finding.Finding{
		Severity: finding.Warning, Code: finding.LoaderMisses, Message: "It works on clmux, but programs get " + e.other.String() + ", which does not show it.",
	})
	if e.isImplementation(e.other.Path) {
		d.Severity, d.Fix, d.Command = finding.Note, "To run a program on it in place of that:", e.runCommand("--select", e.machine.Pattern(driver.registration))
		return nil
	}
	// A program's own loader may well read other folders.
	if e.offerClmux(&d.Finding); runtime.GOOS != "linux" || e.other.IsProgramsOwn() {
		return nil
	}
	entry, fixed := driver.registration, finding.Finding{}
	content, _ := files.ReadSmall(entry.Origin, textfile.MaxSize)
	library := driver.Path
	switch isShared := e.machine.IsShared(entry) && entry.File != ""; {
	case isShared && strings.TrimSuffix(string(content), "\n") != entry.Library:
		library, fixed.Message = entry.Library, " Its file holds more than the library's name, such as a carriage return or a comment."
		fixed.Fix, fixed.Command = "Write the name alone:", e.machine.Repoint(entry, library)
	case isShared && library != entry.Library:
		fixed.Fix, fixed.Command = "Register it by its path:", e.machine.Repoint(entry, library)
	case !isShared && e.machine.ReplacingVariable() == "":
		fixed.Message = " That loader does not read " + entry.Origin + "."
		fixed.Fix, fixed.Command = "Register it for every loader:", e.machine.RegisterForAll(library)
	default:
		return nil
	}
	platforms, err := e.tryOnOtherLoader(library)
	if slices.Contains(namesOf(platforms, nil), platform) {
		d.Message, d.Fix, d.Command, d.Tried = d.Message+fixed.Message, fixed.Fix, fixed.Command, "That worked: the loader shows "+platform+"."
	}
	return err
}

// tryOnOtherLoader returns what that loader shows when a plain .icd file names a library.
func (e *examination) tryOnOtherLoader(library string) ([]trial.Platform, error) {
	folder, err := os.MkdirTemp("", "clmux-doctor-")
	if err != nil {
		return nil, nil // Without a folder the fix cannot be tried, so it is not offered.
	}
	defer os.RemoveAll(folder)
	if os.WriteFile(filepath.Join(folder, "trial.icd"), []byte(library+"\n"), 0o600) != nil {
		return nil, nil
	}
	return e.platformsOf(e.loaderRequest(e.machine, vendorsVariable+"="+folder+"/"))
}

// otherReads reports whether programs get another loader, and that one loads an entry too.
func (e *examination) otherReads(entry registry.Entry) bool {
	return e.other != nil && !e.isImplementation(e.other.Path) && e.machine.IsShared(entry)
}

// asLoaderInUseReads returns an entry without the masking and selection that only clmux applies, if programs get another loader.
func (e *examination) asLoaderInUseReads(entry registry.Entry) registry.Entry {
	if entry.Skip == nil || !e.otherReads(entry) {
		return entry
	}
	isMaskedByUser := entry.Skip.Reason == skip.Masked && strings.HasPrefix(entry.Skip.Detail, "by "+e.machine.Process.UserFolder())
	switch {
	case isMaskedByUser && registry.ReadEntry(entry.Origin).Library != e.libraryOfFirst(entry.File):
		return registry.ReadEntry(entry.Origin)
	case entry.Skip.Reason == skip.Disabled || entry.Skip.Reason == skip.NotSelected:
		for _, registered := range registry.Drivers(e.machine.Process) {
			if survey.SourceOf(registered) == survey.SourceOf(entry) {
				return registered
			}
		}
	}
	return entry
}

func (e *examination) libraryOfFirst(file string) string {
	return e.machine.Drivers[slices.IndexFunc(e.machine.Drivers, func(entry registry.Entry) bool { return entry.File == file })].Library
}
