// Package arch is the table of what differs between processor architectures.
package arch

// Facts describe one architecture. A field is zero where there is no such thing, or it is not known.
type Facts struct {
	// Name is the GOARCH.
	Name      string
	Bits      int
	BigEndian bool
	// ELFMachine and PEMachine are the numbers in a file's header.
	ELFMachine, PEMachine uint16
	// Triplet names Debian's library folder.
	Triplet string
	// Platform is the value that glibc's dynamic linker substitutes for $PLATFORM.
	Platform string
	// WindowsName is the architecture in the name of an app package's folder.
	WindowsName string
}

// IsSoftFloat reports whether an ELF header's flags mark the soft-float ABI of
// 32-bit Arm. Our target is hard float, and no process can mix the two.
func (f Facts) IsSoftFloat(elfFlags uint32) bool {
	const efArmABIFloatSoft = 0x200
	return f.Name == "arm" && elfFlags&efArmABIFloatSoft != 0
}

// row returns the i-th architecture, or the zero value past the last. It is a switch because each string in a static
// table would add a relocation to the library.
func row(i int) Facts {
	switch i {
	case 0:
		return Facts{Name: "amd64", Bits: 64, ELFMachine: 62, PEMachine: 0x8664, Triplet: "x86_64-linux-gnu", Platform: "x86_64", WindowsName: "x64"}
	case 1:
		return Facts{Name: "386", Bits: 32, ELFMachine: 3, PEMachine: 0x14c, Triplet: "i386-linux-gnu", Platform: "i686", WindowsName: "x86"}
	case 2:
		return Facts{Name: "arm64", Bits: 64, ELFMachine: 183, PEMachine: 0xaa64, Triplet: "aarch64-linux-gnu", Platform: "aarch64", WindowsName: "arm64"}
	case 3:
		return Facts{Name: "arm", Bits: 32, ELFMachine: 40, PEMachine: 0x1c4, Triplet: "arm-linux-gnueabihf", Platform: "v7l"}
	case 4:
		return Facts{Name: "riscv64", Bits: 64, ELFMachine: 243, Triplet: "riscv64-linux-gnu"}
	case 5:
		return Facts{Name: "ppc64le", Bits: 64, ELFMachine: 21, Triplet: "powerpc64le-linux-gnu"}
	case 6:
		return Facts{Name: "s390x", Bits: 64, BigEndian: true, ELFMachine: 22, Triplet: "s390x-linux-gnu"}
	case 7:
		return Facts{Name: "loong64", Bits: 64, ELFMachine: 258, Triplet: "loongarch64-linux-gnu"}
	default:
		return Facts{}
	}
}

func find(matches func(Facts) bool) Facts {
	for i := 0; ; i++ {
		if facts := row(i); facts.Name == "" || matches(facts) {
			return facts
		}
	}
}

// Named returns the facts of a GOARCH, or the zero value.
func Named(goarch string) Facts { return find(func(f Facts) bool { return f.Name == goarch }) }

// OfELF returns the facts of an ELF machine number, or the zero value. The
// number alone does not tell the word size or the byte order: compare those too.
func OfELF(machine uint16) Facts { return find(func(f Facts) bool { return f.ELFMachine == machine }) }

// OfPE returns the facts of a PE machine number, or the zero value.
func OfPE(machine uint16) Facts {
	return find(func(f Facts) bool { return machine != 0 && f.PEMachine == machine })
}
