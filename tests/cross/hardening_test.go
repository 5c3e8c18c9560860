//go:build linux

// Package cross_test checks the built files of every target in mk/targets.txt. Build each
// with make linux-NAME or windows-NAME first, and set CLMUX_TEST_SLOW=1 for those that make test leaves out.
package cross_test

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/targets"
)

func openELF(t *testing.T, path string) *elf.File {
	t.Helper()
	file, err := elf.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	return file
}

func symbols(t *testing.T, path string) []elf.Symbol {
	t.Helper()
	found, err := openELF(t, path).Symbols()
	require.NoError(t, err)
	return found
}

const (
	noRELRO         = "no RELRO segment"
	lazyBinding     = "lazy binding"
	writableGOT     = "a GOT outside RELRO"
	executableStack = "an executable stack"
	writableCode    = "a writable and executable segment"
	textRelocations = "text relocations"
	searchPath      = "an RPATH or RUNPATH"
	otherLibraries  = "needs more than libc"
)

func weaknesses(t *testing.T, path string) []string {
	t.Helper()
	file := openELF(t, path)
	values := func(tag elf.DynTag) []uint64 {
		found, err := file.DynValue(tag)
		require.NoError(t, err)
		return found
	}
	flagged := func(flag elf.DynFlag) bool {
		return slices.ContainsFunc(values(elf.DT_FLAGS), func(flags uint64) bool { return flags&uint64(flag) != 0 })
	}
	segment := func(is func(*elf.Prog) bool) bool { return slices.ContainsFunc(file.Progs, is) }
	unprotected := func(name string) bool {
		section := file.Section(name)
		return section != nil && !segment(func(p *elf.Prog) bool {
			return p.Type == elf.PT_GNU_RELRO && p.Vaddr <= section.Addr && section.Addr+section.Size <= p.Vaddr+p.Memsz
		})
	}
	needed, err := file.ImportedLibraries()
	require.NoError(t, err)

	var found []string
	for weakness, present := range map[string]bool{
		noRELRO:         !segment(func(p *elf.Prog) bool { return p.Type == elf.PT_GNU_RELRO }),
		lazyBinding:     !flagged(elf.DF_BIND_NOW),
		writableGOT:     unprotected(".got") || unprotected(".got.plt"),
		executableStack: !segment(func(p *elf.Prog) bool { return p.Type == elf.PT_GNU_STACK && p.Flags&elf.PF_X == 0 }),
		writableCode:    segment(func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD && p.Flags&elf.PF_W != 0 && p.Flags&elf.PF_X != 0 }),
		textRelocations: flagged(elf.DF_TEXTREL) || len(values(elf.DT_TEXTREL)) > 0,
		searchPath:      len(values(elf.DT_RPATH))+len(values(elf.DT_RUNPATH)) > 0,
		otherLibraries:  slices.ContainsFunc(needed, func(name string) bool { return !partOfLibc(name) }),
	} {
		if present {
			found = append(found, weakness)
		}
	}
	return found
}

func partOfLibc(name string) bool {
	base, _, _ := strings.Cut(name, ".so")
	return slices.Contains([]string{"libc", "libdl", "libpthread"}, base) || strings.HasPrefix(base, "ld-linux")
}

func TestTheLibraryIsHardened(t *testing.T) {
	text, err := os.ReadFile("../abi/testdata/exports.txt")
	require.NoError(t, err)
	_, exports, _ := strings.Cut(string(text), "\n")
	targets.Each(t, targets.Linux, func(t *testing.T, g targets.Target) {
		library := g.Built(t, "libOpenCL.so.1")
		program := harness.Toolchain{CC: []string{g.CC}}.Compile(t, "testdata/open.c")
		assert.Equal(t, openELF(t, program).Machine, openELF(t, library).Machine)
		assert.Empty(t, weaknesses(t, library))
		assert.ElementsMatch(t, strings.Fields(exports), harness.ExportedSymbols(t, library))
	})
}

func TestTheLibraryHasNoTLSAndCannotMakeThreadsOrTakeSignals(t *testing.T) {
	targets.Each(t, targets.Linux, func(t *testing.T, g targets.Target) {
		file := openELF(t, g.Built(t, "libOpenCL.so.1"))
		assert.False(t, slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_TLS }))
		imports, err := file.DynamicSymbols()
		require.NoError(t, err)
		require.True(t, slices.ContainsFunc(imports, func(s elf.Symbol) bool { return s.Name == "dlopen" }))
		for _, symbol := range imports {
			// malloc takes a lock, for which a signal handler could wait for ever.
			assert.NotRegexp(t, `^(pthread_(create|key_create|sigmask|atfork|mutex.*)|sigaction|signal|sigprocmask|[mc]alloc|abort)$`, symbol.Name)
		}
	})
}

