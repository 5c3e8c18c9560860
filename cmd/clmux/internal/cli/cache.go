package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"

	"github.com/spf13/cobra"

	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/loader/cachestore"
	"clmux/registry"
)

func newCache() *cobra.Command {
	command := withReport(&cobra.Command{
		Use:   "cache",
		Short: "Show or clear the cache of built programs",
		Long: `Show whether the cache of built programs is on, where it is, how much it holds
and its limit. With the cache on, a program that was built from source is built
from the driver's binary the next time.`,
		Example:           "  clmux cache\n  clmux cache clear",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(context.Context, *ui.Progress, []string) (report, error) {
		result, store, err := findCache()
		if err != nil {
			return nil, err
		}
		result.Entries, result.Size, err = store.Usage()
		return result, cacheFailure("use", result.Folder, err)
	})
	command.AddCommand(withReport(&cobra.Command{
		Use:   "clear",
		Short: "Empty the cache of built programs",
		Long: `Remove every entry from the cache of built programs. Other files in its folder
stay, as do the drivers' own caches. Programs may be running meanwhile.`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(context.Context, *ui.Progress, []string) (report, error) {
		cache, store, err := findCache()
		if err != nil {
			return nil, err
		}
		entries, size, err := store.Clear()
		return clearedCache{true, cache.Folder, entries, size}, cacheFailure("clear", cache.Folder, err)
	}))
	return command
}

// findCache returns what the settings say of the cache.
func findCache() (cacheReport, *cachestore.Store, error) {
	process := trial.Process("")
	chosen := registry.LoadSettings(process)
	result := cacheReport{
		OK: len(chosen.Problems) == 0, Enabled: chosen.Cache, Folder: cachestore.FolderOf(process), Limit: chosen.CacheLimit,
		origin: chosen.Sources["cache"].Origin,
	}
	for _, problem := range chosen.Problems {
		result.BadSettings = append(result.BadSettings, survey.BadSetting(problem))
	}
	switch {
	case process.Privileged:
		return result, nil, asFailure(errors.New("a privileged process has no cache; run this without those rights"))
	case result.Folder == "":
		return result, nil, asFailure(errors.New("there is no cache, since " + noCacheFolder()))
	}
	return result, cachestore.New(result.Folder, result.Limit), nil
}

func noCacheFolder() string {
	if runtime.GOOS == "windows" {
		return "LOCALAPPDATA is not an absolute path"
	}
	return "neither XDG_CACHE_HOME nor HOME is an absolute path"
}

func cacheFailure(verb, folder string, err error) error {
	if err == nil {
		return nil
	}
	return asFailure(fmt.Errorf("cannot %s the cache in %s: %w", verb, folder, err))
}

// cacheReport is the report of clmux cache.
type cacheReport struct {
	OK          bool                       `json:"ok"`
	Enabled     bool                       `json:"enabled"`
	Folder      string                     `json:"folder"`
	Entries     int                        `json:"entries"`
	Size        int64                      `json:"size_bytes"`
	Limit       int64                      `json:"limit_bytes"`
	BadSettings ui.List[survey.BadSetting] `json:"bad_settings"`

	// origin is where the cache is turned on or off, if anywhere.
	origin string
}

func (r cacheReport) Healthy() bool { return r.OK }

func (r cacheReport) Print(out *ui.Printer) {
	state := "off; to turn it on, run: " + ui.Clmux("set", "cache", "on")
	if r.Enabled {
		state = "on, from " + r.origin
	} else if r.origin != "" {
		state = "off, from " + r.origin
	}
	out.Table(0, [][]ui.Span{
		{ui.Bold.Of("Cache"), ui.Plain.Of(state)},
		{ui.Bold.Of("Folder"), ui.Plain.Of(r.Folder)},
		{ui.Bold.Of("Entries"), ui.Plain.Of(strconv.Itoa(r.Entries))},
		{ui.Bold.Of("Size"), ui.Plain.Of(profile.Size(uint64(r.Size)))},
		{ui.Bold.Of("Limit"), ui.Plain.Of(profile.Size(uint64(r.Limit)))},
	})
	for _, bad := range r.BadSettings {
		out.Say(ui.Yellow, "Ignored "+bad.Origin+": "+bad.Reason)
	}
}

// clearedCache is the report of clmux cache clear.
type clearedCache struct {
	OK      bool   `json:"ok"`
	Folder  string `json:"folder"`
	Entries int    `json:"removed_entries"`
	Size    int64  `json:"removed_bytes"`
}

func (r clearedCache) Healthy() bool { return r.OK }

func (r clearedCache) Print(out *ui.Printer) {
	out.Say(ui.Plain, "Removed "+ui.Count(r.Entries, "file")+" ("+profile.Size(uint64(r.Size))+") from "+r.Folder+".")
}
