package loader

import (
	"slices"

	"clmux/internal/diag"
	"clmux/internal/dynlib"
	"clmux/internal/host"
	"clmux/internal/skip"
	"clmux/loader/quarantine"
	"clmux/registry"
)

// Quarantine returns a process's records, not yet open, or nil if the quarantine is off. Probing makes it needless.
func (l *Loader) Quarantine(process registry.Process) *quarantine.Records {
	if !l.Settings.Quarantine || l.Settings.Probe {
		return nil
	}
	return quarantine.New(quarantine.FolderOf(process), process, l.Settings.ProbeTimeout)
}

// Standing is what the quarantine's records hold against a driver: a verdict, cause for a trial, or nothing.
type Standing struct {
	Verdict   *skip.Error
	IsSuspect bool
}

// Screen returns the standing of each entry, and fills in the circumstances of its trial. records may be nil.
func Screen(entries []registry.Entry, records *quarantine.Records) []Standing {
	standings := make([]Standing, len(entries))
	var earlier []string
	for _, takesFallbacks := range [...]bool{false, true} {
		for i := range entries {
			entry, standing := &entries[i], &standings[i]
			if entry.Skip != nil || isFallback(*entry) != takesFallbacks {
				continue
			}
			// Programs worked before a driver was detected, so the quarantine also tries it for a clash with the registered ones.
			if entry.ProgramsCopy = dynlib.ProgramsCopy(entry.Library); takesFallbacks && records != nil {
				entry.SetEarlierLibraries(earlier)
			}
			if standing.Verdict, standing.IsSuspect = records.Check(*entry); *standing == (Standing{}) && !takesFallbacks {
				earlier = append(earlier, entry.LibraryToTry())
			}
		}
	}
	return standings
}

// Shield marks as skipped the drivers that would crash, exit or hang as they load. With probing it tries them all, and otherwise
// those that an earlier process died in. self returns the path of this library, or "" if it is built in. Where a trial cannot be made, its driver loads.
// It opens the records if any driver is to be loaded.
func (l *Loader) Shield(entries []registry.Entry, records *quarantine.Records, self func() string) {
	if records == nil && !l.Settings.Probe || !slices.ContainsFunc(entries, func(entry registry.Entry) bool { return entry.Skip == nil }) {
		return
	}
	records.Open()
	var tried []*registry.Entry
	for i, standing := range Screen(entries, records) {
		entry := &entries[i]
		if l.applyVerdict(entry, standing.Verdict); standing.IsSuspect {
			l.Log.Print(diag.Drivers, "driver ", entry.Origin, ": an earlier process ended while it loaded, so it is tried in a child process")
		}
		if standing.IsSuspect || l.Settings.Probe && entry.Skip == nil {
			tried = append(tried, entry)
		}
	}
	if len(tried) == 0 {
		return
	}
	for i, verdict := range l.probe(tried, records, self()) {
		if l.applyVerdict(tried[i], verdict); verdict == nil {
			records.Forget(*tried[i]) // Where there is no tool, marks would pile up.
		}
	}
}

func (l *Loader) applyVerdict(entry *registry.Entry, verdict *skip.Error) {
	switch {
	case verdict == nil || verdict.Reason == quarantine.NeedsSanitizer && host.HasSanitizer():
	case verdict.Reason == PassedLazily || verdict.Reason == skip.UndefinedSymbol:
		// A library that failed its trial is still opened with RTLD_NOW, since this program may define the symbol.
		if l.worksLazily == nil {
			l.worksLazily = map[registry.Entry]bool{}
		}
		l.worksLazily[*entry] = verdict.Reason == PassedLazily
	default:
		entry.Skip = verdict
	}
}
