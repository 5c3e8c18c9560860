package profile

import (
	"bytes"

	"clmux/cmd/clmux/internal/traces/tracereader"
)

// MaxLiveObjects and ReleasedPerGeneration are the limits on tracking objects.
const MaxLiveObjects, ReleasedPerGeneration = maxLiveObjects, releasedPerGeneration

// MaxListed and MaxSizes are the limits on a list's rows, and on a kernel's.
const MaxListed, MaxSizes = maxListed, maxSizes

// FromBytes is Read for one trace in memory.
func FromBytes(content []byte, listeners ...Listener) (*Report, error) {
	file, err := tracereader.Open(bytes.NewReader(content), func() int64 { return int64(len(content)) })
	if err != nil {
		return nil, err
	}
	report := newReport()
	defer report.callers.close()
	report.add("trace", file, listeners, nil)
	report.finish()
	return report, nil
}
