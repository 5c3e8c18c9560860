package cli

import (
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/trial"
	"clmux/loader"
	"clmux/registry"
	"clmux/registry/settings"
)

// newProbe returns the command that the library runs for CLMUX_PROBE. Standard
// error is the host program's, so even failures go to standard output.
func newProbe() *cobra.Command {
	timeout := timeLimit(settings.DefaultProbeTimeout)
	command := &cobra.Command{Use: "probe LIBRARY...", Short: "Report the drivers that crash, exit or hang", Hidden: true}
	command.Flags().Var(&timeout, "timeout", "time allowed for each driver")
	arch := command.Flags().String("arch", runtime.GOARCH, "the architecture of the library that asks")
	command.Run = func(_ *cobra.Command, libraries []string) {
		if *arch != runtime.GOARCH {
			fmt.Printf("this clmux tool is for %s and cannot try %s drivers; they load untried\n", runtime.GOARCH, *arch)
			return
		}
		requests := make([]trial.Request, len(libraries))
		for i, library := range libraries {
			requests[i] = trial.Request{Drivers: []registry.Entry{{Library: library}}, Limit: time.Duration(timeout), Overall: true}
		}
		ctx, stop := interruptible()
		defer stop()
		outcomes, err := trial.RunAll(ctx, requests, trial.AllAtOnce, func() {})
		for i, outcome := range outcomes {
			if outcome.Death != nil {
				fmt.Print(loader.ProbeLine(i, outcome.Death.Fault()))
			}
		}
		if err != nil {
			fmt.Println(err)
		}
	}
	return command
}
