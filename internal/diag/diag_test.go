package diag

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

func logged(t *testing.T, topics Topics, use func(*Log)) string {
	path := filepath.Join(t.TempDir(), "log")
	use(Open(topics, path))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestOnlyWantedTopicsAreWritten(t *testing.T) {
	assert.Equal(t, "clmux: took 1.05 ms\\x0d\n", logged(t, Errors, func(log *Log) {
		log.Print(Drivers, "unwanted")
		log.Print(Drivers|Errors, "took ", Milliseconds(1050*time.Microsecond), "\r")
	}))
	assert.False(t, Open(0, "").Wants(Drivers|Errors|Calls))
}

func TestALineOfAnyLengthIsWholeAndAllocatesNothing(t *testing.T) {
	for length := len(Buffer{}) - 30; length < len(Buffer{})+5; length++ {
		text := strings.Repeat("a", length) + strings.Repeat("\U000e0001ü", 500)
		line := "clmux: " + Escape(text) + "\n"
		assert.Equal(t, line+line, logged(t, Errors, func(log *Log) {
			assert.Zero(t, testing.AllocsPerRun(1, func() { log.Print(Errors, text) }))
		}))
	}
}
