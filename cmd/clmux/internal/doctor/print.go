package doctor

import (
	"fmt"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/finding"
	"clmux/cmd/clmux/internal/install"
	"clmux/cmd/clmux/internal/kernel"
	"clmux/cmd/clmux/internal/survey"
	"clmux/cmd/clmux/internal/ui"
)

// Healthy reports whether there is neither an error nor a warning.
func (r *Report) Healthy() bool { return r.OK }

func fact(p *ui.Printer, label, text string) {
	finding.Labelled(p, 2, ui.Dim.Of(label), ui.Plain.Of(text))
}

// Print writes the report for a person.
func (r *Report) Print(p *ui.Printer) {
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
	p.Line(ui.Bold.Of("System"))
	for _, loader := range r.Loaders {
		fact(p, "loader", fmt.Sprintf("%s is %s, found by %s", loader.Path, install.Title(loader.Loader), loader.Why))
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
	} else {
		p.Line(summary.Style.Of("Found "+summary.Text+"."), ui.Plain.Of(tally))
	}
}

func (d *Device) passedAll() bool {
	return d.Kernels[kernel.Integers] == passed && !slices.ContainsFunc(kernelOrder, func(name kernel.Name) bool { return d.Kernels[name] == failed })
}

func (e *Entry) verdict() ui.Span {
	switch summary := finding.Summary(e.findings); {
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
	if entry.Loaded && !entry.isLayer {
		fact(p, "load time", fmt.Sprintf("%.1f ms", entry.LoadTime))
	}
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
	finding.Print(p, 2, entry.findings)
}

// printGaps counts, unless asked for more, the functions that the platform's version does not promise.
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
