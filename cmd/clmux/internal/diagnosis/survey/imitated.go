package survey

import (
	"clmux/cmd/clmux/internal/devicefile"
	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/registry/settings"
)

// checkImitated reads the device that the setting "as" names. Trials do not pass through the layer that shows it.
func (m *Machine) checkImitated() {
	if m.Settings.As == "" {
		return
	}
	origin := m.Settings.Sources["as"].Origin
	device, err := devicefile.Read(m.Settings.As)
	if err != nil {
		m.Settings.Problems = append(m.Settings.Problems, settings.Problem{Origin: origin, Reason: devicefile.Reason(err)})
		return
	}
	m.Findings = append(m.Findings, finding.Finding{
		Severity: finding.Note, Code: finding.Imitated, Subject: origin,
		Message: origin + " makes programs see every device as " + device.Label + ". The devices here are the real ones.",
	})
}
