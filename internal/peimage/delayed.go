package peimage

// DelayedImports returns the libraries that are loaded at the first call of one of their functions.
func (i *Image) DelayedImports() []Import {
	const descriptorSize = 32
	var imports []Import
	table := i.directory(delayDirectory)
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
