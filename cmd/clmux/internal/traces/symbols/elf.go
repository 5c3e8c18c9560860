package symbols

import (
	"cmp"
	"debug/elf"
)

func (m *image) readELF() error {
	f, err := elf.NewFile(m.file)
	if err != nil {
		return err
	}
	m.order, m.machine = f.ByteOrder, f.Machine
	if s := f.Section(unwindSection); s != nil {
		m.unwindAddress = s.Addr
	}
	if f.Machine == elf.EM_ARM {
		m.thumbBit = 1
	}
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 {
			m.code = append(m.code, segment{p.Off, p.Filesz, p.Vaddr})
		}
	}
	m.section = func(name string) []byte {
		if s := cmp.Or(f.Section(name), f.Section(".z"+name[1:])); s != nil {
			if data, err := s.Data(); err == nil {
				return data
			}
		}
		return nil
	}
	m.symbols = func() (functions []symbol) {
		static, _ := f.Symbols()
		dynamic, _ := f.DynamicSymbols()
		for _, s := range append(static, dynamic...) {
			if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF {
				start := s.Value &^ m.thumbBit
				functions = append(functions, symbol{s.Name, start, start + s.Size})
			}
		}
		return functions
	}
	return nil
}
