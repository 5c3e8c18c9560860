package harness

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Action is something that a fake does, once, on reaching a stage.
type Action string

// The actions.
const (
	Crash              Action = "crash" // SIGSEGV, or an access violation
	Abort              Action = "abort"
	Exit               Action = "exit" // with status 2
	Hang               Action = "hang"
	Sleep              Action = "sleep"                 // for a second
	CallBack           Action = "call-back"             // the loader's clGetPlatformIDs; logs CalledBack
	CallBackFromThread Action = "call-back-from-thread" // the same from a thread, which it joins
)

// Stages. The name of any function that a fake receives is one too.
const (
	AtLoad      = "load" // the library's constructor
	AtPlatforms = "clIcdGetPlatformIDsKHR"
	AtDevices   = "clGetDeviceIDs"
)

// The stages that a program of tests/fake/scenario.h takes its driver through.
var (
	FirstCallStages = []string{AtLoad, AtPlatforms, "clGetPlatformInfo"}
	// LaterStages are reached by a forwarded call, a translated one and an answered query.
	LaterStages = []string{"clFlush", "clCreateCommandQueue", "clGetDeviceInfo"}
)

// CalledBack is logged when a call back returns, with its status and count as arguments.
const CalledBack = "called-back"

// Fake is one configured copy of the fake driver or layer.
type Fake struct {
	Path string
	t    testing.TB
	logs bool
}

// Call is a line of a fake's log.
type Call struct {
	Name string
	Args []uint64
}

// Log returns the stages that the fake reached in all processes so far, AtLoad first.
func (f Fake) Log() []Call {
	f.t.Helper()
	require.True(f.t, f.logs, "set Log on the fake")
	text, err := os.ReadFile(f.Path + ".log")
	require.NoError(f.t, err)
	var calls []Call
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		call := Call{Name: words[0], Args: make([]uint64, len(words)-1)}
		for i, word := range words[1:] {
			_, err := fmt.Sscanf(word, "%x", &call.Args[i])
			require.NoError(f.t, err)
		}
		calls = append(calls, call)
	}
	return calls
}

// Calls returns the names in Log. It is empty if the fake was never loaded.
func (f Fake) Calls() []string {
	f.t.Helper()
	var names []string
	for _, call := range f.Log() {
		names = append(names, call.Name)
	}
	return names
}

// settings is the text of a fake's .conf file.
type settings struct{ strings.Builder }

var escaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`)

func (c *settings) add(words ...any) {
	c.WriteString(escaper.Replace(strings.TrimSuffix(fmt.Sprintln(words...), "\n")) + "\n")
}

func (c *settings) addIf(wanted bool, words ...any) {
	if wanted {
		c.add(words...)
	}
}

func (c *settings) install(t testing.TB, library, path string, logs bool, actions map[string]Action) Fake {
	t.Helper()
	c.addIf(logs, "log")
	for stage, action := range actions {
		c.add("at", stage, action)
	}
	copyFile(t, library, path)
	writeFile(t, path+".conf", []byte(c.String()), 0o644)
	if logs {
		writeFile(t, path+".log", nil, 0o644)
	}
	return Fake{Path: path, t: t, logs: logs}
}

// fake builds a library from sources in tests/fake. Most fakes differ only in what else they link, so they share
// those sources' objects.
func (c Toolchain) fake(t testing.TB, flags []string, sources ...string) string {
	t.Helper()
	const hidden = "-fvisibility=hidden"
	objectFlags := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool {
		return !strings.HasPrefix(flag, "-DFAKE_") && !strings.HasPrefix(flag, "-fsanitize")
	})
	objects := func(names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, c.object(t, append([]string{hidden, FakeSource(name)}, objectFlags...)...))
		}
		return paths
	}
	return c.Shared(t, slices.Concat([]string{hidden}, objects("support.c", "znames.c"), flags, objects(sources...))...)
}
