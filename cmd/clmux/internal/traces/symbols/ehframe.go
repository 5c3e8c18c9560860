package symbols

import (
	"bytes"
	"encoding/binary"
)

// unwindEntry is an FDE of .eh_frame: the instructions that say where a function has saved its caller's registers.
type unwindEntry struct {
	start, end   uint64
	common       *unwindCommon
	instructions []byte
}

// unwindCommon is a CIE, which several entries share.
type unwindCommon struct {
	codeFactor     uint64
	dataFactor     int64
	returnRegister uint64
	instructions   []byte
}

// readUnwindEntries reads a little-endian .eh_frame section at a link-time address. It may panic on damaged input.
func readUnwindEntries(section []byte, address uint64) (entries []unwindEntry) {
	commons := map[uint64]*unwindCommon{}
	for rest := cursor(section); len(rest) >= 4; {
		offset := uint64(len(section) - len(rest))
		record := cursor(rest.take(rest.fixed(4)))
		if len(record) == 0 {
			continue
		}
		if back := record.fixed(4); back == 0 {
			commons[offset] = readUnwindCommon(record)
		} else if common := commons[offset+4-back]; common != nil {
			start := address + offset + 8 + uint64(int32(record.fixed(4)))
			end := start + record.fixed(4)
			record.take(record.unsigned()) // the augmentation data
			entries = append(entries, unwindEntry{start, end, common, record})
		}
	}
	return entries
}

// readUnwindCommon returns nil unless the entries hold 32-bit relative addresses, as those of GCC and Clang do.
func readUnwindCommon(record cursor) *unwindCommon {
	const relative32 = 0x1b
	record.take(1) // the version
	augmentation, record, _ := bytes.Cut(record, []byte{0})
	if !bytes.HasSuffix(augmentation, []byte("R")) { // This letter's byte, the encoding, then ends the augmentation data.
		return nil
	}
	common := &unwindCommon{codeFactor: record.unsigned(), dataFactor: record.signed(), returnRegister: record.fixed(1)}
	if !bytes.HasSuffix(record.take(record.unsigned()), []byte{relative32}) {
		return nil
	}
	common.instructions = record
	return common
}

// cursor is the bytes that are left to read. Its methods panic if there are too few.
type cursor []byte

func (c *cursor) take(size uint64) (taken []byte) {
	taken, *c = (*c)[:size], (*c)[size:]
	return taken
}

func (c *cursor) fixed(size uint64) uint64 {
	var number [8]byte
	copy(number[:], c.take(size))
	return binary.LittleEndian.Uint64(number[:])
}

// unsigned reads a LEB128 number.
func (c *cursor) unsigned() (number uint64) {
	for shift, next := 0, uint64(0x80); next >= 0x80; shift += 7 {
		next = c.fixed(1)
		number |= next & 0x7f << shift
	}
	return number
}

// signed reads a signed LEB128 number.
func (c *cursor) signed() int64 {
	before := len(*c)
	number := int64(c.unsigned())
	unused := max(64-7*(before-len(*c)), 0)
	return number << unused >> unused
}
