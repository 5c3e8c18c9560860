package cl

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVersionAfter(t *testing.T) {
	for text, want := range map[string]Version{
		"OpenCL 1.2 Mesa 22.3": Version12, "OpenCL 3.1": Version31, " OpenCL 2.0beta": Version20,
		"": 0, "OpenCL": 0, "OpenCL 3": 0, "OpenCL 3.": 0, "OpenCL x.1": 0, "3.0": 0, "OpenCL 99999999999.0": 0,
	} {
		got, ok := VersionAfter(text, "OpenCL ")
		assert.Equal(t, want, got, text)
		assert.Equal(t, want != 0, ok, text)
	}
	assert.Equal(t, "2.1", Version21.String())
}
