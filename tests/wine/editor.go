//go:build linux

package wine

import (
	"encoding/binary"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// edit sets a value under HKLM. With no Value, it removes the key.
type edit struct {
	key, name string
	value     Value
}

// editor is a running testdata/editor.c, which ends with this process. Starting reg.exe for each scenario would take
// as long as the test does. It also keeps Wine's server and desktop running between programs.
type editor struct {
	edits   io.Writer
	answers io.Reader
}

var (
	editorsLock sync.Mutex
	editors     = map[Arch]*editor{}
)

// boot returns the architecture's editor. The first call readies the prefix and starts it.
func (a Arch) boot(t testing.TB) *editor {
	t.Helper()
	editorsLock.Lock()
	defer editorsLock.Unlock()
	if editors[a] == nil {
		line := commandLine(a.Toolchain(t).Compile(t, filepath.Join(harness.Root(), "tests/wine/testdata/editor.c")))
		startServer(t)
		cmd := command(line[0], line[1:]...)
		edits, err := cmd.StdinPipe()
		require.NoError(t, err)
		answers, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		editors[a] = &editor{edits, answers}
	}
	return editors[a]
}

// apply needs exclusive use of the editor's view.
func (e *editor) apply(t testing.TB, change edit) {
	t.Helper()
	key, name, data := wide(change.key+"\x00"), wide(change.name+"\x00"), change.value.Data
	header, err := binary.Append(nil, binary.LittleEndian, []uint32{change.value.Type, uint32(len(key)), uint32(len(name)), uint32(len(data))})
	require.NoError(t, err)
	_, err = e.edits.Write(slices.Concat(header, key, name, data))
	require.NoError(t, err)
	var status uint32
	require.NoError(t, binary.Read(e.answers, binary.LittleEndian, &status))
	require.Zero(t, status, "the error in editing %s", change.key)
}
