//go:build linux

package tool_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/digest"
	"clmux/loader/cachestore"
)

const cacheFolder = "home/.cache/clmux/programs"

func (s scenario) cacheReport(args ...string) (fields map[string]any) {
	s.t.Helper()
	result := s.clmux(append([]string{"cache", "--json"}, args...)...)
	decode(s.t, result)
	require.NoError(s.t, json.Unmarshal([]byte(result.Stdout), &fields))
	return fields
}

func (s scenario) fillCache(sizes ...int) *cachestore.Store {
	store := cachestore.New(s.Path(cacheFolder), 1<<20)
	for i, size := range sizes {
		require.NoError(s.t, store.Write(digest.Sum{byte(i)}, make([]byte, size)))
	}
	return store
}

func TestCacheShowsItsState(t *testing.T) {
	s := newScenario(t)
	assert.Equal(t, map[string]any{
		"ok": true, "enabled": false, "folder": s.Path(cacheFolder), "entries": 0.0, "size_bytes": 0.0, "limit_bytes": float64(512 << 20), "bad_settings": []any{},
	}, s.cacheReport())
	assert.Contains(t, s.clmux("cache").Silent().Stdout, "set cache on\n")
	assert.Contains(t, s.clmux("cache", "clear").Silent().Stdout, "Removed 0 files")
	assert.NoDirExists(t, s.Path("home/.cache"))

	s.fillCache(10, 5000)
	s.Write(userFile, "cache_limit = 2G\ncache = on\n")
	assert.Equal(t, "Cache    on, from "+s.Path(userFile)+":2\nFolder   "+s.Path(cacheFolder)+"\nEntries  2\nSize     12 KiB\nLimit    2 GiB\n", s.clmux("cache").Silent().Stdout)
	assert.Subset(t, s.cacheReport(), map[string]any{"enabled": true, "entries": 2.0, "size_bytes": float64(12 << 10), "limit_bytes": float64(2 << 30)})

	s.Env["XDG_CACHE_HOME"], s.Env["CLMUX_CACHE"], s.Env["CLMUX_CACHE_LIMIT"] = s.Path("a\x1b[2J"), "0", "much"
	assert.Subset(t, s.cacheReport(), map[string]any{"ok": false, "enabled": false, "entries": 0.0})
	assert.Regexp(t, `(?s)off, from CLMUX_CACHE\n.*a\\x1b\[2J/clmux/programs\n.*Ignored CLMUX_CACHE_LIMIT: "much" is not a size`, s.clmux("cache").Stdout)
}

func TestCacheClearRemovesOnlyEntries(t *testing.T) {
	s := newScenario(t)
	store := s.fillCache(10, 5000)
	kept := []string{s.Write(cacheFolder+"/notes", ""), s.Write("home/.cache/clmux/run-1/library", "")}
	assert.Equal(t, map[string]any{"ok": true, "folder": s.Path(cacheFolder), "removed_entries": 2.0, "removed_bytes": float64(12 << 10)}, s.cacheReport("clear"))
	assert.False(t, store.Read(digest.Sum{}, func([]byte) {}))
	left, err := os.ReadDir(s.Path(cacheFolder))
	require.NoError(t, err)
	assert.Len(t, left, 2, "the notes, and the file that writers lock")
	for _, path := range kept {
		assert.FileExists(t, path)
	}
	assert.Contains(t, s.clmux("__complete", "cache", "").Stdout, "clear\t")
}

func TestCacheSaysWhyItCannotBeUsed(t *testing.T) {
	s := newScenario(t)
	assertFails := func(reason string) {
		for _, args := range [][]string{{"cache"}, {"cache", "--json"}, {"cache", "clear"}} {
			result := s.clmux(args...)
			assert.Equal(t, 1, result.Code, args)
			assert.Empty(t, result.Stdout)
			assert.Contains(t, result.Stderr, reason)
		}
	}
	store := s.fillCache(10)
	require.NoError(t, os.Chmod(s.Path(cacheFolder), 0o777))
	assertFails("another user owns it or can write it")
	require.NoError(t, os.Chmod(s.Path(cacheFolder), 0o700))
	assert.True(t, store.Read(digest.Sum{}, func([]byte) {}))
	delete(s.Env, "HOME")
	assertFails("neither XDG_CACHE_HOME nor HOME")
}

func TestDoctorChecksTheCachesSettingsAndFillsNoCache(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(computing("cl_khr_fp64"))
	s.Write(userFile, "cache = on\nbuild_options = -DNAME=\"a #1\"\n")
	s.Env["CLMUX_CACHE_LIMIT"] = "5"
	r := s.report("doctor")
	assert.Equal(t, []string{"error bad_setting"}, r.faults())
	assert.Contains(t, r.finding("bad_setting").Message, `"5" is not a size`)
	assert.NoDirExists(t, s.Path(cacheFolder))
}
