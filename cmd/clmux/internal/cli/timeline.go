package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"clmux/cmd/clmux/internal/shared/launch"
	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/cmd/clmux/internal/traces/timeline"
)

// createTimeline begins the timeline of the traces. finish ends it, given the outcome of reading them, and returns the outcome of both.
func createTimeline(path string, traces []string) (writer *timeline.Writer, finish func(error) error, err error) {
	file, err := timeline.Create(path, traces)
	if err != nil {
		return nil, nil, err
	}
	stopCatching := func() {}
	if file.IsTemporary() {
		stopCatching = beforeEndingBySignal(file.Discard)
	}
	writer = timeline.New(file, profile.Earliest(traces))
	return writer, func(err error) error {
		defer stopCatching()
		if err = errors.Join(err, writer.Close()); err != nil || !writer.HasContent() {
			file.Discard()
			return err
		}
		return file.Commit()
	}, nil
}

// beforeEndingBySignal makes the signals that usually end this process call cleanUp first, until stop is called.
// If one has come, stop does not return.
func beforeEndingBySignal(cleanUp func()) (stop func()) {
	received, stopped := make(chan os.Signal, 1), make(chan struct{})
	for _, each := range launch.NotIgnored(os.Interrupt, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE, syscall.SIGTERM) {
		signal.Notify(received, each)
	}
	go func() {
		for each := range received {
			cleanUp()
			os.Exit(launch.Ending{Status: 128 + int(each.(syscall.Signal)), Cause: each.String()}.Reraise())
		}
		close(stopped)
	}()
	return func() {
		signal.Stop(received)
		close(received)
		<-stopped
	}
}
