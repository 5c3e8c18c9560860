package peimage

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sample is a 64-bit library with one section, at 0x1000 in memory and 0x200 in the file.
func sample() []byte {
	file := make([]byte, 0x400)
	put := func(offset int, values ...uint32) {
		for i, value := range values {
			le.PutUint32(file[offset+4*i:], value)
		}
	}
	copy(file, "MZ")
	put(60, 0x40)
	put(0x40, 0x4550, 1<<16|0x8664, 0, 0, 0, 0x2000<<16|128, 0x20B)
	put(0x58+108, 2, 0x1000, 40, 0x1080, 40)       // the export and import directories
	put(0x58+128+8, 0x200, 0x1000, 0x200, 0x200)   // the section
	put(0x200+12, 0x1100, 5, 3, 2, 0x1030, 0x1040) // exports: ordinals from 5
	put(0x230, 0x1001, 0, 0x1002)                  // ordinal 6 is a gap
	put(0x240, 0x1110, 0x1120)                     // the names
	put(0x280, 0x10C0, 0, 0, 0x1130)               // one imported library
	put(0x2C0, 0x1110-2, 0, 9, 0x80000000)         // a name, and an ordinal
	for i, text := range []string{"self.dll", "alpha", "beta", "needed.dll"} {
		copy(file[0x300+0x10*i:], text)
	}
	return file
}

func TestImportsAndExports(t *testing.T) {
	image, err := FromFile(bytes.NewReader(sample()))
	require.NoError(t, err)
	assert.Equal(t, []any{"amd64", 64, true, int64(0x400), "self.dll"}, []any{image.Architecture(), image.Bits(), image.IsDLL, image.FileSize, image.Name()})
	imports := image.Imports()
	require.Len(t, imports, 1)
	assert.Equal(t, "needed.dll", imports[0].Library)
	assert.Equal(t, []Symbol{{Name: "alpha"}, {Ordinal: 9}}, slices.Collect(imports[0].Symbols))
	for symbol, want := range map[Symbol]bool{
		{Name: "alpha"}: true, {Name: "beta"}: true, {Name: "al"}: false, {Name: "gamma"}: false,
		{Ordinal: 4}: false, {Ordinal: 5}: true, {Ordinal: 6}: false, {Ordinal: 7}: true, {Ordinal: 8}: false,
	} {
		assert.Equal(t, want, image.Exports(symbol), "%s", symbol)
	}
}

func TestEveryTruncationIsDetected(t *testing.T) {
	whole := sample()
	for length := range len(whole) {
		if image, err := FromFile(bytes.NewReader(whole[:length])); err != nil {
			require.ErrorIs(t, err, ErrTruncated, length)
		} else {
			require.Greater(t, image.FileSize, int64(length))
		}
	}
	_, err := FromFile(bytes.NewReader([]byte("\x7fELF")))
	assert.ErrorIs(t, err, ErrNotPE)
}

func TestABufferedFileReadsAsItsFileDoes(t *testing.T) {
	content := make([]byte, 3*blockSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, length := range []int{0, 2 * blockSize, 2*blockSize + 1} {
		file := bytes.NewReader(content[:length])
		buffered := &bufferedFile{file, map[int64][]byte{}}
		for _, offset := range []int64{0, blockSize - 1, blockSize, 2 * blockSize, 5 * blockSize} {
			for _, size := range []int{1, 2, 2*blockSize + 1} {
				want, got := make([]byte, size), make([]byte, size)
				wantCount, wantErr := file.ReadAt(want, offset)
				count, err := buffered.ReadAt(got, offset)
				require.Equal(t, []any{wantCount, wantErr, want}, []any{count, err, got}, "%d bytes at %d of %d", size, offset, length)
			}
		}
	}
}

func FuzzImage(f *testing.F) {
	f.Add(sample())
	f.Add(twoHalves(ARM64X))
	f.Fuzz(func(t *testing.T, content []byte) {
		image, err := FromFile(bytes.NewReader(content))
		if err != nil {
			return
		}
		image = cmp.Or(image.In("amd64"), image)
		assert.LessOrEqual(t, len(image.Name()), maxName)
		for _, needed := range image.Imports() {
			for symbol := range needed.Symbols {
				image.Exports(symbol)
			}
		}
	})
}
