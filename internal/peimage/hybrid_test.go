package peimage

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/peimage/petest"
)

func twoHalves(kind string) []byte {
	return petest.Image{
		Kind:    kind,
		Half:    petest.Half{Exports: []string{"first"}, Library: "first.dll", Imports: []string{"a"}},
		X64Half: petest.Half{Exports: []string{"second"}, Library: "second.dll", Imports: []string{"b"}},
	}.Bytes()
}

func TestWhichProcessesLoadEachKind(t *testing.T) {
	for kind, want := range map[string][]string{"amd64": {"amd64"}, ARM64EC: {"amd64"}, "arm64": {"arm64"}, ARM64X: {"amd64", "arm64"}} {
		image, err := FromFile(bytes.NewReader(twoHalves(kind)))
		require.NoError(t, err)
		assert.Equal(t, kind, image.Kind())
		assert.Equal(t, kind == ARM64EC || kind == ARM64X, image.IsHybrid(), kind)
		assert.Equal(t, want, slices.DeleteFunc([]string{"386", "amd64", "arm64"}, func(process string) bool { return image.In(process) == nil }), kind)
	}
}

func TestEachProcessSeesItsHalfOfARM64X(t *testing.T) {
	image, err := FromFile(bytes.NewReader(twoHalves(ARM64X)))
	require.NoError(t, err)
	for process, want := range map[string][]any{"arm64": {true, false, "first.dll", []Symbol{{Name: "a"}}}, "amd64": {false, true, "second.dll", []Symbol{{Name: "b"}}}} {
		half := image.In(process)
		imports := half.Imports()
		require.Len(t, imports, 1)
		assert.Equal(t, want, []any{half.Exports(Symbol{Name: "first"}), half.Exports(Symbol{Name: "second"}), imports[0].Library, slices.Collect(imports[0].Symbols)})
	}
}

func TestAShortLoadConfigurationHasNoMetadata(t *testing.T) {
	file := twoHalves(ARM64EC)
	image, err := FromFile(bytes.NewReader(file))
	require.NoError(t, err)
	le.PutUint32(file[image.fileOffset(image.directory(configurationDirectory)):], 200)
	image, err = FromFile(bytes.NewReader(file))
	require.NoError(t, err)
	assert.Equal(t, "amd64", image.Kind())
}

func TestADamagedARM64XImageIsAMD64OrRefused(t *testing.T) {
	whole := twoHalves(ARM64X)
	for at := range whole {
		for _, value := range []byte{0, 1, 0x7F, 0xFF} {
			damaged := slices.Clone(whole)
			damaged[at] = value
			if image, err := FromFile(bytes.NewReader(damaged)); err == nil {
				if half := image.In("amd64"); half != nil {
					require.Equal(t, "amd64", half.Architecture())
				}
			}
		}
	}
}
