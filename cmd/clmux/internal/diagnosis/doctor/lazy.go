package doctor

import (
	"runtime"

	"clmux/registry/settings"
)

// lazyBindingFixes returns the fix for an undefined symbol: RTLD_LAZY loads the driver as long as it does not call the symbol.
func (e *examination) lazyBindingFixes(a attempt, symbol string) []attempt {
	pattern := e.machine.Pattern(a.entry())
	if runtime.GOOS != "linux" || pattern == "" {
		return nil
	}
	lazy := a.with("It does not call "+symbol+" while it starts. A later call would end the program.",
		"bind it lazily, until it is updated", settings.Variable("lazy")+"="+e.listWith("lazy", pattern))
	lazy.threshold = noPlatform // A driver that now dies is worse than one that did not load.
	return []attempt{lazy}
}
