package timeline

import (
	"strconv"
	"strings"
	"time"

	"clmux/cmd/clmux/internal/shared/ui"
)

// appendName starts a JSON field, with a comma before it.
func appendName(fields []byte, name string) []byte {
	return append(append(append(fields, `,"`...), name...), `":`...)
}

func appendNumber(fields []byte, name string, number uint64) []byte {
	return strconv.AppendUint(appendName(fields, name), number, 10)
}

// appendTime appends a time in microseconds, without rounding.
func appendTime(fields []byte, name string, t time.Duration) []byte {
	t = max(t, 0)
	return append(appendNumber(fields, name, uint64(t/1000)), '.', '0'+byte(t/100%10), '0'+byte(t/10%10), '0'+byte(t%10))
}

func appendText(fields []byte, name, text string) []byte {
	fields = appendName(fields, name)
	// The JSON encoder is slow, and little text needs it.
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return ui.AppendJSONString(fields, text)
	}
	return append(append(append(fields, '"'), text...), '"')
}
