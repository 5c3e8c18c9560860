package doctor

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"clmux/cmd/clmux/internal/finding"
	"clmux/cmd/clmux/internal/install"
	"clmux/cmd/clmux/internal/ui"
)

var loaderNames = []string{install.LibraryName, "libOpenCL.so"}

// Oclgrind is left out: it is a simulator, which its own launcher loads.
var knownDrivers = []knownDriver{
	{"NVIDIA's driver", "libnvidia-opencl.so.1", []string{"/usr/local/nvidia/lib64/libnvidia-opencl.so.1"}},
	{"AMD's driver", "libamdocl64.so", []string{"/opt/rocm*/lib/libamdocl64.so", "/opt/rocm*/opencl/lib/libamdocl64.so", "/opt/amdgpu-pro/lib*/*/libamdocl64.so"}},
	{"Intel's GPU driver", "libigdrcl.so", []string{"/usr/lib/*/intel-opencl/libigdrcl.so", "/usr/lib*/intel-opencl/libigdrcl.so", "/usr/local/lib/intel-opencl/libigdrcl.so"}},
	{"Intel's CPU runtime", "libintelocl.so", []string{"/opt/intel/oneapi/compiler/*/lib/libintelocl.so", "/opt/intel/oneapi/compiler/*/linux/lib/x64/libintelocl.so"}},
	{"Arm's Mali driver", "libMaliOpenCL.so.1", nil},
	{"Mesa's rusticl", "libRusticlOpenCL.so.1", nil},
	{"Mesa's Clover", "libMesaOpenCL.so.1", nil},
	{"PoCL", "libpocl.so.2", nil},
}

var deviceNodes = []string{
	"/dev/dri/renderD*", "/dev/kfd", "/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia[0-9]*", "/dev/dxg", "/dev/mali[0-9]*", "/dev/kgsl-3d0",
}

// checkDeviceNodes asks the kernel without opening a node, which may wake its device.
func (e *examination) checkDeviceNodes() {
	var findings []finding.Finding
	var nodes [][]string
	for _, glob := range deviceNodes {
		matches, _ := filepath.Glob(e.machine.Root() + glob)
		for _, path := range matches {
			var status unix.Stat_t
			if unix.Access(path, unix.R_OK|unix.W_OK) == nil || unix.Stat(path, &status) != nil {
				continue
			}
			f := nodeRemedy(path, &status)
			if i := slices.IndexFunc(findings, func(other finding.Finding) bool { return other.Fix == f.Fix && other.Command == f.Command }); i >= 0 {
				nodes[i] = append(nodes[i], path)
			} else {
				findings, nodes = append(findings, f), append(nodes, []string{path})
			}
		}
	}
	for i, f := range findings {
		f.Message = "You may not open " + ui.And(nodes[i]) + ", so drivers will not show you the hardware behind that."
		e.systemFindings = append(e.systemFindings, f)
	}
}

func nodeRemedy(path string, status *unix.Stat_t) finding.Finding {
	const groupMayUse = 0o060
	f := finding.Finding{Severity: finding.Warning, Code: "device_node", Subject: path}
	gid, uid := strconv.Itoa(int(status.Gid)), strconv.Itoa(os.Getuid())
	group, groupErr := user.LookupGroupId(gid)
	account, accountErr := user.LookupId(uid)
	held, _ := os.Getgroups()
	switch member := slices.Contains(append(held, os.Getgid()), int(status.Gid)); {
	case status.Mode&groupMayUse != groupMayUse || status.Gid == 0 || member:
		if accountErr == nil {
			uid = account.Username
		}
		f.Fix, f.Command = "Give it to a group with a udev rule. Until the next boot:", ui.Command("sudo", "setfacl", "-m", "u:"+uid+":rw", path)
	case groupErr != nil || accountErr != nil:
		f.Fix = "Join the group with the number " + gid + ". For a container, start it with --group-add " + gid + "."
	default:
		f.Fix, f.Command = "Join the group "+group.Name+", then log in again:", ui.Command("sudo", "usermod", "-aG", group.Name, account.Username)
	}
	return f
}
