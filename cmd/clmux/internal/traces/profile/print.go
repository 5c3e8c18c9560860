package profile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/diag"
)

// Duration formats a duration with about three significant digits and a unit.
func Duration(d time.Duration) string {
	return scaled(float64(d), 1000, "ns", "us", "ms", "s")
}

// Size formats a number of bytes with about three significant digits and a unit.
func Size(bytes uint64) string { return scaled(float64(bytes), 1024, "B", "KiB", "MiB", "GiB", "TiB") }

func scaled(value, step float64, units ...string) string {
	for len(units) > 1 && value >= step-0.5 {
		value, units = value/step, units[1:]
	}
	decimals := 0
	if value != float64(int64(value)) {
		decimals = max(0, 3-len(strconv.Itoa(int(value))))
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + " " + units[0]
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// printer shortens the lists, so that the summary fits a screen.
type printer struct {
	*ui.Printer
	showsAll, hasShortened bool
}

// Print writes the summary.
func (r *Report) Print(out *ui.Printer) {
	p := &printer{Printer: out, showsAll: r.ShowsAll}
	r.printHeading(p)
	timingRow := func(t *Timing) []string {
		return ifTimed(t, t.Name, strconv.FormatInt(t.Count, 10), Duration(t.Total), Duration(t.Mean), percent(t.Share))
	}
	table(p, r.Kernels, 5, timingRow, "Kernels", "count", "device time", "mean", "share")
	table(p, r.Transfers, 3, func(t *Timing) []string {
		return ifTimed(t, t.Name, strconv.FormatInt(t.Count, 10), Duration(t.Total), Size(t.Bytes), scaled(t.Rate, 1000, "B/s", "kB/s", "MB/s", "GB/s", "TB/s"))
	}, "Transfers", "count", "device time", "bytes", "rate")
	table(p, r.Builds, 2, func(b *Build) []string {
		if len(b.Kernels) == 0 {
			return []string{b.Caller.String(), "", Duration(b.Took)}
		}
		return []string{strings.Join(b.Kernels, ", "), "", Duration(b.Took)}
	}, "Builds", "", "host time")
	table(p, r.Functions, 4, timingRow, "Functions", "count", "host time", "mean", "share")
	table(p, r.Devices, 2, func(d *Device) []string {
		name := d.Name
		if len(r.Processes) > 1 {
			name = fmt.Sprintf("%d: %s", d.Process, name)
		}
		return []string{name, strconv.FormatInt(d.Commands, 10), Duration(d.Busy), "", percent(d.Share)}
	}, "Devices", "commands", "busy", "", "of the run")

	leaks := "Objects never released"
	if slices.ContainsFunc(r.Processes, func(p *Process) bool { return p.Stage != "exited" }) {
		leaks = "Objects not released when the trace ends"
	}
	p.problems("Calls that never returned", r.Unreturned)
	p.problems("Uses of released objects", r.UsesAfterRelease)
	p.problems("Failed calls", r.Failures)
	p.problems(leaks, r.Leaks)
	r.printEnding(p)
}

func ifTimed(t *Timing, row ...string) []string {
	if t.Timed == 0 {
		return append(row[:2], "unknown")
	}
	return row
}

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
		if !slices.Contains(programs, process.Program) {
			programs = append(programs, process.Program)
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
}

// shown returns how many of a list's items to print, and its title, which says so if the list is shortened.
func (p *printer) shown(title string, count, limit int) (int, string) {
	if p.showsAll || count <= limit {
		return count, title
	}
	p.hasShortened = true
	return limit, fmt.Sprintf("%s (%d of %d)", title, limit, count)
}

func table[T any](p *printer, items []T, limit int, row func(T) []string, heading ...string) {
	if len(items) == 0 {
		return
	}
	limit, heading[0] = p.shown(heading[0], len(items), limit)
	p.row(ui.Bold, heading)
	for _, item := range items[:limit] {
		cells := row(item)
		cells[0] = "  " + cells[0]
		p.row(ui.Plain, cells)
	}
}

// row writes one row of a table that is 79 columns wide.
func (p *printer) row(style ui.Style, cells []string) {
	const nameWidth = 35
	name := diag.Escape(cells[0])
	if !p.showsAll && runewidth.StringWidth(name) > nameWidth {
		name, p.hasShortened = runewidth.Truncate(name, nameWidth, "..."), true
	}
	spans := ui.Pad(style.Of(name), nameWidth)
	for i, cell := range cells[1:] {
		spans = append(spans, style.Of(fmt.Sprintf(" %*s", [...]int{9, 11, 9, 11}[i], cell)))
	}
	p.Line(spans...)
}

func (p *printer) problems(title string, problems []*Problem) {
	if len(problems) == 0 {
		return
	}
	count, title := p.shown(title, len(problems), 3)
	p.Line(ui.Red.Of(title))
	for _, problem := range problems[:count] {
		message := problem.Message
		if problem.Count > 1 && problem.Call+problem.Error != "" {
			message += fmt.Sprintf(" (%d times)", problem.Count)
		}
		p.Paragraph(ui.Pad(ui.Span{}, 2), ui.Plain.Of(message))
		place := "in " + problem.Caller.String()
		if problem.ReleasedBy != nil {
			place += "; released in " + problem.ReleasedBy.String()
		}
		p.Paragraph(ui.Pad(ui.Span{}, 4), ui.Cyan.Of(place))
	}
}

// PrintGaps writes only what is missing from the traces, and why.
func (r *Report) PrintGaps(out *ui.Printer) { r.printGaps(&printer{Printer: out, showsAll: true}) }

func (r *Report) printGaps(p *printer) {
	var notes []string
	var untimed, untracked int64
	for _, file := range r.Unreadable {
		notes = append(notes, fmt.Sprintf("Cannot read %s: %s.", file.File, file.Reason))
	}
	for _, process := range r.Processes {
		untimed, untracked = untimed+process.Untimed, untracked+process.Untracked
		switch {
		case process.CutShort != "":
			notes = append(notes, fmt.Sprintf("%s is cut short: %s. Leaks and calls that never returned are not known.", process.File, process.CutShort))
		case process.Stage == "loading":
			notes = append(notes, fmt.Sprintf("Process %d did not get past loading the drivers. Run: clmux doctor", process.ID))
		case process.Stage == "running":
			notes = append(notes, fmt.Sprintf("Process %d has not called exit: it crashed, was killed, ended in another way, or is still running.", process.ID))
		}
	}
	count, _ := p.shown("", len(notes), 4)
	if count < len(notes) {
		notes = append(notes[:count], fmt.Sprintf("There are %d more such notes.", len(notes)-count))
	}
	if untimed > 0 {
		notes = append(notes, "No device times for "+ui.Count(int(untimed), "command")+": the driver gave none, or the trace ended first.")
	}
	if untracked > 0 {
		notes = append(notes, "The report could not track "+ui.Count(int(untracked), "object")+", so it would miss a leak of those.")
	}
	for _, note := range notes {
		p.Say(ui.Yellow, note)
	}
}

func (r *Report) printEnding(p *printer) {
	r.printGaps(p)
	if r.Healthy() {
		p.Say(ui.Green, "No call failed or hung, nothing leaked, and no released object was used.")
	}
	if p.hasShortened {
		p.Say(ui.Dim, "To see the full lists, run: clmux report --all")
	}
}
