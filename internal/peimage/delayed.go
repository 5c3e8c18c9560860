package peimage

// DelayedImports returns the libraries that are loaded at the first call of one of their functions.
func (i *Image) DelayedImports() []Import {
	const descriptorSize = 32
	var imports []Import
	table := i.delayTable()
	for address := table; table != 0 && len(imports) < maxLibraries; address += descriptorSize {
		descriptor := i.read(make([]byte, descriptorSize), address)
		name := le.Uint32(descriptor[4:])
		if name == 0 {
			break
		}
		imports = append(imports, Import{Library: i.text(name), Symbols: i.symbols(le.Uint32(descriptor[16:]))})
	}
	return imports
}

// delayTable returns the address of the delay-import directory, or 0. It parses the headers again, so that loading a
// driver, which never needs this directory, does not pay for it.
func (i *Image) delayTable() uint32 {
	const fileHeaderSize, delayDirectory, directorySize = 24, 13, 8
	number := func(offset int64) uint32 {
		bytes, err := i.header(offset, 4, "")
		if err != nil {
			return 0
		}
		return le.Uint32(bytes)
	}
	// Offset 60 holds the offset of the PE header. The optional header has 80 bytes and four
	// pointer-sized fields before its data directories, whose count comes just before them.
	directories := int64(number(60)) + fileHeaderSize + 80 + 4*int64(i.wordSize)
	if number(directories-4) <= delayDirectory {
		return 0
	}
	return number(directories + delayDirectory*directorySize)
}
