package doctor

import (
	"fmt"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/kernel"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ui"
)

// Healthy reports whether there is neither an error nor a warning.
func (r *Report) Healthy() bool { return r.OK }

func fact(p *ui.Printer, label, text string) {
	finding.Labelled(p, 2, ui.Dim.Of(label), ui.Plain.Of(text))
}

// Print writes the report for a person.
func (r *Report) Print(p *ui.Printer) {
	r.About.print(p)
	p.Line()
	for _, entry := range slices.Concat(r.Drivers, r.Layers) {
		r.printEntry(p, entry)
		p.Line()
	}
	if len(r.Settings)+len(r.settingsFindings) > 0 {
		p.Line(ui.Bold.Of("Settings"))
		for _, setting := range r.Settings {
			finding.Labelled(p, 2, ui.Dim.Of(setting.Key), ui.Plain.Of(setting.Value+" (from "+setting.Origin+")"))
		}
		finding.Print(p, 2, r.settingsFindings)
		p.Line()
	}
	if first := r.FirstPlatform; first != nil {
		p.Line(ui.Bold.Of("What programs get"))
		fact(p, "platform 0", first.Name+", because "+first.Why)
		if len(first.Others) > 0 {
			fact(p, "then", strings.Join(first.Others, ", "))
		}
		finding.Print(p, 2, r.orderFindings)
		p.Line()
	}
	r.printGPUs(p)
	p.Line(ui.Bold.Of("System"))
	for _, loader := range r.Loaders {
		if loader.BuiltIn {
			fact(p, "loader", "clmux, built in to "+loader.Path)
			continue
		}
		title := install.Title(loader.Loader)
		if loader.Implementation {
			title = "a whole implementation"
		}
		fact(p, "loader", fmt.Sprintf("%s is %s, found by %s", loader.Path, title, loader.Why))
	}
	finding.Print(p, 2, r.systemFindings)
	p.Line()

	working := len(slices.DeleteFunc(r.devices(), func(d *Device) bool { return !d.passedAll() }))
	tally := fmt.Sprintf(" %d of %s passed every test.", working, ui.Count(len(r.visibleDevices()), "device"))
	if len(r.visibleDevices()) == 0 {
		tally = ""
	}
	if summary := finding.Summary(r.Findings); r.OK {
		p.Line(ui.Green.Of("No problems found."), ui.Plain.Of(tally))
		if r.About.Program == "" {
			p.Say(ui.Plain, "If a program fails all the same, name it with --program.")
		}
	} else {
		p.Line(summary.Style.Of("Found "+summary.Text+"."), ui.Plain.Of(tally))
	}
}

func (d *Device) passedAll() bool {
	return d.Kernels[kernel.Integers] == passed && !slices.ContainsFunc(kernelOrder, func(name kernel.Name) bool { return d.Kernels[name] == failed })
}

func (e *Entry) verdict() ui.Span {
	switch summary := finding.Summary(e.allFindings()); {
	case summary.Text != "":
		return summary
	case e.Loaded:
		return ui.Green.Of("ok")
	default:
		return ui.Dim.Of("not loaded")
	}
}

func (r *Report) printEntry(p *ui.Printer, entry *Entry) {
	kind := "Driver "
	if entry.isLayer {
		kind = "Layer "
	}
	p.Line(ui.Bold.Of(kind+entry.Name+": "), entry.verdict())
	fact(p, "source", entry.String())
	if took := entry.Stages; took != nil && entry.Loaded {
		fact(p, "load time", fmt.Sprintf("opening %.1f ms, platforms %.1f ms, devices %.1f ms", took.Open, took.Platforms, took.Devices))
	} else if took != nil && took.Platforms >= 1 {
		fact(p, "load time", fmt.Sprintf("opening %.1f ms, platforms %.1f ms", took.Open, took.Platforms))
	}
	finding.PrintOutput(p, 2, "prints", entry.Output)
	if len(entry.Signals) > 0 {
		fact(p, "signals", "takes "+strings.Join(entry.Signals, ", "))
	}
	for _, platform := range entry.Platforms {
		fact(p, "platform", platform.Name+" ("+survey.ShortVersion(platform.Version)+")")
		r.printGaps(p, platform)
		for _, device := range platform.Devices {
			device.print(p)
		}
	}
	for _, file := range entry.Unopened {
		if r.Verbose {
			fact(p, "unopened", file.Path+": "+file.Error)
		}
	}
	finding.Print(p, 2, entry.allFindings())
}

// printGaps names the translated and unavailable functions. Without Verbose it only counts the unavailable
// ones that the platform's version does not promise.
func (r *Report) printGaps(p *ui.Printer, platform *Platform) {
	if len(platform.Translated) > 0 {
		fact(p, "translated", strings.Join(platform.Translated, ", "))
	}
	var names []string
	for _, missing := range platform.Unavailable {
		if missing.Claimed || r.Verbose {
			names = append(names, missing.Function)
		}
	}
	if rest := len(platform.Unavailable) - len(names); rest > 0 {
		names = append(names, ui.Count(rest, "newer or extension call")+" (see --verbose)")
	}
	if len(names) > 0 {
		fact(p, "unavailable", strings.Join(names, ", "))
	}
}

func (d *Device) print(p *ui.Printer) {
	if d.Hidden {
		fact(p, "device", d.Name+" ("+d.Type+"), hidden by the devices setting")
		return
	}
	fact(p, "device", d.Name+" ("+d.Type+")")
	if d.Kernels[kernel.Integers] == untested {
		return
	}
	var results []string
	for _, name := range kernelOrder {
		results = append(results, kernelTitles[name]+" "+d.Kernels[name])
	}
	style := ui.Red
	if d.passedAll() {
		style = ui.Green
	}
	finding.Labelled(p, 2, ui.Dim.Of("  kernels"), style.Of(strings.Join(results, ", ")))
}
