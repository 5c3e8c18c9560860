package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/diag"
)

const screenWidth = 79

// printer shortens the lists, so that the summary fits a screen.
type printer struct {
	*ui.Printer
	showsAll, hasShortened bool
	// columns holds the widths of the current table's figures after the first, which shares the rest with the name.
	columns []int
}

// Print writes the summary.
func (r *Report) Print(out *ui.Printer) {
	p := &printer{Printer: out, showsAll: r.ShowsAll}
	r.printHeading(p)
	r.printKernels(p)
	r.printTables(p)
	r.printUploads(p)
	r.printNeeds(p)
	r.printProblems(p)
	r.printEnding(p)
}

func (p *Process) name() string { return cmp.Or(p.Program, "an unnamed program") }

func (r *Report) printHeading(p *printer) {
	var calls int64
	var first, last time.Time
	var programs []string
	for i, process := range r.Processes {
		if end := process.Start.Add(process.Length); end.After(last) {
			last = end
		}
		if calls += process.Calls; i == 0 || process.Start.Before(first) {
			first = process.Start
		}
		if !slices.Contains(programs, process.name()) {
			programs = append(programs, process.name())
		}
	}
	who := fmt.Sprintf("%d processes", len(r.Processes))
	switch len(r.Processes) {
	case 0:
		return
	case 1:
		who = fmt.Sprintf("process %d", r.Processes[0].ID)
	}
	p.Say(ui.Bold, fmt.Sprintf("%s, %s: %s in %s", ui.And(programs), who, ui.Count(int(calls), "call"), Duration(last.Sub(first))))
	count, _ := p.shown("", len(r.Drivers), 3)
	for _, driver := range r.Drivers[:count] {
		p.Line(ui.Plain.Of(p.fit("On "+driver.String(), screenWidth)))
	}
}

func (r *Report) printKernels(p *printer) {
	p.columns = []int{11, 7, 7, 7, 6}
	row := func(name string, t *Times) {
		p.row(ui.Plain, ifTimed(t, name, Duration(t.Total), Duration(t.Mean), Duration(t.Least), Duration(t.Most), percent(t.Share)))
	}
	differences := namesakesOf(r.Kernels)
	for i, kernel := range heading(p, r.Kernels, 5, "Kernels", "count", "device time", "mean", "least", "most", "share") {
		row("  "+kernel.Name, &kernel.Times)
		if origin := p.originOf(kernel, differences[kernel.Name]); origin != "" {
			p.Paragraph(ui.Pad(ui.Span{}, 4), ui.Cyan.Of(origin))
		}
		// The short summary splits only the longest kernel.
		if len(kernel.Sizes) == 1 && !p.showsAll {
			continue
		}
		limit := 0
		if i == 0 {
			limit = 3
		}
		count, _ := p.shown("", len(kernel.Sizes), limit)
		for _, size := range kernel.Sizes[:count] {
			times := size.Times
			times.Share *= kernel.Share
			row("    "+size.String(), &times)
		}
	}
}

// originOf tells a kernel from the others of its name.
func (p *printer) originOf(kernel *Kernel, differ namesakes) string {
	var program, device string
	if differ.inProgram {
		const digits, widestOptions = 8, 40
		if program = "of an unknown program"; kernel.Program != "" {
			program = "of program " + kernel.Program[:digits]
		}
		if kernel.BuiltBy != nil {
			program += ", built in " + kernel.BuiltBy.String()
		}
		if options := strings.TrimSpace(kernel.Options); options != "" && differ.inOptions {
			program += " with " + p.fit(options, widestOptions)
		}
	}
	if differ.inDevice {
		device = "on " + kernel.Device
	}
	return joined(", ", program, device)
}

