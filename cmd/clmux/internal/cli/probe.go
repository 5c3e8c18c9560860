package cli

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/diagnosis/limits"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
	"clmux/registry/settings"
)

// newProbe returns the command that the library runs for CLMUX_PROBE. The library
// reads standard output, so even failures go there.
func newProbe() *cobra.Command {
	timeout := timeLimit(settings.DefaultProbeTimeout)
	command := &cobra.Command{Use: "probe LIBRARY...", Short: "Report the drivers that crash, exit or hang", Hidden: true}
	command.Flags().Var(&timeout, "timeout", "time allowed for each driver")
	arch := command.Flags().String("arch", runtime.GOARCH, "the architecture of the calling library")
	origins := command.Flags().StringArray("origin", nil, "INDEX=FILE: a library's .icd file, whose folder is also searched")
	command.Run = func(_ *cobra.Command, libraries []string) {
		if *arch != runtime.GOARCH {
			fmt.Printf("this clmux tool is for %s and cannot try %s drivers; they load untried\n", runtime.GOARCH, *arch)
			return
		}
		requests := make([]trial.Request, len(libraries))
		for i, library := range libraries {
			entry := registry.Entry{Library: library}
			for _, origin := range *origins {
				if file, matches := strings.CutPrefix(origin, strconv.Itoa(i)+"="); matches {
					entry.Origin, entry.File = file, filepath.Base(file)
				}
			}
			requests[i] = trial.Request{Drivers: []registry.Entry{entry}, Lazy: true, Limit: time.Duration(timeout), Overall: true}
		}
		ctx, stop := interruptible()
		defer stop()
		outcomes, err := trial.RunAll(ctx, requests, trial.AllAtOnce, func() {})
		for i, outcome := range outcomes {
			if verdict := probeVerdict(outcome); verdict != nil {
				fmt.Print(loader.ProbeLine(i, verdict))
			}
		}
		if err != nil {
			fmt.Println(err)
		}
	}
	return command
}

// statusUndefinedCall is the status with which glibc's dynamic linker ends a process that calls an undefined function.
const statusUndefinedCall = 127

// probeVerdict returns the result of a trial that must be reported to the library, or nil if the driver loaded
// normally.
func probeVerdict(outcome trial.Outcome) *skip.Error {
	// If the child process hit a resource limit, its failure says nothing about the driver.
	if outcome.Death != nil && !limits.Exhausted(outcome.Death.Output) {
		fault := outcome.Death.Fault()
		if outcome.BoundLazily && outcome.Death.Code == statusUndefinedCall {
			return skip.Because(skip.UndefinedSymbol, "bound lazily, it exits with "+fault.Detail)
		}
		return fault
	}
	if outcome.Result != nil && outcome.Result.Drivers[0].Undefined != "" {
		return skip.Because(loader.PassedLazily, outcome.Result.Drivers[0].Undefined+" is undefined")
	}
	return nil
}
