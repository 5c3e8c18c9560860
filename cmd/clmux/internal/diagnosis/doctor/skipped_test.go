package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/internal/skip"
	"clmux/registry"
)

// The other findings are provoked in tests/tool. No device under Wine awaits a reboot.
func TestADriverThatAwaitsARebootIsNotToBeRemoved(t *testing.T) {
	pending := registry.Entry{Origin: `PCI\1`, Skip: skip.Because(skip.AwaitsReboot, `restart Windows to finish installing PCI\1`)}
	e := &examination{machine: &survey.Machine{Drivers: []registry.Entry{pending}}}
	driver := &Entry{Source: survey.SourceOf(pending), registration: pending}
	e.skip(driver, pending.Skip, "")
	assert.Equal(t, []*diagnosis{{Finding: finding.Finding{
		Severity: finding.Error, Code: finding.AwaitsReboot, Subject: `PCI\1`,
		Message: `Awaits a reboot: restart Windows to finish installing PCI\1.`, Fix: "Restart Windows.",
	}}}, driver.findings)
}
