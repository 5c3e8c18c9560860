package files

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"
)

func TestWhoElseCanChangeAFile(t *testing.T) {
	a, err := currentAccount()
	require.NoError(t, err)
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	require.NoError(t, err)
	names := strings.NewReplacer("USER", user.User.Sid.String(), "OTHER", "S-1-5-21-1-2-3-1002")
	for text, want := range map[string]bool{
		"O:USERD:(A;;FA;;;SY)(A;;FA;;;BA)(A;;FA;;;USER)":    true,
		"O:BAD:(A;;FA;;;USER)(A;;FR;;;WD)":                  true,
		"O:USERD:(D;;FA;;;OTHER)(A;OICIIO;FA;;;CO)":         true,
		"O:OTHERD:(A;;FA;;;USER)":                           false,
		"O:USERD:(A;;FA;;;USER)(A;;FR;;;WD)(A;;FW;;;OTHER)": false,
		"O:USERD:(A;;WD;;;BU)":                              false,
		"O:USER":                                            false,
		"D:(A;;FA;;;USER)":                                  false,
	} {
		descriptor, err := windows.SecurityDescriptorFromString(names.Replace(text))
		require.NoError(t, err, text)
		assert.Equal(t, want, a.isAloneIn(unsafe.Slice((*byte)(unsafe.Pointer(descriptor)), descriptor.Length())), text)
	}
}
