package cachestore

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const folderVariable = "CACHESTORE_TEST_FOLDER"

// childFolder returns the folder that the test's parent process has given it, or "" in that parent.
func childFolder() string { return os.Getenv(folderVariable) }

// child returns a command that runs the same test in another process.
func child(t *testing.T, folder string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), folderVariable+"="+folder)
	return command
}

func TestManyProcessesAtOnce(t *testing.T) {
	const limit, keys = 64 * block, 40
	if folder := childFolder(); folder != "" {
		seed, _ := strconv.Atoi(os.Getenv("CACHESTORE_TEST_SEED"))
		s, random := storeAt(t, folder, limit), rand.New(rand.NewPCG(3, uint64(seed)))
		_, _ = io.ReadAll(os.Stdin)
		for range 20 {
			if number := random.IntN(keys); !s.has(number) {
				if err := s.Write(keyOf(number), contentOf(number, 1+number%5)); err != nil {
					require.ErrorIs(t, err, ErrBusy) // on a machine that is overloaded
				}
			}
		}
		return
	}
	s := newStore(t, limit)
	gate, open, err := os.Pipe()
	require.NoError(t, err)
	defer func() { _ = gate.Close() }()
	var outputs [64]bytes.Buffer
	var children []*exec.Cmd
	for i := range outputs {
		command := child(t, s.folder)
		command.Stdin, command.Stdout = gate, &outputs[i]
		command.Env = append(command.Env, "CACHESTORE_TEST_SEED="+strconv.Itoa(i))
		require.NoError(t, command.Start())
		children = append(children, command)
	}
	require.NoError(t, open.Close())
	for i, command := range children {
		require.NoError(t, command.Wait(), &outputs[i])
	}
	others, space := s.onDisk()
	assert.Equal(t, []string{usageName}, others)
	assert.LessOrEqual(t, space, int64(limit))
	assert.Greater(t, space, int64(limit/2))
	s.assertNoneIsDamaged(keys)
}

func (s testStore) assertNoneIsDamaged(keys int) {
	for number := range keys {
		_, err := os.Stat(s.file(number))
		assert.Equal(s.t, err == nil, s.has(number), number)
	}
}

func TestKilledWritersLeaveAtMostOneFile(t *testing.T) {
	const limit, keys = 500 * block, 8
	if folder := childFolder(); folder != "" {
		var contents [keys][]byte
		for number := range contents {
			contents[number] = contentOf(number, 100)
		}
		fmt.Println("writing")
		for s, i := New(folder, limit), 0; ; i++ {
			require.NoError(t, s.Write(keyOf(i%keys), contents[i%keys]))
		}
	}
	s := newStore(t, limit)
	for round, interrupted := 0, 0; interrupted < 5; round++ {
		require.Less(t, round, 500, "too few kills came during a write")
		command := child(t, s.folder)
		output, err := command.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, command.Start())
		_, err = bufio.NewReader(output).ReadString('\n')
		require.NoError(t, err)
		time.Sleep(time.Duration(2000+round*137%3000) * time.Microsecond)
		require.NoError(t, command.Process.Kill())
		require.ErrorContains(t, command.Wait(), "killed")

		others, space := s.onDisk()
		require.Subset(t, []string{unfinishedName, usageName}, others)
		require.LessOrEqual(t, space, int64(limit))
		interrupted += len(others) / 2
		s.assertNoneIsDamaged(keys)
	}
	s.write(0, 1)
	assert.NoFileExists(t, filepath.Join(s.folder, unfinishedName))
}

func TestTheFolderMayBeDeletedAtAnyTime(t *testing.T) {
	if folder := childFolder(); folder != "" {
		s := storeAt(t, folder, 16*block)
		for written, failed := 0, 0; written < 50 || failed < 5; {
			if err := s.Write(keyOf(written), contentOf(written, 2)); err != nil {
				require.ErrorIs(t, err, unix.ENOENT)
				failed++
			} else {
				s.has(written)
				written++
			}
			if written > 3000 { // With one processor, few deletions come during a write.
				break
			}
		}
		return
	}
	s := newStore(t, 16*block)
	done := make(chan struct{})
	go func() {
		defer close(done)
		output, err := child(t, s.folder).CombinedOutput()
		assert.NoError(t, err, "%s", output)
	}()
	for {
		select {
		case <-done:
			s.write(1, 1)
			assert.True(t, s.has(1))
			return
		case <-time.After(300 * time.Microsecond):
			_ = os.RemoveAll(filepath.Dir(s.folder))
		}
	}
}

func TestAFullOrReadOnlyDisk(t *testing.T) {
	home := childFolder()
	if home == "" {
		command := child(t, t.TempDir())
		command.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		var output bytes.Buffer
		command.Stdout, command.Args = &output, append(command.Args, "-test.v")
		if err := command.Start(); err != nil {
			t.Skip("needs user namespaces: ", err)
		}
		require.NoError(t, command.Wait(), &output)
		if bytes.Contains(output.Bytes(), []byte("--- SKIP")) {
			t.Skip(&output)
		}
		return
	}
	if err := unix.Mount("none", home, "tmpfs", 0, "size=256k,mode=700"); err != nil {
		t.Skip("needs to mount a tmpfs: ", err)
	}
	s := storeAt(t, home+"/programs", 1<<30)
	s.write(1, 1)
	require.ErrorIs(t, s.Write(keyOf(1), contentOf(1, 100)), unix.ENOSPC)
	others, _ := s.onDisk()
	assert.Equal(t, []string{usageName}, others)
	assert.True(t, s.has(1))
	s.write(2, 1)

	require.NoError(t, unix.Mount("none", home, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	assert.True(t, s.has(2))
	require.ErrorIs(t, s.Write(keyOf(3), nil), unix.EROFS)
	require.ErrorIs(t, New(home+"/other/programs", 1<<30).Write(keyOf(3), nil), unix.EROFS)
}

func TestALimitOnFileSizeRaisesNoSignal(t *testing.T) {
	if childFolder() == "" {
		output, err := child(t, t.TempDir()).CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	runtime.LockOSThread() // The library's Go never changes threads.
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, unix.SIGXFSZ, unix.SIGWINCH)
	s := storeAt(t, childFolder()+"/programs", 1<<20)
	for _, size := range []uint64{2 * block, 0} {
		require.NoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: size}))
		require.ErrorIs(t, s.Write(keyOf(1), contentOf(1, 3)), unix.EFBIG)
		others, space := s.onDisk()
		assert.Equal(t, []string{usageName}, others)
		assert.Zero(t, space)
	}
	require.NoError(t, unix.Tgkill(os.Getpid(), unix.Gettid(), unix.SIGWINCH))
	assert.Equal(t, unix.SIGWINCH, <-signals, "an earlier signal would come first")
}
