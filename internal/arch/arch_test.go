package arch

import (
	"debug/elf"
	"debug/pe"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThisArchitectureIsInTheTable(t *testing.T) {
	assert.Equal(t, strconv.IntSize, Named(runtime.GOARCH).Bits)
}

func TestMachineNumbersAreTheStandardOnes(t *testing.T) {
	for machine, name := range map[elf.Machine]string{
		elf.EM_X86_64: "amd64", elf.EM_386: "386", elf.EM_AARCH64: "arm64", elf.EM_ARM: "arm", elf.EM_RISCV: "riscv64",
		elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x", elf.EM_LOONGARCH: "loong64", elf.EM_MIPS: "", elf.EM_NONE: "",
	} {
		assert.Equal(t, name, OfELF(uint16(machine)).Name)
	}
	for machine, name := range map[uint16]string{
		pe.IMAGE_FILE_MACHINE_AMD64: "amd64", pe.IMAGE_FILE_MACHINE_I386: "386", pe.IMAGE_FILE_MACHINE_ARM64: "arm64",
		pe.IMAGE_FILE_MACHINE_ARMNT: "arm", pe.IMAGE_FILE_MACHINE_UNKNOWN: "",
	} {
		assert.Equal(t, name, OfPE(machine).Name)
	}
}
