package harness

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Folders of a scenario, relative to its root.
const (
	SystemVendors = "etc/OpenCL/vendors"
	SystemLayers  = "etc/OpenCL/layers"
	UserConfig    = "home/config" // XDG_CONFIG_HOME
	UserVendors   = UserConfig + "/OpenCL/vendors"
	Libraries     = "lib" // on LD_LIBRARY_PATH
)

// Scenario is a scratch root, which the library takes for /, and the whole
// environment of the processes that run in it.
type Scenario struct {
	Root    string
	Env     map[string]string
	Dir     string        // the working folder
	Timeout time.Duration // for each process
	t       testing.TB
}

var parallelTests sync.Map

// New returns an empty scenario, and marks the test parallel.
func New(t testing.TB) *Scenario {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		if _, marked := parallelTests.LoadOrStore(test, true); !marked {
			test.Parallel()
		}
	}
	return NewSerial(t)
}

// NewSerial is New for a test that is not parallel, or has said so itself.
func NewSerial(t testing.TB) *Scenario {
	t.Helper()
	s := NewBare(t)
	s.Env["CLMUX_TEST_LIBRARY"], s.Env["LD_LIBRARY_PATH"] = LibraryPath(t), BuildDir()+":"+s.Mkdir(Libraries)
	return s
}

// NewBare is NewSerial for a test that does not use the Linux library.
func NewBare(t testing.TB) *Scenario {
	t.Helper()
	root, err := os.MkdirTemp("", "clmux-test-") //nolint:usetesting // t.TempDir puts the test's name in the path, where globs and searches of output would match it.
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(root)) })
	s := &Scenario{Root: root, Dir: root, Timeout: time.Minute, t: t}
	s.Env = map[string]string{
		"PATH":            os.Getenv("PATH"),
		"HOME":            s.Mkdir("home"),
		"XDG_CONFIG_HOME": s.Path(UserConfig),
		"CLMUX_SYSROOT":   root,
	}
	return s
}

// Path returns the absolute path of a name in the root.
func (s *Scenario) Path(name ...string) string {
	return filepath.Join(s.Root, filepath.Join(name...))
}

// Mkdir makes a folder in the root and returns its absolute path.
func (s *Scenario) Mkdir(name string) string {
	s.t.Helper()
	require.NoError(s.t, os.MkdirAll(s.Path(name), 0o755))
	return s.Path(name)
}

// Write makes a file in the root, with its folders, and returns its absolute path.
func (s *Scenario) Write(name, content string) string {
	s.t.Helper()
	writeFile(s.t, s.Path(name), []byte(content), 0o644)
	return s.Path(name)
}

// Copy copies a program or library into the root and returns its absolute path.
func (s *Scenario) Copy(source, name string) string {
	s.t.Helper()
	copyFile(s.t, source, s.Path(name))
	return s.Path(name)
}

// Register writes the system's NAME.icd for a library, and returns its path.
func (s *Scenario) Register(name, library string) string {
	s.t.Helper()
	return s.Write(SystemVendors+"/"+name+".icd", library+"\n")
}

func writeFile(t testing.TB, path string, content []byte, mode os.FileMode) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	withoutForks(func() { require.NoError(t, os.WriteFile(path, content, mode)) })
}

func copyFile(t testing.TB, source, target string) {
	t.Helper()
	content, err := os.ReadFile(source)
	require.NoError(t, err)
	// A killed process may still be running the old file, which then cannot be written.
	if err := os.Remove(target); !os.IsNotExist(err) {
		require.NoError(t, err)
	}
	writeFile(t, target, content, 0o755)
}
