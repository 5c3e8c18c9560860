package edit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/files"
	"clmux/internal/skip"
	"clmux/internal/textfile"
	"clmux/loader"
	"clmux/registry"
	"clmux/registry/settings"
)

const disableKey = "disable"

// CheckName returns an error if a name cannot be written as one item in a list of drivers.
func CheckName(name string) error {
	lines := settings.Parse([]byte(disableKey + " = a, " + name + ", b"))
	switch {
	case textfile.IsText(name) && lines[0].Err != nil:
		return lines[0].Err
	case !textfile.IsText(name) || strings.ContainsAny(name, `"'`) || !slices.Equal(settings.SplitList(lines[0].Value), []string{"a", name, "b"}):
		return fmt.Errorf("%q is not one driver's name; write ? for a comma, quote or other such character", name)
	}
	return nil
}

// Disable adds a name or glob to the list of drivers that are never loaded.
func (e *Editor) Disable(ctx context.Context, name string) (*Change, error) {
	targets := e.matchedBy(name)
	if len(targets) == 0 && !e.Force {
		return nil, fmt.Errorf("%w\n--force disables it anyway", e.Machine.NoMatch(name))
	}
	change, err := e.changeList(ctx, func(_ *Change, list []string) []string {
		if slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, name) }) {
			return list
		}
		return append(list, name)
	})
	if err != nil {
		return nil, err
	}
	if change.Summary = "Disabled " + e.describe(name, targets) + " in " + change.File + "."; !change.Changed {
		change.Summary = name + " is disabled already."
	}
	if i := slices.IndexFunc(targets, e.Machine.IsShared); i >= 0 {
		if note := e.noteOtherLoader(change, "does not read that file, and still loads the driver"); note != nil {
			if removal := e.Machine.Unregister(targets[i]); removal.Command != "" {
				note.Fix, note.Command = "To keep it from every loader, "+removal.Words+":", removal.Command
			}
		}
	}
	e.explainOverrides(change, targets, true)
	return change, nil
}

// Enable removes from the disable list every item that covers a driver matching name. A glob that also covers other
// drivers is replaced by their names.
func (e *Editor) Enable(ctx context.Context, name string) (*Change, error) {
	targets := e.matchedBy(name)
	isTarget := func(entry registry.Entry) bool { return slices.Contains(targets, entry) }
	change, err := e.changeList(ctx, func(change *Change, list []string) (kept []string) {
		for _, item := range list {
			covered := e.matchedBy(item)
			if !strings.EqualFold(item, name) && !slices.ContainsFunc(covered, isTarget) {
				kept = append(kept, item)
				continue
			}
			others := e.Machine.Patterns(func(entry registry.Entry) bool { return slices.Contains(covered, entry) && !isTarget(entry) })
			if kept = append(kept, others...); len(others) > 0 {
				change.add(finding.Note, finding.GlobReplaced, item, item+" also covered "+ui.And(others)+", now disabled by name.")
			}
		}
		return kept
	})
	switch {
	case err != nil:
		return nil, err
	case change.Changed:
		change.Summary = "Enabled " + e.describe(name, targets) + " in " + change.File + "."
	case len(targets) == 0:
		return nil, e.Machine.NoMatch(name)
	default:
		change.Summary = name + " is not disabled in " + change.File + "."
	}
	e.explainOverrides(change, targets, false)
	return change, nil
}

// matchedBy returns the drivers that a pattern would disable, using the library's own selection code.
func (e *Editor) matchedBy(pattern string) []registry.Entry {
	entries := slices.Clone(e.Machine.Drivers)
	for i := range entries {
		entries[i].Skip = nil
	}
	policy := loader.Loader{Settings: settings.Settings{Disable: []settings.Pattern{settings.Pattern(pattern)}}}
	var matched []registry.Entry
	for i, entry := range policy.Choose(entries) {
		if entry.Skip != nil {
			matched = append(matched, e.Machine.Drivers[i])
		}
	}
	return matched
}

func (e *Editor) describe(name string, targets []registry.Entry) string {
	names := e.Machine.Patterns(func(entry registry.Entry) bool { return slices.Contains(targets, entry) })
	if len(names) == 0 {
		return name
	}
	return ui.And(names)
}

