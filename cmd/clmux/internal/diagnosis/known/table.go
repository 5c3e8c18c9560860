package known

// libraryFolders are where distributions put libraries.
const libraryFolders = "/usr/{lib/*-linux-*,lib64,lib,local/lib}"

// commonFolders may hold any driver or dependency.
var commonFolders = []string{
	libraryFolders, "/vendor/lib{64,}", "/run/opengl-driver/lib",
	// WSL shows the drivers of Windows here.
	"/usr/lib/wsl/{lib,drivers/*}",
	"$CONDA_PREFIX/{lib,Library/bin}",
}

var renderNodes = []string{"/dev/dri/renderD*"}

// Drivers is the table. docs/drivers.md gives the sources.
// Oclgrind is left out: it is a simulator, which its own launcher loads.
var Drivers = []*Driver{
	{
		Title: "NVIDIA's driver", Libraries: []string{"libnvidia-opencl.so.1"}, Platform: "NVIDIA CUDA",
		Folders:   []string{"/usr/local/nvidia/lib{64,}"},
		PCIVendor: "0x10de", Nodes: []string{"/dev/nvidiactl", "/dev/nvidia[0-9]*", "/dev/nvidia-uvm"},
		NodeAdvice: "Load the nvidia and nvidia_uvm kernel modules, as nvidia-modprobe does. Start a container with the GPU and the compute capability.",
		OnWSL:      "NVIDIA offers CUDA on WSL, but no OpenCL.",
		Variables:  []Variable{{Name: "CUDA_VISIBLE_DEVICES", Values: "GPUs' numbers from 0 or UUIDs, with commas between"}},
	},
	{
		Title: "AMD's driver", Libraries: []string{"libamdocl64.so", "libamdocl32.so"},
		Folders: []string{
			"/opt/rocm*/{core*/,}lib{/opencl,}", "/opt/rocm*/{opencl/lib,opencl/lib/x86_64,lib64}",
			"/opt/amdgpu{-pro,}/{lib/*-linux-*,lib64}", "/opt/AMDAPP*/lib/x86{_64,}{/sdk,}",
		},
		PCIVendor: "0x1002", Nodes: []string{"/dev/kfd", renderNodes[0]},
		NodeAdvice: "Load the amdgpu kernel module. Give a container /dev/kfd and /dev/dri.",
		Variables: []Variable{
			{Name: "ROCR_VISIBLE_DEVICES", Values: "GPUs' numbers from 0 or UUIDs, with commas between"},
			{Name: "GPU_DEVICE_ORDINAL", Values: "GPUs' numbers from 0 or UUIDs, with commas between"},
			{Name: "HSA_OVERRIDE_GFX_VERSION", Values: "three numbers, as in 10.3.0", Valid: `\d+\.\d+\.\d+`},
			{Name: "ROC_ENABLE_PRE_VEGA", Values: "1 for gfx8 GPUs, such as Polaris, up to ROCm 5.7", On: "1"},
		},
	},
	{
		Title: "AMD's legacy driver", Libraries: []string{"libamdocl-orca64.so", "libamdocl-orca32.so"},
		Folders:   []string{"/opt/amdgpu{-pro,}/{lib/*-linux-*,lib64}"},
		PCIVendor: "0x1002", Nodes: renderNodes, NodeAdvice: "Load the amdgpu kernel module. Give a container /dev/dri.",
	},
	intelGPU("Intel's GPU driver", "libigdrcl.so"),
	intelGPU("Intel's driver for Gen8 to Gen11 GPUs", "libigdrcl_legacy1.so"),
	{
		Title: "Intel's CPU runtime", Libraries: []string{"libintelocl.so", "intelocl64.dll"},
		Folders: []string{
			"/opt/intel/oneapi/{redist/lib,lib,compiler/*/lib,compiler/*/linux/lib/x64,compiler/*/linux/compiler/lib/intel64_lin,tbb/*/lib,tbb/*/lib/intel64/gcc4.8}",
			"/opt/intel/{oclcpuexp*/x64,opencl_compilers_and_libraries_*/linux/compiler/lib/intel64_lin}",
			"${ProgramFiles(x86)}/Intel/oneAPI/{compiler/*/bin,compiler/*/windows/lib/x64,tbb/*/bin}",
			"${ProgramFiles(x86)}/Common Files/Intel/Shared Libraries{/bin,}",
			"$CONDA_PREFIX/{lib,Library/bin,Library/lib}/intel-ocl-cpu",
		},
	},
	{
		Title: "Mesa's rusticl", Libraries: []string{"libRusticlOpenCL.so.1"}, Platform: "rusticl", Nodes: renderNodes,
		Variables: []Variable{{
			Name: "RUSTICL_ENABLE", Values: "Mesa's drivers, with commas between, such as radeonsi, iris, nouveau, panfrost, freedreno, asahi, zink or llvmpipe",
			Valid: listOf(`(radeonsi|iris|nouveau|panfrost|panthor|freedreno|msm|kgsl|asahi|zink|llvmpipe|lp|swrast|r300|r600|i915|crocus|v3d|vc4|etnaviv|`+
				`lima|tegra|virtio_gpu|vmwgfx|kmsro|rocket|ethosu|qaic|earthqaic)(:\d+)?(,\d+)*`, ","),
			ByKernelDriver: map[string]string{
				"amdgpu": "radeonsi", "radeon": "radeonsi,r600", "i915": "iris", "xe": "iris", "nouveau": "nouveau", "panfrost": "panfrost",
				"panthor": "panfrost", "msm": "freedreno", "asahi": "asahi", "powervr": "zink",
			},
			Software: "llvmpipe",
		}},
	},
	{
		Title: "Mesa's Clover", Libraries: []string{"libMesaOpenCL.so.1"}, Platform: "Clover", Nodes: renderNodes,
		Variables: []Variable{{Name: "LP_CL", Values: "1 for a device that runs on the CPU", Software: "1"}},
	},
	{
		Title: "PoCL", Libraries: []string{"libpocl.so.2", "pocl.dll"}, Platform: "Portable Computing Language",
		Variables: []Variable{{
			Name: "POCL_DEVICES", Values: "PoCL's drivers, with spaces between, such as pthread, basic or cuda, and from PoCL 4 cpu",
			Valid: listOf(`pthread|basic|cpu|cpu-minimal|cpu-tbb|cuda|CUDA|vulkan|VULKAN|level0|remote|proxy|hsa|ttasim|accel|almaif`, " +"),
		}},
	},
	{
		Title: "Arm's Mali driver", Libraries: []string{"libMaliOpenCL.so.1", "libmali.so.1", "libmali.so", "libmali-*.so"}, Platform: "ARM Platform",
		Folders: []string{libraryFolders + "/{mali,mali-egl}"},
		Nodes:   []string{"/dev/mali[0-9]*"}, NodeAdvice: "Run a kernel with Arm's own Mali driver. Under panfrost or panthor, use Mesa's rusticl instead.",
	},
	{
		Title: "Qualcomm's Adreno driver", Libraries: []string{"libOpenCL_adreno.so.1", "libOpenCL_adreno.so"}, Platform: "QUALCOMM Snapdragon(TM)",
		Nodes: []string{"/dev/kgsl-3d0"},
	},
	{
		Title: "Vivante's driver", Libraries: []string{"libVivanteOpenCL.so"}, Platform: "Vivante OpenCL Platform",
		Nodes: []string{"/dev/galcore"}, NodeAdvice: "Load the galcore kernel module.",
	},
	{Title: "Imagination's PowerVR driver", Libraries: []string{"libPVROCL.so.1", "libPVROCL.so"}},
	{
		Title: "VC4CL", Libraries: []string{"libVC4CL.so"}, Platform: "OpenCL for the Raspberry Pi VideoCore IV GPU",
		Nodes: []string{"/dev/vcio", "/dev/vcsm*"},
	},
}

func intelGPU(title, library string) *Driver {
	return &Driver{
		Title: title, Libraries: []string{library},
		Folders:   []string{libraryFolders + "/intel-opencl", "$CONDA_PREFIX/lib/intel-opencl"},
		PCIVendor: "0x8086", Nodes: renderNodes, NodeAdvice: "Load the i915 or xe kernel module. Give a container /dev/dri.",
		Variables: []Variable{{Name: "ZE_AFFINITY_MASK", Values: "GPUs' numbers from 0, or GPU.TILE, with commas between", Valid: "default|" + listOf(`\d+(\.\d+)*`, ",")}},
	}
}

func listOf(item, separator string) string {
	return "(" + item + ")(" + separator + "(" + item + "))*"
}
