package settings

import (
	"encoding/binary"
	"io/fs"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/textfile/textfiletest"
)

func loadUserFile(t *testing.T, content string) Settings {
	return Load(environment(t, "app", "", content, nil))
}

// Each file is what the first release's `clmux disable --force '*on12*'` made of one in that encoding.
func TestFilesThatTheFirstReleaseWroteAreReadInFull(t *testing.T) {
	paths, err := fs.Glob(testdata, "testdata/edited-1/*.conf")
	require.NoError(t, err)
	require.Len(t, paths, 11)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := testdata.ReadFile(path)
			require.NoError(t, err)
			s := loadUserFile(t, string(content))
			assert.Empty(t, s.Problems)
			assert.Equal(t, []Pattern{"mesa", "*on12*"}, s.Disable)
			assert.Equal(t, "clmux.conf:2", filepath.Base(s.Sources["disable"].Origin))
			assert.Equal(t, "/var/log/open cl.log", s.Log)
			assert.Equal(t, []Pattern{"pocl"}, s.Select)
		})
	}
}

func TestValuesNeedNotBeASCII(t *testing.T) {
	for form, saved := range textfiletest.UnicodeForms("[größe]\nlog = “café 上.log”\ndisable = дом\n") {
		s := Load(environment(t, "Größe", "", string(saved), nil))
		assert.Empty(t, s.Problems, form)
		assert.Equal(t, "café 上.log", s.Log, form)
		assert.Equal(t, []Pattern{"дом"}, s.Disable, form)
	}
}

func TestALogPathNeedNotBeUTF8ExceptOnWindows(t *testing.T) {
	s := loadUserFile(t, "log = caf\xe9.log\n")
	if runtime.GOOS == "windows" {
		require.Len(t, s.Problems, 1)
		assert.Equal(t, `"caf\xe9.log" is not UTF-8 text; save the file as UTF-8`, s.Problems[0].Reason)
		assert.Empty(t, s.Log)
		return
	}
	assert.Empty(t, s.Problems)
	assert.Equal(t, "caf\xe9.log", s.Log)
}

func TestAValueThatIsNotTextIsNamed(t *testing.T) {
	unmarked := func(text string) string { return string(textfiletest.UTF16(binary.LittleEndian, text)) }
	for content, named := range map[string]string{
		"devices = name:Radeon\x99": `"name:Radeon\x99"`,
		"probe = \x931\x94":         `"\x931\x94"`,
		"probe\xa0= 1":              `"probe\xa0"`,
		"select = caf\xe9":          `"caf\xe9"`,
		"[caf\xe9]\nprobe = 1":      `"caf\xe9"`,
		unmarked("log = café.log"):  `"caf\xe9.log"`,
		unmarked("log = д.log"):     `"4\x04.log"`,
	} {
		s := loadUserFile(t, content)
		require.Len(t, s.Problems, 1, named)
		assert.Equal(t, "clmux.conf:1", filepath.Base(s.Problems[0].Origin))
		assert.Contains(t, s.Problems[0].Reason, named+" is not UTF-8 text; save the file as UTF-8")
		assert.Empty(t, s.Sources, named)
	}
}

func TestANameThatIsNotTextDoesNotAffectTheOthers(t *testing.T) {
	s := loadUserFile(t, "disable = caf\xe9, 'my cl', mesa\nselect = pocl,caf\xe9")
	assert.Equal(t, []Pattern{"my cl", "mesa"}, s.Disable)
	assert.Equal(t, []Pattern{"pocl"}, s.Select)
	require.Len(t, s.Problems, 2)
	assert.Equal(t, `"caf\xe9" is not UTF-8 text; save the file as UTF-8`, s.Problems[0].Reason)
}

func TestACommentNeedNotBeText(t *testing.T) {
	s := loadUserFile(t, "# caf\xe9\n[app] # caf\xe9\nprobe = 1 # caf\xe9\n")
	assert.Empty(t, s.Problems)
	assert.True(t, s.Probe)
}
