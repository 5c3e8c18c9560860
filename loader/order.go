package loader

import (
	"slices"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/registry/settings"
)

// rank orders platforms, the greatest first.
type rank [3]int

var (
	rankGPU   = rank{2}
	rankOther = rank{1}
	rankNone  = rank{}
)

// sortPlatforms sorts the platforms, except the pinned ones at either end. Ties keep their search order.
func (l *Loader) sortPlatforms(platforms []Platform) {
	for len(platforms) > 0 && platforms[0].Entry.Pinned {
		platforms = platforms[1:]
	}
	for len(platforms) > 0 && platforms[len(platforms)-1].Entry.Pinned {
		platforms = platforms[:len(platforms)-1]
	}
	rankOf := l.rankByKind
	switch mode := l.Settings.PlatformSort; mode {
	case "":
	case "none":
		return
	case "devices":
		rankOf = l.rankByCounts
	default:
		l.Log.Print(diag.Drivers, "OCL_ICD_PLATFORM_SORT: ignored: ", mode, " is neither devices nor none")
	}
	if len(platforms) < 2 {
		return
	}
	ranks := make(map[uintptr][]int, len(platforms))
	for _, platform := range platforms {
		found := rankOf(platform)
		ranks[platform.ID] = found[:]
	}
	slices.SortStableFunc(platforms, func(a, b Platform) int { return slices.Compare(ranks[b.ID], ranks[a.ID]) })
}

func (l *Loader) rankByKind(platform Platform) (found rank) {
	if platform.IsKnownCPURuntime() || platform.Name == "rusticl" && onlySoftware(l.Settings.RusticlEnable) {
		return rankOther
	}
	l.askForDevices(platform, func() {
		switch {
		case len(platform.Devices(cl.DeviceTypeGPU)) > 0:
			found = rankGPU
		case len(platform.Devices(cl.DeviceTypeAll)) > 0:
			found = rankOther
		default:
			found = rankNone
		}
	})
	return found
}

// onlySoftware reports whether RUSTICL_ENABLE names only CPU drivers. Asking rusticl for such
// a device takes 200 ms, and starts threads that a forked child would wait for in vain.
func onlySoftware(enabled string) bool {
	drivers := settings.SplitList(enabled)
	return len(drivers) > 0 && !slices.ContainsFunc(drivers, func(driver string) bool {
		name, _, _ := strings.Cut(driver, ":")
		return name != "llvmpipe" && name != "lp" && name != "swrast"
	})
}

// rankByCounts is ocl-icd's order: most GPUs, then most CPUs, then most devices.
func (l *Loader) rankByCounts(platform Platform) (counts rank) {
	l.askForDevices(platform, func() {
		for i, kind := range [...]uint64{cl.DeviceTypeGPU, cl.DeviceTypeCPU, cl.DeviceTypeAll} {
			counts[i] = len(platform.Devices(kind))
		}
	})
	return counts
}
