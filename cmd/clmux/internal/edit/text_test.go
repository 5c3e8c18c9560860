package edit

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/textfile"
	"clmux/registry/settings"
)

// FuzzSetList holds that the library reads the new list back, and every other line as before.
func FuzzSetList(f *testing.F) {
	for _, seed := range []string{
		"", "\x00\x00\x00\x00", "# a\r\ndisable = x # why\r\n[app]\r\ndisable = y", "[bad\n", "\xFF\xFEd\x00=\x001\x00\n\x00", "disable='a # b' # c\rprobe=1\r\r\n",
	} {
		f.Add([]byte(seed))
	}
	others := func(content []byte) (texts []string) {
		for _, line := range settings.Parse(content) {
			if line.Text != "" && (line.Kind != settings.SettingLine || line.Key != disableKey || line.Section != "") {
				texts = append(texts, string(line.Section)+"\n"+line.Text)
			}
		}
		return texts
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		want := []string{"mesa", "*on12*"}
		var edited []byte
		d, err := parseDocument(content)
		if err == nil {
			d.setList(disableKey, want, nil)
			edited, err = d.content()
		}
		if err != nil {
			isWide := slices.ContainsFunc(content, func(b byte) bool { return b == 0 || b >= 0xFE })
			assert.True(t, isWide || len(content) > textfile.MaxSize/2, "plain text is always edited: %v", err)
			return
		}
		again, err := parseDocument(edited)
		require.NoError(t, err)
		got, _ := again.list(disableKey)
		assert.Equal(t, want, got)
		assert.Equal(t, others(content), others(edited))
	})
}
