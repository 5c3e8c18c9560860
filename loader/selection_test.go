//go:build linux

package loader_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/skip"
	"clmux/registry"
)

func TestChoose(t *testing.T) {
	registered := []registry.Entry{
		{Origin: "amd", File: "amd.icd", Library: "libamdocl64.so"},
		{Origin: "pocl", File: "pocl.icd", Library: "libpocl.so.2"},
		{Origin: "again", File: "again.icd", Library: "libamdocl64.so"},
		{Origin: "variable", Skip: skip.Because(skip.Ignored, "")},
		{Origin: "blank", File: "blank.icd", Skip: skip.Because(skip.Empty, "")},
	}
	before := slices.Clone(registered)
	for _, c := range []struct {
		name, disable, choose string
		want                  []string
	}{
		{"no setting", "", "", []string{"amd", "pocl", "again", "variable ignored", "blank empty"}},
		{"disabling takes every entry of a library", "amd", "", []string{"amd disabled", "pocl", "again disabled", "variable ignored", "blank empty"}},
		{"entries with no library are not one driver", "blank", "", []string{"amd", "pocl", "again", "variable ignored", "blank disabled"}},
		{"selecting leaves out the rest", "", "pocl", []string{"pocl pinned", "amd not selected", "again not selected", "variable ignored", "blank not selected"}},
		{"selecting orders, and takes each once", "", "pocl,again,a*", []string{"pocl pinned", "amd pinned", "again pinned", "variable ignored", "blank not selected"}},
		{"a star leaves the rest unpinned", "", "pocl,*", []string{"pocl pinned", "amd", "again", "variable ignored", "blank empty"}},
		{"a star takes only what nothing else selects", "", "blank,*,amd", []string{"blank empty pinned", "pocl", "variable ignored", "amd pinned", "again pinned"}},
		{"disabling outranks selecting", "pocl", "pocl", []string{"pocl disabled pinned", "amd not selected", "again not selected", "variable ignored", "blank not selected"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			l, _ := newLoader(t, variables{"CLMUX_DISABLE": c.disable, "CLMUX_SELECT": c.choose})
			var got []string
			for _, entry := range l.Choose(registered) {
				line := entry.Origin
				if entry.Skip != nil {
					line += " " + string(entry.Skip.Reason)
				}
				if entry.Pinned {
					line += " pinned"
				}
				got = append(got, line)
			}
			assert.Equal(t, c.want, got)
			assert.Equal(t, before, registered, "the caller's entries")
		})
	}
}

func TestChooseNamesTheSettingBehindEachDecision(t *testing.T) {
	l, log := newLoader(t, variables{"CLMUX_DISABLE": "a*", "CLMUX_SELECT": "amd,nvidia"})
	entries := l.Choose([]registry.Entry{{File: "amd.icd", Library: "one.so"}, {File: "pocl.icd", Library: "two.so"}})
	assert.Equal(t, "a* in CLMUX_DISABLE", entries[0].Skip.Detail)
	assert.Equal(t, "by CLMUX_SELECT", entries[1].Skip.Detail)
	assert.Equal(t, "clmux: setting CLMUX_SELECT: no registered driver matches nvidia\n", log())
}
