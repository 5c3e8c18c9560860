package cachestore

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/digest"
	"clmux/internal/files"
	"clmux/internal/native"
	"clmux/registry"
)

const block = 4096

type testStore struct {
	*Store
	t      testing.TB
	folder string
}

// tempDir removes its files one by one, since os.RemoveAll fails on Wine.
func tempDir(t testing.TB) string {
	root := t.TempDir()
	t.Cleanup(func() {
		var paths []string
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			paths = append(paths, path)
			return nil
		})
		for _, path := range slices.Backward(paths) {
			require.NoError(t, os.Remove(path))
		}
	})
	return root
}

func newStore(t testing.TB, limit int64) testStore {
	return storeAt(t, filepath.Join(tempDir(t), "cache", "clmux", "programs"), limit)
}

func storeAt(t testing.TB, folder string, limit int64) testStore {
	return testStore{New(folder, limit), t, folder}
}

func keyOf(number int) (key digest.Sum) {
	binary.LittleEndian.PutUint32(key[:], uint32(number))
	return key
}

// contentOf returns content that is particular to a number, and fills that many blocks as an entry.
func contentOf(number, blocks int) []byte {
	content := make([]byte, blocks*block-int(headerSize)-3)
	_, _ = rand.NewChaCha8(keyOf(number)).Read(content)
	return content
}

func (s testStore) file(number int) string {
	key := keyOf(number)
	return filepath.Join(s.folder, hex.EncodeToString(key[:]))
}

func (s testStore) write(number, blocks int) {
	s.t.Helper()
	require.NoError(s.t, s.Write(keyOf(number), contentOf(number, blocks)))
}

// has checks the content of an entry that it finds.
func (s testStore) has(number int) bool {
	return s.Read(keyOf(number), func(content []byte) {
		assert.True(s.t, bytes.Equal(contentOf(number, max(1, (len(content)+block-1)/block)), content), "entry %d has the wrong content", number)
	})
}

// onDisk returns the names of the files that are not entries, and the space of all but the count.
func (s testStore) onDisk() (others []string, space int64) {
	listed, _ := os.ReadDir(s.folder)
	for _, file := range listed {
		if !isEntryName(file.Name()) {
			others = append(others, file.Name())
		}
		if info, err := file.Info(); err == nil && file.Name() != usageName {
			space += spaceFor(info.Size())
		}
	}
	return others, space
}

func TestFolderOf(t *testing.T) {
	root := tempDir(t)
	folderWith := func(privileged bool, variables map[string]string) string {
		return FolderOf(registry.Process{Privileged: privileged, LookupEnv: func(name string) (string, bool) { return variables[name], true }})
	}
	all := map[string]string{"XDG_CACHE_HOME": root, "LOCALAPPDATA": root, "HOME": "/home"}
	assert.Equal(t, filepath.Join(root, "clmux", "programs"), folderWith(false, all))
	assert.Empty(t, folderWith(true, all))
	assert.Empty(t, folderWith(false, map[string]string{"XDG_CACHE_HOME": "a", "LOCALAPPDATA": "a", "HOME": "a"}))
	if runtime.GOOS == "linux" {
		assert.Equal(t, "/home/.cache/clmux/programs", folderWith(false, map[string]string{"XDG_CACHE_HOME": "a", "HOME": "/home"}))
	}
}

func TestWriteReadAndRemove(t *testing.T) {
	s := storeAt(t, filepath.Join(tempDir(t), "é", strings.Repeat("long", 50), "programs"), 1<<20)
	assert.False(t, s.has(1))
	s.Remove(keyOf(1))
	assert.NoDirExists(t, filepath.Dir(s.folder))
	for _, size := range []int{0, 1, 9, 512, 513, 100_000} {
		want := contentOf(size, 30)[:size]
		require.NoError(t, s.Write(keyOf(1), want))
		assert.True(t, s.Read(keyOf(1), func(content []byte) {
			assert.Equal(t, want, content)
			assert.Zero(t, native.AddressOf(unsafe.SliceData(content))%8)
		}), size)
	}
	assert.False(t, s.has(2))
	s.Remove(keyOf(1))
	assert.False(t, s.has(1))
}

