package peimage

import "io"

// bufferedFile reads each block of a file once. A search of the exports makes
// dozens of small reads, and a library may import thousands of names.
type bufferedFile struct {
	file   io.ReaderAt
	blocks map[int64][]byte
}

const blockSize = 8 << 10

func (b *bufferedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	for done := 0; done < len(buffer); {
		at := offset + int64(done)
		block, within := b.block(at/blockSize), int(at%blockSize)
		if within >= len(block) {
			return done, io.EOF
		}
		done += copy(buffer[done:], block[within:])
	}
	return len(buffer), nil
}

// block is short where the file ends or cannot be read.
func (b *bufferedFile) block(index int64) []byte {
	block, known := b.blocks[index]
	if !known {
		block = make([]byte, blockSize)
		n, _ := b.file.ReadAt(block, index*blockSize)
		block = block[:n]
		b.blocks[index] = block
	}
	return block
}
