package digest

import (
	"crypto/sha256"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryPrefixAgreesWithTheStandardLibrary(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random, message := rand.New(source), make([]byte, 5000)
	_, _ = source.Read(message)
	for _, longestPiece := range []int{1, 7, 64, 65, 300, len(message)} {
		var hash Hash
		require.Equal(t, Sum(sha256.Sum256(nil)), hash.Sum())
		for at := 0; at < len(message); {
			end := min(at+random.IntN(longestPiece+1), len(message))
			if end%2 == 0 {
				hash.Write(message[at:end])
			} else {
				hash.WriteString(string(message[at:end]))
			}
			require.Equal(t, Sum(sha256.Sum256(message[:end])), hash.Sum(), end)
			at = end
		}
	}
}

func TestHashingAllocatesNothing(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		var hash Hash
		var data [200]byte
		hash.Write(data[:])
		hash.WriteString("text")
		hash.Sum()
	}))
}

func BenchmarkHash(b *testing.B) {
	data := make([]byte, 1<<20)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		var hash Hash
		hash.Write(data)
	}
}
