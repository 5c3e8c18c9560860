package cli

import (
	"errors"
	"os"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/cmd/clmux/internal/traces/timeline"
)

// createTimeline begins the timeline of the traces. finish ends it, given the outcome of reading them, and returns the outcome of both.
func createTimeline(path string, traces []string) (writer *timeline.Writer, finish func(error) error, err error) {
	// os.Create would open a FIFO for reading too, so writes would block forever, and not fail, once its reader has gone.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, nil, err
	}
	writer = timeline.New(file, profile.Earliest(traces))
	return writer, func(err error) error { return errors.Join(err, writer.Close(), file.Close()) }, nil
}