// If a prologue saved the return address before it moved the stack pointer, a signal between those two
// instructions would overwrite it. An emulator never delivers one there, so this reads the code instead.
func TestNoArm64FunctionSavesItsReturnAddressBelowTheStack(t *testing.T) {
	const save, move = "\x9d\xfa\x3f\xa9", "\x9f\x02\x00\x91" // stp x29, x30, [x20, -8]; mov sp, x20
	library := targets.Named(t, "linux-arm64").Built(t, "libOpenCL.so.1")
	section := openELF(t, library).Section(".text")
	text, err := section.Data()
	require.NoError(t, err)
	assert.Positive(t, strings.Count(string(text), save))
	assert.Equal(t, strings.Count(string(text), save), strings.Count(string(text), move+save))

	// Between the two, an unwinder must know that the stack has moved and the address is still in its register.
	tables, err := exec.Command(harness.NeedTool(t, "aarch64-linux-gnu-readelf"), "--debug-dump=frames-interp", library).Output()
	require.NoError(t, err)
	between := section.Addr + uint64(strings.Index(string(text), save))
	assert.NotNil(t, regexp.MustCompile(fmt.Sprintf(`(?m)^%016x sp\+\d{3,} +s .*\n%016x sp\+\d{3,} +c-`, between, between+4)).Find(tables))
}

// Go's epilogues would reload the frame pointer from below the stack pointer, where a signal can overwrite it.
// tests/host checks this by running one call; this reads every function.
func TestNoArm64GoFunctionChangesTheFramePointer(t *testing.T) {
	library := targets.Named(t, "linux-arm64").Built(t, "libOpenCL.so.1")
	bounds := map[string]uint64{}
	for _, symbol := range symbols(t, library) {
		bounds[symbol.Name] = symbol.Value
	}
	code, err := exec.Command(harness.NeedTool(t, "aarch64-linux-gnu-objdump"), "--disassemble", library,
		fmt.Sprint("--start-address=", bounds["runtime.text"]), fmt.Sprint("--stop-address=", bounds["runtime.etext"])).Output()
	require.NoError(t, err)
	uses := map[string]bool{}
	for _, match := range regexp.MustCompile(`\t(\w+)\t.*\b[wx]29\b`).FindAllSubmatch(code, -1) {
		uses[string(match[1])] = true
	}
	assert.Equal(t, map[string]bool{"stp": true, "stur": true}, uses)
}

func TestOnly32BitLinuxRunsAnInitOfPackageSyscall(t *testing.T) {
	targets.Each(t, targets.Linux, func(t *testing.T, g targets.Target) {
		library := g.Built(t, "libOpenCL.so.1")
		var inits, want []string
		for _, symbol := range symbols(t, library) {
			if strings.HasPrefix(symbol.Name, "syscall.init.") {
				inits = append(inits, symbol.Name)
			}
		}
		if openELF(t, library).Class == elf.ELFCLASS32 {
			want = []string{"syscall.init.0"}
		}
		assert.Equal(t, want, inits)
	})
}

func TestTheToolIsHardened(t *testing.T) {
	targets.Each(t, targets.Glibc, func(t *testing.T, g targets.Target) {
		found := weaknesses(t, g.Built(t, "clmux"))
		if !g.PIE {
			// Go's linker gives RELRO to a PIE only.
			assert.Subset(t, []string{noRELRO, lazyBinding, writableGOT}, found)
			return
		}
		assert.Empty(t, found)
	})
}

func TestEachWeaknessIsNoticed(t *testing.T) {
	for weakness, flags := range map[string][]string{
		noRELRO:         {"-Wl,-z,norelro"},
		lazyBinding:     {"-Wl,-z,lazy"},
		writableGOT:     {"-Wl,-z,lazy"},
		executableStack: {"-Wl,-z,execstack"},
		writableCode:    {"-DWRITABLE_CODE"},
		textRelocations: {"-DADDRESS_IN_CODE", "-Wl,-z,notext"},
		searchPath:      {"-Wl,-rpath,/opt"},
		otherLibraries:  {"-Wl,--no-as-needed", "-lm"},
	} {
		t.Run(weakness, func(t *testing.T) {
			hardened := []string{"testdata/weak.c", "-Wl,-z,relro,-z,now"}
			assert.Empty(t, weaknesses(t, harness.Native().Shared(t, hardened...)))
			assert.Contains(t, weaknesses(t, harness.Native().Shared(t, append(hardened, flags...)...)), weakness)
		})
	}
}
