package survey

import (
	"fmt"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

// Healthy reports whether programs get a device, and nothing is broken.
func (l *Listing) Healthy() bool { return l.OK }

// Print writes the listing for a person.
func (l *Listing) Print(p *ui.Printer) {
	l.printPlatforms(p)
	var layers, skipped, settings [][]ui.Span
	for _, layer := range l.Layers {
		layers = append(layers, []ui.Span{ui.Plain.Of(strings.TrimSpace(layer.Name + "  " + layer.Title)), ui.Dim.Of(layer.String())})
	}
	for _, entry := range l.Skipped {
		style, name := ui.Dim, entry.Name
		if entry.isFault() {
			style = ui.Red
		}
		if entry.Kind == "layer" {
			name += " (layer)"
		}
		skipped = append(skipped, []ui.Span{ui.Plain.Of(name), style.Of(string(entry.Reason)), ui.Plain.Of(entry.Detail)})
	}
	for _, setting := range l.Settings {
		settings = append(settings, setting.Row())
	}
	for _, bad := range l.BadSettings {
		settings = append(settings, []ui.Span{ui.Red.Of("ignored"), ui.Plain.Of(bad.Origin + ": " + bad.Reason)})
	}
	printSection(p, "Layers, nearest the driver first", layers)
	printSection(p, "Skipped", skipped)
	printSection(p, "Settings", settings)
	if len(l.Findings) > 0 {
		p.Line()
		finding.Print(p, 0, l.Findings)
	}
	if l.OK {
		return
	}
	p.Line()
	if slices.ContainsFunc(l.Skipped, func(s Skipped) bool { return IsFatal(s.Reason) && !s.Quarantined && (!l.probing || s.Kind == "layer") }) {
		p.Say(ui.Yellow, "Programs are not shielded as this list is: the next one will crash, exit or hang in the same way.")
	}
	command := ui.Clmux("doctor")
	if l.program != "" {
		command = ui.Clmux("doctor", "--program", l.program)
	}
	p.Line(ui.Plain.Of("To learn what to do, run: "), ui.Cyan.Of(command))
}

// Remarks returns a line for each thing that is wrong with the listing, or that differs from what programs see.
func (l *Listing) Remarks() (remarks []string) {
	for _, entry := range l.Skipped {
		if entry.isFault() {
			remarks = append(remarks, "skipped the "+entry.Kind+" "+entry.Name+": "+string(entry.Reason)+": "+entry.Detail)
		}
	}
	for _, bad := range l.BadSettings {
		remarks = append(remarks, "ignored "+bad.Origin+": "+bad.Reason)
	}
	for _, f := range l.Findings {
		remarks = append(remarks, f.Message)
	}
	if !l.hasDevice() {
		remarks = append(remarks, "programs will find no OpenCL device")
	}
	return remarks
}

func (l *Listing) printPlatforms(p *ui.Printer) {
	if len(l.Platforms) == 0 {
		p.Say(ui.Red, "Programs will find no OpenCL platform.")
	}
	var rows [][]ui.Span
	for _, platform := range l.Platforms {
		for _, device := range platform.Devices {
			rows = append(rows, device.row())
		}
	}
	printDevice := p.Columns(2, rows)
	for i, platform := range l.Platforms {
		if i > 0 {
			p.Line()
		}
		p.Line(ui.Bold.Of(fmt.Sprintf("Platform %d: %s", i, platform.Name)), ui.Plain.Of(" ("+ShortVersion(platform.Version)+")"))
		p.Paragraph([]ui.Span{ui.Dim.Of("  driver " + platform.Driver.Name + ": ")}, ui.Dim.Of(platform.Driver.String()))
		for _, device := range platform.Devices {
			printDevice(device.row())
		}
		if len(platform.Devices) == 0 {
			p.Line(ui.Plain.Of("  no devices"))
		}
	}
}

func printSection(p *ui.Printer, title string, rows [][]ui.Span) {
	if len(rows) > 0 {
		p.Line()
		p.Line(ui.Bold.Of(title))
		p.Table(2, rows)
	}
}

func (d Device) row() []ui.Span {
	facts := []string{ShortVersion(d.Version)}
	if d.Memory >= 1<<30 {
		facts = append(facts, fmt.Sprintf("%.1f GiB", float64(d.Memory)/(1<<30)))
	} else if d.Memory > 0 {
		facts = append(facts, fmt.Sprintf("%d MiB", d.Memory>>20))
	}
	if HasDoubles(d.Extensions) {
		facts = append(facts, "fp64")
	}
	return []ui.Span{ui.Plain.Of(fmt.Sprint("device ", d.Index)), ui.Plain.Of(d.Type), ui.Green.Of(d.Name), ui.Plain.Of(strings.Join(facts, ", "))}
}

// Row is the setting as a row of a table.
func (s Setting) Row() []ui.Span {
	return []ui.Span{ui.Plain.Of(s.Key + " = " + s.Value), ui.Dim.Of("from " + s.Origin)}
}

// String returns "ORIGIN -> LIBRARY".
func (s Source) String() string {
	if s.Library == "" {
		return s.Origin
	}
	return s.Origin + " -> " + s.Library
}

// ShortVersion cuts a version string down to "OpenCL 3.0".
func ShortVersion(text string) string {
	if version, ok := cl.VersionAfter(text, "OpenCL "); ok {
		return "OpenCL " + version.String()
	}
	return "version unknown"
}
