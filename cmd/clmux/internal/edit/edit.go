// Package edit changes the user's or the system's configuration.
package edit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"clmux/cmd/clmux/internal/finding"
	"clmux/cmd/clmux/internal/survey"
	"clmux/cmd/clmux/internal/ui"
)

// Editor makes one change.
type Editor struct {
	Machine *survey.Machine
	// System picks the machine's configuration over the user's.
	System bool
	// Force skips the check that the change makes sense.
	Force bool
}

// Change is the report of an edit.
type Change struct {
	OK      bool   `json:"ok"`
	Changed bool   `json:"changed"`
	File    string `json:"file"`
	Summary string `json:"summary"`
	// Findings say where the edit does not have its effect.
	Findings ui.List[finding.Finding] `json:"findings"`
}

// Healthy reports whether the edit has its effect.
func (c *Change) Healthy() bool { return c.OK }

// Print writes the report for a person.
func (c *Change) Print(p *ui.Printer) {
	p.Say(ui.Plain, c.Summary)
	finding.Print(p, 0, c.Findings)
}

func (c *Change) add(severity finding.Severity, code, subject, message string) {
	c.Findings = append(c.Findings, finding.Finding{Severity: severity, Code: code, Subject: subject, Message: message})
}

func (e *Editor) folder() (string, error) {
	if e.System {
		return e.Machine.Process.SystemFolder(), nil
	}
	if folder := e.Machine.Process.UserFolder(); folder != "" {
		return folder, nil
	}
	return "", errors.New("this process has no user's configuration folder; use --system for the machine's")
}

// locked makes a folder, and keeps other edits out of it while change runs.
func (e *Editor) locked(folder string, change func() error) error {
	if e.System {
		useWorldReadableUmask()
	}
	err := os.MkdirAll(folder, 0o755)
	if err == nil {
		var unlock func()
		if unlock, err = lockFolder(folder); err == nil {
			defer unlock()
			err = change()
		}
	}
	if e.System && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; %s, or leave out --system", err, privilegeHint)
	}
	return err
}
