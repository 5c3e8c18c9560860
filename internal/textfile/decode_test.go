package textfile

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/textfile/textfiletest"
)

func TestLinesAreTheSameInEveryEncoding(t *testing.T) {
	for form, saved := range textfiletest.ASCIIForms("\none\n\ntwo") {
		assert.Equal(t, []string{"", "one", "", "two"}, Lines(saved), form)
	}
	// One byte of 上 is a line feed's, and one of 一 is NUL.
	for form, saved := range textfiletest.UnicodeForms("一 Büro\n上\n") {
		assert.Equal(t, []string{"一 Büro", "上", ""}, Lines(saved), form)
	}
}

func TestUTF16KeepsSurrogatePairs(t *testing.T) {
	assert.Equal(t, "a🙂", Decode(textfiletest.UTF16(binary.BigEndian, "\uFEFFa🙂")))
}

func TestBytesThatAreNotUTF8AreLeftAlone(t *testing.T) {
	assert.Equal(t, "\x93caf\xe9\x94", Decode([]byte("\x93caf\xe9\x94")))
	assert.Equal(t, "caf\xe9", Decode([]byte("\uFEFFcaf\xe9")))
}

func TestAnEmptyFileHasOneEmptyLine(t *testing.T) {
	for form, saved := range textfiletest.ASCIIForms("") {
		assert.Equal(t, []string{""}, Lines(saved), form)
	}
}
