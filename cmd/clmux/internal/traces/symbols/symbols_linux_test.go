package symbols

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func each(t *testing.T, commands []string, test func(t *testing.T, command string)) {
	t.Parallel()
	for _, command := range commands {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			test(t, command)
		})
	}
}

func TestOffsetsFromARunningProgram(t *testing.T) {
	each(t, []string{"-fPIE -pie", "-fno-PIE -no-pie"}, func(t *testing.T, flags string) {
		f := fixture{path: compile(t, "testdata/calls.c", strings.Join(harness.Local().CC, " ")+" -g -DPRINT "+flags), offsets: map[string]uint64{}}
		for line := range strings.Lines(output(t, f.path)) {
			words := strings.Fields(line)
			f.offsets[words[0]], _ = strconv.ParseUint(words[1], 10, 64)
		}
		assert.Equal(t, placesInC(t), f.places(t))
	})
}

func TestCWithAndWithoutDebugInformation(t *testing.T) {
	each(t, []string{
		"gcc -gdwarf-4 -no-pie", "gcc -gdwarf-5 -gdwarf64", "gcc -g -gz=zlib", "gcc -g -gz=zlib-gnu",
		"gcc -g -DUNUSED -ffunction-sections -Wl,--gc-sections",
		"clang -gdwarf-4", "clang -gdwarf-5 -ffunction-sections", "clang -gline-tables-only",
		"i686-linux-gnu-gcc -g", "aarch64-linux-gnu-gcc -g",
		mingw64 + "gcc -gdwarf-5", mingw64 + "gcc -gdwarf-4 -shared", mingw32 + "gcc -g",
	}, checkC)
}

func checkC(t *testing.T, command string) {
	f := build(t, "testdata/calls.c", command)
	assert.Equal(t, placesInC(t), f.places(t))
	assert.Equal(t, placesInC(t), f.objcopy(t, "--compress-debug-sections").places(t))
	assert.Equal(t, symbolsInC, f.objcopy(t, "--strip-debug").places(t))
	assert.Equal(t, nothingInC, f.objcopy(t, "--strip-all").places(t))
}

// This uses no real file, because make test does not install a compiler for 32-bit Arm.
func TestThumbBitIsDropped(t *testing.T) {
	m := image{thumbBit: 1, code: []segment{{offset: 0x100, size: 0x10, address: 0x8100}}}
	address, ok := m.callAddress(0x111)
	assert.True(t, ok)
	assert.Equal(t, uint64(0x810f), address)
}

func TestASourceNamedByItsFullPath(t *testing.T) {
	each(t, []string{"gcc", "clang"}, func(t *testing.T, compiler string) {
		source, err := filepath.Abs("testdata/calls.c")
		require.NoError(t, err)
		flag := map[string]string{"clang": " -fdebug-compilation-dir=/elsewhere"}[compiler]
		assert.Equal(t, placesInC(t), build(t, source, compiler+" -gdwarf-5"+flag).places(t))
	})
}

func TestCallsThroughInlinedBindingsAreAttributedToTheUsersCode(t *testing.T) {
	each(t, []string{
		"g++ -gdwarf-4", "g++ -gdwarf-5 -O0", "g++ -g -shared -fPIC", "clang++ -gdwarf-4", "clang++ -gdwarf-5", mingw64 + "g++ -g", mingw32 + "g++ -g",
	}, func(t *testing.T, command string) {
		const hidden = "app::(anonymous namespace)::hidden"
		f := build(t, "testdata/calls.cpp", command)
		assert.Equal(t, map[string]Place{
			"from_bindings": at(t, "app::Solver::step", "calls.cpp", "invoke(queue)"),
			"from_callback": at(t, "app::Solver::notify", "calls.cpp", "from_callback"),
			"from_outlined": at(t, "cl::Queue::flush", "CL/bindings.hpp", "callAgain();"),
			"from_hidden":   at(t, hidden, "calls.cpp", "from_hidden"),
		}, f.places(t))
		assert.Equal(t, map[string]Place{
			"from_bindings": {Function: "main"}, "from_callback": {Function: "main"},
			"from_outlined": {Function: "cl::Queue::flush"}, "from_hidden": {Function: hidden},
		}, f.objcopy(t, "--strip-debug").places(t))
	})
}

func TestSplitDWARFGivesOnlySymbols(t *testing.T) {
	each(t, []string{"gcc -gdwarf-4", "gcc -gdwarf-5"}, func(t *testing.T, command string) {
		assert.Equal(t, symbolsInC, build(t, "testdata/calls.c", command+" -gsplit-dwarf").places(t))
	})
}