func readDocument(path string) (*document, error) {
	content, err := files.ReadSmall(path, textfile.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parseDocument(content), nil
}

// writeDocument writes the settings file. If that changes its encoding, it first makes a backup, since decoding may
// have lost characters in a comment.
func writeDocument(change *Change, d *document) error {
	content, err := d.content()
	if err != nil {
		return fmt.Errorf("%s: %w", change.File, err)
	}
	if d.converted {
		backup := change.File + ".orig"
		if err := replaceFile(backup, d.original); err != nil {
			return err
		}
		change.add(finding.Note, finding.Converted, change.File, "The file is now UTF-8. The original is kept as "+backup+".")
	}
	return replaceFile(change.File, content)
}

func (e *Editor) systemFile() string { return settings.File(e.Machine.Process.SystemFolder()) }

// changeList edits the disable list that applies to every program. The user's list replaces the system's, so a new one
// starts as a copy of the system's.
func (e *Editor) changeList(ctx context.Context, edit func(*Change, []string) []string) (*Change, error) {
	folder, err := e.folder()
	if err != nil {
		return nil, err
	}
	change := &Change{File: settings.File(folder)}
	var inherited []string
	if system, err := readDocument(e.systemFile()); err == nil && !e.System {
		inherited, _ = system.list(disableKey)
	}
	return change, e.withLock(ctx, folder, func() error {
		d, err := readDocument(change.File)
		if err != nil {
			return err
		}
		before, isSet := d.list(disableKey)
		if !isSet {
			before = inherited
		}
		after := edit(change, slices.Clone(before))
		if change.Changed = !slices.Equal(before, after); !change.Changed {
			return nil
		}
		if !isSet && len(inherited) > 0 {
			change.add(finding.Note, finding.ListCopied, e.systemFile(), "Your list replaces the one in "+e.systemFile()+", so it began as a copy of that.")
		}
		d.setList(disableKey, after, inherited)
		return writeDocument(change, d)
	})
}

// explainOverrides reads the configuration again, and adds a finding for each other setting that overrides the edit.
func (e *Editor) explainOverrides(change *Change, targets []registry.Entry, wantDisabled bool) {
	now := survey.Read("")
	for _, entry := range now.Drivers {
		if !slices.ContainsFunc(targets, func(t registry.Entry) bool { return t.Origin == entry.Origin && t.Library == entry.Library }) {
			continue
		}
		if !wantDisabled {
			explainExclusion(change, entry)
		} else if origin := now.Settings.Sources[disableKey].Origin; entry.Skip == nil {
			change.add(finding.Warning, finding.Overridden, origin, survey.Name(entry)+" still loads, because "+origin+" replaces that list.")
		}
	}
	e.explainSections(change, targets, wantDisabled)
	change.OK = finding.Healthy(change.Findings)
}

// explainExclusion warns if the settings keep a driver from loading.
func explainExclusion(change *Change, entry registry.Entry) {
	if entry.Skip != nil && (entry.Skip.Reason == skip.Disabled || entry.Skip.Reason == skip.NotSelected) {
		change.add(finding.Warning, finding.Overridden, survey.Name(entry), survey.Name(entry)+" still does not load. It is "+entry.Skip.Error()+".")
	}
}

func (e *Editor) explainSections(change *Change, targets []registry.Entry, wantDisabled bool) {
	edited, err := readDocument(change.File)
	if err != nil {
		return
	}
	eachSectionList(edited, change.File, func(origin string, line settings.Line) {
		disabled := map[registry.Entry]bool{}
		for _, item := range settings.SplitList(line.Value) {
			for _, entry := range e.matchedBy(item) {
				disabled[entry] = true
			}
		}
		if slices.ContainsFunc(targets, func(entry registry.Entry) bool { return disabled[entry] != wantDisabled }) {
			change.add(finding.Note, finding.SectionOverrides, origin, "This does not hold for ["+string(line.Section)+"], which has its own list at "+origin+".")
		}
	})
	system, err := readDocument(e.systemFile())
	if _, isSet := edited.list(disableKey); err == nil && isSet && !e.System && change.Changed {
		eachSectionList(system, e.systemFile(), func(origin string, line settings.Line) {
			change.add(finding.Note, finding.SectionReplaced, origin, "Your list also replaces the one for ["+string(line.Section)+"] at "+origin+".")
		})
	}
}

// eachSectionList visits each line that gives particular programs their own list.
func eachSectionList(d *document, path string, visit func(origin string, line settings.Line)) {
	for i, line := range d.lines {
		if line.Kind == settings.SettingLine && line.Key == disableKey && line.Section != "" {
			visit(path+":"+strconv.Itoa(i+1), line.Line)
		}
	}
}
