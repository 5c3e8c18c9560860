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
	"clmux/internal/textfile"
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

// askOtherLoader finds out what programs see. If they get another loader, it holds that against what clmux shows.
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
		f.Fix, f.Command, f.Tried = "Install clmux, or start the program on it:", e.runCommand(), worked(devices)
	}
}

func (e *examination) findMissedDrivers() error {
	shown := namesOf(e.seen, func(platform trial.Platform) bool { return !isEmpty(platform) })
	// Of two platforms of one name, the one that every loader is told of is taken to be the one shown.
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
	entry, cured := driver.registration, finding.Finding{}
	content, _ := files.ReadSmall(entry.Origin, textfile.MaxSize)
	library := driver.Path
	switch isShared := e.machine.IsShared(entry) && entry.File != ""; {
	case isShared && strings.TrimSuffix(string(content), "\n") != entry.Library:
		library, cured.Message = entry.Library, " Its file holds more than the library's name, such as a carriage return or a comment."
		cured.Fix, cured.Command = "Write the name alone:", e.machine.Repoint(entry, library)
	case isShared && library != entry.Library:
		cured.Fix, cured.Command = "Register it by its path:", e.machine.Repoint(entry, library)
	case !isShared && e.machine.ReplacingVariable() == "":
		cured.Message = " That loader does not read " + entry.Origin + "."
		cured.Fix, cured.Command = "Register it for every loader:", e.machine.RegisterForAll(library)
	default:
		return nil
	}
	platforms, err := e.tryOnOtherLoader(library)
	if slices.Contains(namesOf(platforms, nil), platform) {
		d.Message, d.Fix, d.Command, d.Tried = d.Message+cured.Message, cured.Fix, cured.Command, "That worked: the loader shows "+platform+"."
	}
	return err
}

// tryOnOtherLoader returns what that loader shows when a plain .icd file names a library.
func (e *examination) tryOnOtherLoader(library string) ([]trial.Platform, error) {
	folder, err := os.MkdirTemp("", "clmux-doctor-")
	if err != nil {
		return nil, nil // The fix goes untried.
	}
	defer os.RemoveAll(folder)
	if os.WriteFile(filepath.Join(folder, "trial.icd"), []byte(library+"\n"), 0o600) != nil {
		return nil, nil
	}
	return e.platformsOf(e.loaderRequest(e.machine, vendorsVariable+"="+folder+"/"))
}