func TestAStrippedLibraryNamesOnlyWhatItExports(t *testing.T) {
	t.Parallel()
	f := build(t, "testdata/calls.c", "gcc -g -shared -fPIC -fno-toplevel-reorder")
	assert.Equal(t, placesInC(t), f.places(t))
	want := maps.Clone(symbolsInC)
	want["from_local"], want["from_inlined"] = Place{}, Place{}
	assert.Equal(t, want, f.objcopy(t, "--strip-all").places(t))
}

func useDebugRoot(t *testing.T) {
	original := debugRoot
	debugRoot = t.TempDir()
	t.Cleanup(func() { debugRoot = original })
}

func TestDebugFileByBuildID(t *testing.T) {
	useDebugRoot(t)
	f := build(t, "testdata/calls.c", "gcc -g -Wl,--build-id=0xabcdef0123456789")
	debug, stripped := read(t, f.objcopy(t, "--only-keep-debug").path), f.objcopy(t, "--strip-all")
	path := debugRoot + "/.build-id/ab/cdef0123456789.debug"
	write(t, path, debug)
	assert.Equal(t, placesInC(t), stripped.places(t))

	write(t, path, []byte(strings.Replace(string(debug), "\xab\xcd\xef\x01", "else", 1)))
	assert.Equal(t, nothingInC, stripped.places(t), "another build's file")
}

func TestDebugFileByLink(t *testing.T) {
	useDebugRoot(t)
	for _, compiler := range []string{"gcc", mingw64 + "gcc"} {
		t.Run(compiler, func(t *testing.T) {
			f := build(t, "testdata/calls.c", compiler+" -g")
			debug, original := read(t, f.objcopy(t, "--only-keep-debug").path), filepath.Join(t.TempDir(), "calls.debug")
			write(t, original, debug)
			f = f.objcopy(t, "--strip-all", "--add-gnu-debuglink="+original)
			folder, err := filepath.EvalSymlinks(filepath.Dir(f.path))
			require.NoError(t, err)
			link := filepath.Join(t.TempDir(), "link")
			require.NoError(t, os.Symlink(f.path, link))
			f.path = link
			for _, folder := range []string{folder, folder + "/.debug", debugRoot + folder} {
				write(t, folder+"/calls.debug", debug)
				assert.Equal(t, placesInC(t), f.places(t), folder)
				write(t, folder+"/calls.debug", append(debug, 0))
				assert.Equal(t, nothingInC, f.places(t), "a wrong CRC in %s", folder)
			}
		})
	}
}

func TestOpenRefusesFilesThatAreNotPrograms(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, syscall.Mkfifo(folder+"/fifo", 0o600))
	for name, content := range map[string]string{"empty": "", "text": "some text\n", "elf": "\x7fELF", "pe": "MZ"} {
		write(t, folder+"/"+name, []byte(content))
	}
	for _, name := range []string{"", "absent", "fifo", "empty", "text", "elf", "pe"} {
		_, err := Open(folder + "/" + name)
		assert.ErrorContains(t, err, folder+"/"+name+": ")
	}
}

func TestNothingIsFoundOutsideTheCodeOrAfterClose(t *testing.T) {
	f := build(t, "testdata/calls.c", "gcc -g")
	table, err := Open(f.path)
	require.NoError(t, err)
	for _, offset := range []uint64{0, 1, 1 << 40, math.MaxUint64} {
		assert.Zero(t, table.Caller(offset), offset)
	}
	require.NoError(t, table.Close())
	assert.Zero(t, table.Caller(f.offsets["from_local"]))
	assert.NoError(t, table.Close())
}

func TestReadableNames(t *testing.T) {
	for name, want := range map[string]string{
		"run@8": "run", "@run@8": "run", "run@@V_1": "run", "run.constprop.0.isra.0": "run", "run.cold": "run", "main.partition": "main.partition",
		"_ZN3app3runIiEEvT_.cold": "app::run<int>", "_ZN3app4nameB5cxx11Ev": "app::name", "_Z9": "_Z9",
	} {
		assert.Equal(t, want, readable(name))
	}
}

func TestWhichFilesAreLibraryHeaders(t *testing.T) {
	for file, want := range map[string]bool{
		"/usr/include/CL/opencl.hpp": true, `C:\sdk\CL\cl2.hpp`: true, "CL/cl.hpp": true, "/usr/include/c++/12/bits/invoke.h": true,
		"/src/third_party/opencl.hpp": true, "/usr/include/x86_64-linux-gnu/c++/12/bits/gthr.h": true, `C:\libs\boost\compute\buffer.hpp`: true,
		"/src/boost/main.cpp": false, "/src/my_opencl.hpp": false, "/src/xgboost/tree.hpp": false,
		"/src/OpenCL/main.cpp": false, "/src/CL/app/main.cpp": false, "/src/c++/main.cpp": false,
	} {
		assert.Equal(t, want, libraryHeader.MatchString(file), file)
	}
}
