package registry

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/skip"
	"clmux/internal/textfile/textfiletest"
)

func nothingExists(string) bool { return false }

func TestALibraryNameSurvivesEveryEncoding(t *testing.T) {
	const name = "/opt/Büro 🙂/lib.so"
	for form, saved := range textfiletest.SavedForms("# a comment\n\n" + name + "\nsecond.so\n") {
		got, err := parseLibraryName(saved, nothingExists)
		require.NoError(t, err, form)
		assert.Equal(t, name, got, form)
	}
}

func TestALibraryNameIsTidied(t *testing.T) {
	for _, content := range []string{
		"lib.so", " \tlib.so \u00a0\n", `"lib.so"`, "'lib.so' # mine", "“lib.so”", "\x93lib.so\x94", "; a\n// b\nlib.so",
		"lib.so\x00", "lib.so\r\n\x1a", "-n lib.so\n", `lib.so\n`, "\uFEFF\uFEFFlib.so", "\"\"\nlib.so",
	} {
		got, err := parseLibraryName([]byte(content), nothingExists)
		require.NoError(t, err, content)
		assert.Equal(t, "lib.so", got, content)
	}
}

func TestAnOddPathThatExistsIsTakenAsItIs(t *testing.T) {
	for _, path := range []string{"/opt/v #2/lib.so", "/opt/caf\xe9/lib.so", "/opt/lib.so "} {
		got, err := parseLibraryName([]byte(path+"\n"), func(name string) bool { return name == path })
		require.NoError(t, err)
		assert.Equal(t, path, got)
	}
}

func FuzzParseLibraryName(f *testing.F) {
	for _, saved := range textfiletest.SavedForms("# comment\n\"/opt/lib.so\" # note\n") {
		f.Add(saved)
	}
	f.Add([]byte("\x7fELF\x02\x01"))
	f.Fuzz(func(t *testing.T, content []byte) {
		name, err := parseLibraryName(content, nothingExists)
		if err != nil {
			assert.Contains(t, []skip.Reason{skip.Empty, skip.Malformed}, skip.From(err, "").Reason)
			return
		}
		assert.NotEmpty(t, name)
		assert.False(t, strings.ContainsFunc(name, unicode.IsControl))
	})
}
