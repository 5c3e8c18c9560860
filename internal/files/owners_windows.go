package files

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/windows"

	"clmux/internal/native"
	"clmux/internal/winapi"
)

// The binary SIDs of the accounts that can change any file anyway.
const (
	localSystem    = "\x01\x01\x00\x00\x00\x00\x00\x05\x12\x00\x00\x00"
	administrators = "\x01\x02\x00\x00\x00\x00\x00\x05\x20\x00\x00\x00\x20\x02\x00\x00"
)

// account is the user that the process runs as.
type account struct {
	sid string // in binary
	// alone creates a file or folder for this user alone.
	alone *windows.SecurityAttributes
}

func currentAccount() (account, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return account{}, err
	}
	name := user.User.Sid.String()
	descriptor, err := windows.SecurityDescriptorFromString("O:" + name + "D:P(A;OICI;FA;;;" + name + ")(A;OICI;FA;;;SY)")
	if err != nil {
		return account{}, err
	}
	a := account{sid: string(unsafe.Slice((*byte)(unsafe.Pointer(user.User.Sid)), user.User.Sid.Len()))}
	a.alone = &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(*a.alone)), SecurityDescriptor: descriptor}
	a.aloneCanChange(0) // This looks up its Windows function.
	return a, nil
}

// aloneCanChange reports whether no other user owns an open file or may write it.
func (a account) aloneCanChange(file windows.Handle) bool {
	var scratch native.Scratch
	defer scratch.Release()
	block, ok := scratch.Take(68 << 10) // An access list has at most 64 KiB.
	if !ok {
		return false
	}
	var size uint32
	status, err := winapi.NtQuerySecurityObject(file, windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION, &block.Bytes()[0], uint32(block.Size), &size)
	return err == nil && status == windows.STATUS_SUCCESS && a.isAloneIn(block.Bytes())
}

// isAloneIn reads a SECURITY_DESCRIPTOR_RELATIVE.
func (a account) isAloneIn(descriptor []byte) bool {
	const writes = windows.FILE_WRITE_DATA | windows.FILE_APPEND_DATA | windows.WRITE_DAC | windows.WRITE_OWNER | windows.GENERIC_WRITE | windows.GENERIC_ALL
	le := binary.LittleEndian
	owner, list := le.Uint32(descriptor[4:]), le.Uint32(descriptor[16:])
	if owner == 0 || list == 0 || !a.trusts(descriptor[owner:]) { // Without a list, everyone has every right.
		return false
	}
	entry := descriptor[list+8:]
	for range le.Uint16(descriptor[list+4:]) {
		kind, flags, rights := entry[0], entry[1], le.Uint32(entry[4:])
		mayAllow := kind != windows.ACCESS_DENIED_ACE_TYPE && flags&windows.INHERIT_ONLY_ACE == 0
		if mayAllow && rights&writes != 0 && (kind != windows.ACCESS_ALLOWED_ACE_TYPE || !a.trusts(entry[8:])) {
			return false
		}
		entry = entry[le.Uint16(entry[2:]):]
	}
	return true
}

// trusts takes bytes that begin with a SID.
func (a account) trusts(bytes []byte) bool {
	sid := unsafe.String(&bytes[0], 8+4*int(bytes[1]))
	return sid == a.sid || sid == localSystem || sid == administrators
}