func TestAnEmptyFolderNameIsRefused(t *testing.T) {
	t.Chdir(tempDir(t))
	require.Error(t, New("", 1<<20).Write(keyOf(1), nil))
	assert.NoFileExists(t, usageName)
}

func TestADamagedEntryIsRemoved(t *testing.T) {
	s := newStore(t, 1<<20)
	require.NoError(t, s.Write(keyOf(1), contentOf(1, 1)[:21]))
	good, err := os.ReadFile(s.file(1))
	require.NoError(t, err)
	refuses := func(number int, content []byte) {
		require.NoError(t, os.WriteFile(s.file(number), content, 0o600))
		require.False(t, s.Read(keyOf(number), func([]byte) { t.Error("used") }), "%x", content)
		require.NoFileExists(t, s.file(number))
	}
	for i := range good {
		refuses(1, good[:i])
		changed := bytes.Clone(good)
		changed[i] ^= 1 << (i % 8)
		refuses(1, changed)
	}
	refuses(1, append(good, 0))
	refuses(1, append(good[:headerSize:headerSize], make([]byte, 21)...))
	refuses(2, good)
}

func TestTheLeastRecentlyUsedEntriesGo(t *testing.T) {
	const count = 32
	s := newStore(t, count*block)
	order := rand.New(rand.NewPCG(1, 1)).Perm(count)
	for age, number := range order {
		s.write(number, 1)
		require.NoError(t, os.Chtimes(s.file(number), time.Time{}, time.Now().Add(time.Duration(age-count)*time.Hour)))
	}
	require.True(t, s.has(order[0]))
	s.write(count, 5) // This lists the folder, and the next write does not.
	require.True(t, s.has(order[7]))
	s.write(count+1, 3)
	s.Remove(keyOf(order[10]))
	s.Remove(keyOf(order[20]))
	s.write(count+2, 3)
	for age, number := range order {
		assert.Equal(t, age == 0 || age == 7 || age > 11 && age != 20, s.has(number), age)
	}
}

func TestReplacingAnEntryCostsNoOther(t *testing.T) {
	s := newStore(t, 10*block)
	for number := range 11 {
		s.write(number, 1)
	}
	for range 20 {
		s.write(10, 1)
	}
	entries, _, err := s.Usage()
	require.NoError(t, err)
	assert.Equal(t, 9, entries, "one makes room for the new copy")
}

func TestTheFolderStaysWithinItsLimit(t *testing.T) {
	const limit = 40 * block
	s, random := newStore(t, limit), rand.New(rand.NewPCG(2, 2))
	for i := range 150 {
		number := random.IntN(50)
		s.write(number, 1+random.IntN(8))
		require.True(t, s.has(number))
		_, space := s.onDisk()
		require.LessOrEqual(t, space, int64(limit))
		switch usage := filepath.Join(s.folder, usageName); i % 30 {
		case 10:
			require.NoError(t, os.Remove(usage))
		case 20:
			require.NoError(t, os.WriteFile(usage, make([]byte, totalsSize), 0o600))
		case 25:
			content, err := os.ReadFile(usage)
			require.NoError(t, err)
			copy(content[totalsSize:], contentOf(0, 1))
			require.NoError(t, os.WriteFile(usage, content, 0o600))
		}
	}
	_, before := s.onDisk()
	require.ErrorIs(t, s.Write(keyOf(99), contentOf(99, 41)), ErrTooLarge)
	_, after := s.onDisk()
	assert.Equal(t, before, after)
	s.write(99, 40)

	storeAt(t, s.folder, 2*block).write(100, 1)
	assert.False(t, s.has(99), "the limit was lowered")
}

