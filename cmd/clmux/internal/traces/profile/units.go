package profile

import (
	"fmt"
	"strconv"
	"time"
)

// Duration formats a duration with about three significant digits and a unit.
func Duration(d time.Duration) string {
	return scaled(float64(d), 1000, "ns", "us", "ms", "s")
}

// Size formats a number of bytes with about three significant digits and a unit.
func Size(bytes uint64) string { return scaled(float64(bytes), 1024, "B", "KiB", "MiB", "GiB", "TiB") }

func scaled(value, step float64, units ...string) string {
	for len(units) > 1 && value >= step-0.5 {
		value, units = value/step, units[1:]
	}
	decimals := 0
	if value != float64(int64(value)) {
		decimals = max(0, 3-len(strconv.Itoa(int(value))))
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + " " + units[0]
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
