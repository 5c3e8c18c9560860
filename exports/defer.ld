/* Go starts from one .init_array entry. Moved aside, it waits for the first call. */
SECTIONS {
	.go_start : { HIDDEN(clmux_go_start = .); KEEP(*go.o(.init_array)) }
} INSERT BEFORE .init_array;

ASSERT(SIZEOF(.go_start) > 0, "go.o has no .init_array: this Go toolchain starts its runtime some other way");
ASSERT(DEFINED("runtime.sigtable") && DEFINED("os..inittask"), "go.o lacks a symbol that exports/runtime_linux.c needs; link through mk/link");
