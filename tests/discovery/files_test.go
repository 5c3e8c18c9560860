package discovery_test

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/textfile/textfiletest"
	"clmux/tests/harness"
)

func inUTF16(order binary.ByteOrder, text string) string {
	return string(textfiletest.UTF16(order, text))
}
func inUTF32(order binary.ByteOrder, text string) string {
	return string(textfiletest.UTF32(order, text))
}

// savedForms returns the ways in which a file may come to name a library.
func savedForms(library string) map[string]string {
	const bom = "\uFEFF"
	return map[string]string{
		"no line end":       library,
		"CRLF":              library + "\r\n",
		"CR":                "# vendor\r" + library + "\r",
		"BOM":               bom + library + "\n",
		"BOM and comment":   bom + "# vendor\r\n" + library + "\r\n",
		"spaces":            " \t" + library + " \t\n",
		"double quotes":     `"` + library + "\" \r\n",
		"single quotes":     "'" + library + "'\n",
		"blank lines":       "\n  \n" + library + "\n\n\n",
		"comments":          "# one\n  # two\n" + library + "\n# three\n",
		"trailing comment":  library + " # vendor\n",
		"Latin-1 comment":   "# caf\xe9\n" + library + "\n",
		"trailing NUL":      library + "\x00",
		"UTF-16LE":          inUTF16(binary.LittleEndian, bom+library+"\r\n"),
		"UTF-16BE":          inUTF16(binary.BigEndian, bom+library+"\r\n"),
		"UTF-16LE, no BOM":  inUTF16(binary.LittleEndian, library+"\r\n"),
		"UTF-16BE, no BOM":  inUTF16(binary.BigEndian, library+"\n"),
		"UTF-32LE":          inUTF32(binary.LittleEndian, bom+library+"\n"),
		"UTF-32BE":          inUTF32(binary.BigEndian, bom+library+"\n"),
		"the greatest size": library + strings.Repeat("\n", 64<<10-len(library)),
	}
}

func TestAFileWorksHoweverItWasSaved(t *testing.T) {
	for form := range savedForms("") {
		t.Run(form, func(t *testing.T) {
			s := harness.New(t)
			file := "é#1 ドライバ"
			if strings.HasSuffix(form, "no BOM") {
				file = "ASCII#1 only"
			}
			s.Write(harness.SystemVendors+"/a.icd", savedForms(s.Driver(driver{Name: "a", File: file}).Path)[form])
			s.Write(harness.SystemLayers+"/b.lay", savedForms(s.Layer(harness.Layer{Name: "b"}).Path)[form])
			result := explain(s)
			assert.Equal(t, []string{"a"}, result.Lines("platform "), result.Stderr)
			assert.Contains(t, result.Lines("layer b "), "clGetPlatformIDs", result.Stderr)
		})
	}
}

func TestAPathNeedNotBeUTF8(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", File: "caf\xe9"})
	assert.Equal(t, []string{"a"}, s.Platforms())
}

func TestAWideFileWithoutAMarkIsRefusedBeyondASCII(t *testing.T) {
	s := harness.New(t)
	s.Write(harness.SystemVendors+"/a.icd", inUTF16(binary.LittleEndian, s.Driver(driver{Name: "a", File: "café"}).Path))
	assert.Contains(t, explain(s).Stderr, "line 1 is not UTF-8 text; save the file as UTF-8")
}

func TestAFileMayBeALink(t *testing.T) {
	s := harness.New(t)
	require.NoError(t, os.Symlink(registerAt(s, "elsewhere/target", "a"), s.Mkdir(harness.SystemVendors)+"/a.icd"))
	assert.Equal(t, []string{"a"}, s.Platforms())
}