func (r *Report) printTables(p *printer) {
	p.columns = []int{11, 9, 11}
	for _, t := range heading(p, r.Transfers, 3, "Transfers", "count", "device time", "bytes", "rate") {
		bytes, rate := "unknown", ""
		if t.Unsized == 0 {
			bytes = Size(t.Bytes)
		}
		if t.Rate > 0 {
			rate = scaled(t.Rate, 1000, "B/s", "kB/s", "MB/s", "GB/s", "TB/s")
		}
		p.row(ui.Plain, ifTimed(&t.Times, "  "+t.Name, Duration(t.Total), bytes, rate))
	}
	for _, b := range heading(p, r.Builds, 2, "Builds", "", "host time") {
		p.row(ui.Plain, []string{"  " + cmp.Or(strings.Join(b.Kernels, ", "), b.Caller.String()), "", Duration(b.Took)})
	}
	for _, t := range heading(p, r.Functions, 4, "Functions", "count", "host time", "mean", "share") {
		p.row(ui.Plain, ifTimed(&t.Times, "  "+t.Name, Duration(t.Total), Duration(t.Mean), percent(t.Share)))
	}
	p.columns = []int{11}
	for _, c := range heading(p, r.Callers, 3, "Callers", "count", "host time") {
		const room = 56
		caller := c.Caller
		if !p.showsAll && len(c.Function+caller.String()) > room {
			caller.Function = "" // The line says more than the start of a long name.
		}
		p.row(ui.Plain, ifTimed(&c.Times, "  "+c.Function+" in "+caller.String(), Duration(c.Total)))
	}
	r.printDevices(p)
}

func (r *Report) printDevices(p *printer) {
	var identities []deviceIdentity
	for _, d := range r.Devices {
		identities = append(identities, d.identity)
	}
	labels, memoryTitle := deviceLabels(identities), ""
	if len(r.Devices) > 1 {
		memoryTitle = "memory"
	}
	p.columns = []int{11, 9, 11}
	for _, d := range heading(p, r.Devices, 2, "Devices", "commands", "busy", memoryTitle, "of the run") {
		name, memory := labels[d.identity], ""
		if len(r.Processes) > 1 {
			name = fmt.Sprintf("%d: %s", d.Process, name)
		}
		if memoryTitle != "" && d.PeakMemory > 0 {
			memory = Size(d.PeakMemory)
		}
		p.row(ui.Plain, []string{"  " + name, strconv.FormatInt(d.Commands, 10), Duration(d.Busy), memory, percent(d.Share)})
	}
}

func (r *Report) printUploads(p *printer) {
	if u := r.Uploads; u.Bytes > 0 {
		p.Say(ui.Plain, fmt.Sprintf("Uploaded by CL_MEM_COPY_HOST_PTR: %s in %s and %s of host time", Size(u.Bytes), ui.Count(int(u.Count), "call"), Duration(u.Total)))
	}
}

// ifTimed returns a row of the name, the count and the figures, if those are known.
func ifTimed(t *Times, name string, figures ...string) []string {
	if t.Timed == 0 {
		figures = []string{"unknown"}
	}
	return append([]string{name, strconv.FormatInt(t.Count, 10)}, figures...)
}

// shown returns how many of a list's items to print, and its title, which says so if the list is shortened.
func (p *printer) shown(title string, count, limit int) (int, string) {
	if p.showsAll || count <= limit {
		return count, title
	}
	p.hasShortened = true
	return limit, fmt.Sprintf("%s (%d of %d)", title, limit, count)
}

// heading begins a table unless it is empty, and returns the items to print.
func heading[T any](p *printer, items []T, limit int, titles ...string) []T {
	if limit, titles[0] = p.shown(titles[0], len(items), limit); limit > 0 {
		p.row(ui.Bold, titles)
	}
	return items[:limit]
}

// fit escapes a text, and shortens it to a width.
func (p *printer) fit(text string, width int) string {
	if text = diag.Escape(text); !p.showsAll && runewidth.StringWidth(text) > width {
		text, p.hasShortened = runewidth.Truncate(text, width, "..."), true
	}
	return text
}

// row writes one row of a table.
func (p *printer) row(style ui.Style, cells []string) {
	width, figures := screenWidth, "  "+cells[1]
	for _, column := range p.columns {
		width -= 1 + column
	}
	width -= len(figures)
	for i, cell := range cells[2:] {
		figures += fmt.Sprintf(" %*s", p.columns[i], cell)
	}
	p.Line(append(ui.Pad(style.Of(p.fit(cells[0], width)), width), style.Of(strings.TrimRight(figures, " ")))...)
}
