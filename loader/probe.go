package loader

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"clmux/internal/diag"
	"clmux/internal/skip"
	"clmux/internal/spawn"
	"clmux/loader/quarantine"
	"clmux/registry"
)

// probeGrace is how much longer than its trials the whole tool may take.
const probeGrace = 5 * time.Second

// PassedLazily is the reason in the ProbeLine of a library that has an undefined symbol, and passed its trial when bound lazily.
const PassedLazily skip.Reason = "needs lazy binding"

// StageLazyLoad follows StageLoad if the library failed to open, and is about to be tried with lazy binding.
const StageLazyLoad Stage = "lazy load"

// probe has the clmux tool try each driver in a process of its own, and returns a verdict or nil for each.
//
// The tool is run as "clmux probe --timeout D --arch GOARCH -- LIBRARY...", and
// prints a ProbeLine for each library that fails or is PassedLazily. Where a library
// may be found beside its file, "--origin INDEX=FILE" names that file. "--after INDEX=LIBRARY" names
// one to load first, and "--quarantine FOLDER" the records to consult and update.
func (l *Loader) probe(entries []*registry.Entry, records *quarantine.Records, self string) []*skip.Error {
	verdicts := make([]*skip.Error, len(entries))
	tool, err := spawn.FindTool(self, l.Settings.Tool)
	if err != nil {
		l.Log.Print(diag.AnyTopic, "cannot probe drivers: ", err.Error())
		return verdicts
	}
	var libraries, flags []string
	for i, entry := range entries {
		if libraries = append(libraries, entry.LibraryToTry()); entry.LibraryBeside() != "" {
			flags = append(flags, "--origin", strconv.Itoa(i)+"="+entry.Origin)
		}
		for _, library := range entry.EarlierLibraries() {
			flags = append(flags, "--after", strconv.Itoa(i)+"="+library)
		}
	}
	limit := l.Settings.ProbeTimeout
	if records != nil {
		// The tool may wait for another program's trial, and then repeat its own.
		flags, limit = append(flags, "--quarantine", records.Folder), 3*limit
	}
	command := slices.Concat([]string{tool, "probe", "--timeout", l.Settings.ProbeTimeout.String(), "--arch", runtime.GOARCH}, flags, []string{"--"}, libraries)
	output, err := spawn.Output(command, limit+probeGrace)
	if err != nil {
		l.Log.Print(diag.AnyTopic, "cannot probe drivers: ", tool, ": ", err.Error())
	}
	for line := range strings.Lines(string(output)) {
		line = strings.TrimRight(line, "\r\n")
		if index, verdict, ok := parseProbeLine(line); ok && index < len(entries) {
			verdicts[index] = verdict
		} else {
			l.Log.Print(diag.AnyTopic, "probe: ", line)
		}
	}
	return verdicts
}

// ProbeLine is the tool's report that the library at an index of its arguments failed.
func ProbeLine(index int, fault *skip.Error) string {
	return strconv.Itoa(index) + "\t" + string(fault.Reason) + "\t" + diag.Escape(fault.Detail) + "\n"
}

func parseProbeLine(line string) (int, *skip.Error, bool) {
	fields := strings.SplitN(line, "\t", 3)
	index, err := strconv.Atoi(fields[0])
	if len(fields) != 3 || err != nil || index < 0 {
		return 0, nil, false
	}
	return index, skip.Because(skip.Reason(fields[1]), fields[2]), true
}
