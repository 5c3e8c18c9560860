package registry

import (
	"encoding/binary"
	"runtime"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/skip"
	"clmux/internal/textfile/textfiletest"
)

func TestALibraryNameSurvivesEveryEncoding(t *testing.T) {
	for name, forms := range map[string]func(string) map[string][]byte{
		"/opt/cl/lib.so": textfiletest.ASCIIForms, "/opt/Büro ドライバ/lib.so": textfiletest.UnicodeForms,
	} {
		for form, saved := range forms("# café\n\n" + name + "\nsecond.so\n") {
			got, err := parseLibraryName(saved)
			require.NoError(t, err, form)
			assert.Equal(t, name, got, form)
		}
	}
}

func TestSpacesQuotesAndCommentsAreNotPartOfALibraryName(t *testing.T) {
	for _, content := range []string{
		"lib.so", " \tlib.so \u00a0\n", `"lib.so"`, "'lib.so' # mine", "“lib.so”", "; a\n// b\nlib.so", "# caf\xe9\nlib.so # caf\xe9",
		"lib.so\x00", "lib.so\r\n\x1a", "\uFEFF\uFEFFlib.so", "\"\"\nlib.so",
	} {
		got, err := parseLibraryName([]byte(content))
		require.NoError(t, err, content)
		assert.Equal(t, "lib.so", got, content)
	}
}

func TestALibraryNameIsNotRepaired(t *testing.T) {
	for content, want := range map[string]string{
		"-e lib.so": "-e lib.so", `C:\n`: `C:\n`, `"/opt/v #2/lib.so"`: "/opt/v #2/lib.so", "/opt/v #2/lib.so": "/opt/v",
	} {
		got, err := parseLibraryName([]byte(content))
		require.NoError(t, err, content)
		assert.Equal(t, want, got)
	}
}

func TestALibraryPathNeedNotBeUTF8ExceptOnWindows(t *testing.T) {
	got, err := parseLibraryName([]byte("/opt/caf\xe9/lib.so\r\n"))
	if runtime.GOOS == "windows" {
		require.ErrorContains(t, err, "line 1 is not UTF-8 text")
		return
	}
	require.NoError(t, err)
	assert.Equal(t, "/opt/caf\xe9/lib.so", got)
}

func TestAWidePathThatCannotBeReadIsRefused(t *testing.T) {
	for _, content := range [][]byte{
		textfiletest.UTF16(binary.LittleEndian, "#\n/opt/café/lib.so"),
		textfiletest.UTF16(binary.BigEndian, "#\n/opt/дом/lib.so"),
		textfiletest.UTF32(binary.LittleEndian, "\uFEFF#\n/opt/🙂/lib.so"),
	} {
		_, err := parseLibraryName(content)
		require.Error(t, err)
		assert.Regexp(t, "line 2 is not .*UTF-8", err.Error())
	}
}

func FuzzParseLibraryName(f *testing.F) {
	for _, saved := range textfiletest.ASCIIForms("# comment\n\"/opt/lib.so\" # note\n") {
		f.Add(saved)
	}
	f.Add([]byte("\x7fELF\x02\x01"))
	f.Fuzz(func(t *testing.T, content []byte) {
		name, err := parseLibraryName(content)
		if err != nil {
			assert.Contains(t, []skip.Reason{skip.Empty, skip.Malformed}, skip.From(err, "").Reason)
			return
		}
		assert.NotEmpty(t, name)
		assert.False(t, strings.ContainsFunc(name, unicode.IsControl))
	})
}
