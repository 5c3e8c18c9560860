package cachestore

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"clmux/internal/files"
)

const nobody = 65534

func giveAway(t *testing.T, path string) {
	if err := os.Chown(path, nobody, nobody); err != nil || os.Geteuid() == nobody {
		t.Skip("needs root")
	}
}

// spoilers each make a file or folder unfit for use.
var spoilers = map[string]func(t *testing.T, path string){
	"another user's":        giveAway,
	"writable by the group": func(t *testing.T, path string) { require.NoError(t, os.Chmod(path, 0o720)) },
	"writable by all":       func(t *testing.T, path string) { require.NoError(t, os.Chmod(path, 0o702)) },
	"a link": func(t *testing.T, path string) {
		require.NoError(t, os.Rename(path, path+".target"))
		require.NoError(t, os.Symlink(path+".target", path))
	},
	"a pipe": func(t *testing.T, path string) {
		require.NoError(t, os.RemoveAll(path))
		require.NoError(t, unix.Mkfifo(path, 0o600))
	},
}

func TestWhatIsNotTheUsersAloneIsNotUsed(t *testing.T) {
	for name, spoil := range spoilers {
		t.Run(name, func(t *testing.T) {
			s := newStore(t, 1<<20)
			s.write(1, 1)
			spoil(t, s.file(1))
			assert.False(t, s.has(1))

			unfinished := filepath.Join(s.folder, unfinishedName)
			require.NoError(t, os.WriteFile(unfinished, nil, 0o600))
			spoil(t, unfinished)
			s.write(1, 2)
			assert.True(t, s.has(1), "a write replaces both")

			spoil(t, filepath.Join(s.folder, usageName))
			require.ErrorIs(t, s.Write(keyOf(2), nil), files.ErrNotPrivate)
			_, _, err := s.Usage()
			require.ErrorIs(t, err, files.ErrNotPrivate)
			_, _, err = s.Clear()
			require.NoError(t, err)
			s.write(1, 1)

			spoil(t, s.folder)
			assert.False(t, s.has(1))
			require.ErrorIs(t, s.Write(keyOf(2), nil), files.ErrNotPrivate)
			_, _, err = s.Clear()
			require.ErrorIs(t, err, files.ErrNotPrivate)
		})
	}
}

func TestRootCreatesNothingInAUsersHome(t *testing.T) {
	home := t.TempDir()
	giveAway(t, home)
	require.ErrorIs(t, New(home+"/.cache/clmux/programs", 1<<20).Write(keyOf(1), nil), files.ErrNotPrivate)
	assert.NoDirExists(t, home+"/.cache")
}

func TestFilesAreTheOwnersAloneWhateverTheUmask(t *testing.T) {
	for _, mask := range []int{0, 0o177} {
		link, target := filepath.Join(t.TempDir(), "home"), t.TempDir()
		require.NoError(t, os.Symlink(target, link))
		earlier := unix.Umask(mask)
		err := New(link+"/clmux/programs", 1<<20).Write(keyOf(1), nil)
		unix.Umask(earlier)
		require.NoError(t, err)
		var modes []fs.FileMode
		require.NoError(t, filepath.Walk(target+"/clmux", func(_ string, info fs.FileInfo, _ error) error {
			modes = append(modes, info.Mode().Perm())
			return nil
		}))
		assert.Equal(t, []fs.FileMode{0o700, 0o700, 0o600, 0o600}, modes)
	}
}

func TestNoDescriptorIsKept(t *testing.T) {
	countDescriptors := func() int {
		open, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(open)
	}
	s, before := newStore(t, 2*block), countDescriptors()
	for number := range 4 {
		s.write(number, 1)
		assert.True(t, s.Read(keyOf(number), func([]byte) { assert.Equal(t, before, countDescriptors()) }))
	}
	require.NoError(t, os.Chmod(s.file(3), 0o666))
	assert.False(t, s.has(3))
	s.Remove(keyOf(3))
	assert.Equal(t, before, countDescriptors())
}
