package diag

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"Büro 100%s":    "Büro 100%s",
		"a\nb\x1b[2J\t": `a\nb\x1b[2J\x09`,
		"\xff\u009b":    `\xff\u009b`,
		"\u202eabc":     `\u202eabc`,
		"\U000e0001":    `\U000e0001`,
	} {
		assert.Equal(t, want, Escape(text))
	}
}

func TestOnlyWantedTopicsAreWritten(t *testing.T) {
	var written string
	log := New(Errors, func(line []byte) error { written += string(line); return nil })
	log.Print(Drivers, "unwanted")
	log.Print(Drivers|Errors, "took ", Milliseconds(1050*time.Microsecond), "\r")
	assert.Equal(t, "clmux: took 1.05 ms\\x0d\n", written)
	assert.False(t, Open(0, "").Wants(Drivers|Errors|Calls))
}
