package peimage

import "io"

// The hybrid kinds of image, which load only on Windows on Arm. Both have CHPE metadata in their load configuration.
// Source: https://learn.microsoft.com/en-us/windows/arm/arm64ec and arm64x-pe.
const (
	// ARM64EC has an amd64 header, and shares a process with x64 code.
	ARM64EC = "arm64ec"
	// ARM64X has an arm64 header, and fix-ups that turn it into an ARM64EC image in an x64 or ARM64EC process.
	ARM64X = "arm64x"
)

// Kind returns ARM64EC or ARM64X for a hybrid image, and Architecture for any other.
func (i *Image) Kind() string {
	const chpeMetadata = 200
	switch architecture := i.Architecture(); {
	case i.wordSize != 8 || le.Uint64(i.configuration(chpeMetadata, 8)) == 0:
		return architecture
	case architecture == "amd64":
		return ARM64EC
	case architecture == "arm64":
		return ARM64X
	default:
		return architecture
	}
}

// IsHybrid reports whether the image is ARM64EC or ARM64X.
func (i *Image) IsHybrid() bool { return i.Kind() != i.Architecture() }

// In returns a file's image as a process of a GOARCH sees it, or nil if no such process can load it. An ARM64EC
// process counts as amd64. The two halves of an ARM64X image may differ in their imports and exports.
func (i *Image) In(process string) *Image {
	if i.Architecture() == process {
		return i
	}
	if process != "amd64" || i.Kind() != ARM64X {
		return nil
	}
	other, err := readHeaders(&Image{source: i.fixedUp()})
	if err != nil || other.Architecture() != process {
		return nil
	}
	return other
}

// configuration returns a field of the 64-bit load configuration, or zeros if that ends before the field.
func (i *Image) configuration(offset uint32, size int) []byte {
	start := i.directory(configurationDirectory)
	if start == 0 || i.number(start) < offset+uint32(size) {
		return make([]byte, size)
	}
	return i.view(start+offset, size)
}

// patchedFile is a file with some bytes replaced.
type patchedFile struct {
	file  io.ReaderAt
	bytes map[int64]byte
}

func (p *patchedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := p.file.ReadAt(buffer, offset)
	for at := range buffer[:n] {
		if value, isPatched := p.bytes[offset+int64(at)]; isPatched {
			buffer[at] = value
		}
	}
	return n, err
}

// fixedUp returns the file with its ARM64X fix-ups applied.
func (i *Image) fixedUp() *patchedFile {
	const headerSize = 8
	file := &patchedFile{i.source, map[int64]byte{}}
	for blocks := i.fixUpBlocks(); len(blocks) >= headerSize; {
		page, size := le.Uint32(blocks), le.Uint32(blocks[4:])
		if size < headerSize || size > uint32(len(blocks)) {
			break
		}
		i.applyBlock(file, page, blocks[headerSize:size])
		blocks = blocks[size:]
	}
	return file
}

// fixUpBlocks returns the ARM64X entry of the table of dynamic relocations, or nil.
func (i *Image) fixUpBlocks() []byte {
	const tableOffset, tableSection, arm64XEntry, headerSize, maxSize = 224, 228, 6, 12, 1 << 20
	section := int(le.Uint16(i.configuration(tableSection, 2))) - 1
	if section < 0 || section >= len(i.Sections) {
		return nil
	}
	start := i.Sections[section].Address + le.Uint32(i.configuration(tableOffset, 4))
	if version := i.number(start); version != 1 {
		return nil
	}
	table := i.read(make([]byte, min(i.number(start+4), maxSize)), start+8)
	for len(table) >= headerSize {
		entry := table[headerSize:][:min(le.Uint32(table[8:]), uint32(len(table)-headerSize))]
		if le.Uint64(table) == arm64XEntry {
			return entry
		}
		table = table[headerSize+len(entry):]
	}
	return nil
}

// applyBlock applies the fix-ups of one page. Each begins with 12 bits of offset, 2 of type and 2 of argument.
func (i *Image) applyBlock(file *patchedFile, page uint32, records []byte) {
	const zeroFill, assign, add = 0, 1, 2
	for len(records) >= 2 && le.Uint16(records) != 0 {
		record, operand := le.Uint16(records), records[2:]
		offset, argument := i.fileOffset(page+uint32(record&0xFFF)), record>>14
		var value []byte
		switch kind, size := record>>12&3, 1<<argument; {
		case kind == zeroFill:
			value, records = make([]byte, size), operand
		case kind == assign && len(operand) >= size:
			value, records = operand[:size], operand[size:]
		case kind == add && len(operand) >= 2:
			delta := uint32(le.Uint16(operand)) * (4 << (argument >> 1))
			if argument&1 != 0 {
				delta = -delta
			}
			value, records = make([]byte, 4), operand[2:]
			if offset >= 0 {
				_, _ = file.ReadAt(value, offset)
			}
			le.PutUint32(value, le.Uint32(value)+delta)
		default:
			return
		}
		for at := 0; offset >= 0 && at < len(value); at++ {
			file.bytes[offset+int64(at)] = value[at]
		}
	}
}

// fileOffset returns where an address lies in the file, or -1. The headers lie before the first section.
func (i *Image) fileOffset(address uint32) int64 {
	if address < i.Sections[0].Address {
		return int64(address)
	}
	for _, section := range i.Sections {
		if within := address - section.Address; address >= section.Address && within < section.fileSize {
			return int64(section.fileOffset) + int64(within)
		}
	}
	return -1
}
