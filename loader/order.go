package loader

import (
	"slices"

	"clmux/internal/cl"
	"clmux/internal/diag"
)

// rank orders platforms, the greatest first.
type rank [3]int

var (
	rankGPU   = rank{2}
	rankOther = rank{1}
	rankNone  = rank{}
)

// sortPlatforms sorts those that follow the pinned ones. Ties keep their search order.
func (l *Loader) sortPlatforms(platforms []Platform) {
	for len(platforms) > 0 && platforms[0].Entry.Pinned {
		platforms = platforms[1:]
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
	ranks := map[uintptr][]int{}
	for _, platform := range platforms {
		found := rankOf(platform)
		ranks[platform.ID] = found[:]
	}
	slices.SortStableFunc(platforms, func(a, b Platform) int { return slices.Compare(ranks[b.ID], ranks[a.ID]) })
}

func (l *Loader) rankByKind(platform Platform) rank {
	if platform.IsKnownCPURuntime() {
		return rankOther
	}
	l.announce(platform.Entry, StageDevices)
	switch {
	case len(platform.Devices(cl.DeviceTypeGPU)) > 0:
		return rankGPU
	case len(platform.Devices(cl.DeviceTypeAll)) > 0:
		return rankOther
	default:
		return rankNone
	}
}

// rankByCounts is ocl-icd's order: most GPUs, then most CPUs, then most devices.
func (l *Loader) rankByCounts(platform Platform) rank {
	l.announce(platform.Entry, StageDevices)
	return rank{
		len(platform.Devices(cl.DeviceTypeGPU)),
		len(platform.Devices(cl.DeviceTypeCPU)),
		len(platform.Devices(cl.DeviceTypeAll)),
	}
}