func TestAListingThatLacksRoomDropsNothing(t *testing.T) {
	s := newStore(t, 1<<20)
	for number := range 100 {
		s.write(number, 1)
	}
	folder, err := s.path.Open()
	require.NoError(t, err)
	defer folder.Close()
	book := ledger{folder: folder}
	count, err := book.relist(99, 0)
	require.NoError(t, err)
	assert.Equal(t, 100, count)
	_, space := s.onDisk()
	assert.EqualValues(t, 100*block, space)
}

func TestOnlyTheStoresOwnFilesAreCountedOrRemoved(t *testing.T) {
	s := newStore(t, 4*block)
	s.write(1, 1)
	foreign := []string{strings.Repeat("A", 64), strings.Repeat("a", 63), strings.Repeat("a", 65), "notes"}
	for _, name := range foreign {
		require.NoError(t, os.WriteFile(filepath.Join(s.folder, name), contentOf(0, 9), 0o600))
	}
	require.NoError(t, os.Mkdir(s.file(9), 0o700))
	s.write(2, 4)
	require.NoError(t, os.WriteFile(filepath.Join(s.folder, unfinishedName), nil, 0o600))
	for _, tally := range []func() (int, int64, error){s.Usage, s.Clear} {
		entries, space, err := tally()
		require.NoError(t, err)
		assert.Equal(t, []int64{1, 4 * block}, []int64{int64(entries), space})
	}
	others, _ := s.onDisk()
	assert.Equal(t, append(foreign, usageName), others)
	assert.DirExists(t, s.file(9))
	assert.NoFileExists(t, s.file(2))
}

func TestClearingLeavesAWriterItsLock(t *testing.T) {
	s := newStore(t, 2*block)
	s.write(1, 1)
	s.write(2, 1)
	usage := filepath.Join(s.folder, usageName)
	require.NoError(t, os.Link(usage, usage+".before"))
	_, _, err := s.Clear()
	require.NoError(t, err)
	s.write(3, 1)
	s.write(4, 1)
	assert.True(t, s.has(3) && s.has(4), "the cleared space is free")
	before, _ := os.Stat(usage + ".before")
	after, _ := os.Stat(usage)
	assert.True(t, os.SameFile(before, after))
}

func TestAHeldLockDelaysOnlyOneWrite(t *testing.T) {
	t.Parallel()
	s := newStore(t, 1<<20)
	s.write(1, 1)
	release := s.holdLock()
	require.ErrorIs(t, s.Write(keyOf(2), nil), ErrBusy)
	start := time.Now()
	for range 10 {
		require.ErrorIs(t, s.Write(keyOf(2), nil), ErrBusy)
	}
	assert.Less(t, time.Since(start), 5*patience)
	assert.True(t, s.has(1))
	release()
	s.write(2, 1)

	time.AfterFunc(patience/50, s.holdLock())
	s.write(3, 1)
}

func (s testStore) holdLock() (release func()) {
	folder, err := s.path.Open()
	require.NoError(s.t, err)
	defer folder.Close()
	usage, _, err := folder.Open(usageName, files.UpdateOrCreate)
	require.NoError(s.t, err)
	require.NoError(s.t, s.lock(usage))
	return func() {
		usage.Unlock()
		_ = usage.Close()
	}
}

// The benchmarks use entries of 256 KiB, in a full folder of 5,000 small ones.
func benchmarkStore(b *testing.B) (testStore, []byte) {
	s := newStore(b, 5000*block)
	for number := range 5000 {
		s.write(number, 1)
	}
	return s, contentOf(0, 64)
}

func BenchmarkRead(b *testing.B) {
	s, content := benchmarkStore(b)
	require.NoError(b, s.Write(keyOf(0), content))
	for b.Loop() {
		require.True(b, s.Read(keyOf(0), func([]byte) {}))
	}
}

func BenchmarkWrite(b *testing.B) {
	s, content := benchmarkStore(b)
	var slowest time.Duration
	for number := 5000; b.Loop(); number++ {
		start := time.Now()
		require.NoError(b, s.Write(keyOf(number), content))
		slowest = max(slowest, time.Since(start))
	}
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
}
