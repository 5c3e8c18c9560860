package known

import (
	"strings"

	"clmux/registry/gpudriver"
)

// commonFolders may hold any driver or dependency.
var commonFolders = append(strings.Fields(gpudriver.CommonFolders),
	// WSL shows the drivers of Windows here.
	"/usr/lib/wsl/{lib,drivers/*}",
	"$CONDA_PREFIX/{lib,Library/bin}",
)

const (
	rusticlLibrary = "libRusticlOpenCL.so.1"
	adrenoDLL      = "OpenCL_adreno.dll"
	nvidiaOnWSL    = "NVIDIA offers CUDA on WSL, but no OpenCL."
)

var renderNodes = []string{gpudriver.RenderNodes}

// Drivers is the table. Each row names its sources, and what in it is not confirmed by the vendor's own material.
// clmux has been run on NVIDIA's driver, PoCL, Intel's CPU runtime, and rusticl and Clover on the CPU.
// The other rows are tested only with fake drivers.
// Oclgrind is left out: it is a simulator, which its own launcher loads.
var Drivers = []*Driver{
	// Source: https://docs.nvidia.com/cuda/cuda-programming-guide/05-appendices/environment-variables.html.
	// Not confirmed: that CUDA_VISIBLE_DEVICES applies to OpenCL, and the lack of OpenCL on WSL, which users report.
	withFacts(gpudriver.NVIDIA, Driver{
		NodeAdvice: "Load the nvidia and nvidia_uvm kernel modules, as nvidia-modprobe does. Start a container with the GPU and the compute capability.",
		OnWSL:      nvidiaOnWSL,
		Variables:  []Variable{{Name: "CUDA_VISIBLE_DEVICES", Selects: true, Values: "GPUs' numbers from 0 or UUIDs, with commas between"}},
	}),
	// Sources: ROCm/clr (rocclr/utils/flags.hpp, rocclr/device/device.hpp, rocclr/device/rocm/rocdevice.cpp), and
	// https://rocm.docs.amd.com/en/docs-6.1.2/conceptual/gpu-isolation.html.
	withFacts(gpudriver.AMD, Driver{
		NodeAdvice: "Load the amdgpu kernel module. Give a container /dev/kfd and /dev/dri.",
		Variables: []Variable{
			{Name: "ROCR_VISIBLE_DEVICES", Selects: true, Values: "GPUs' numbers from 0 or UUIDs, with commas between"},
			{Name: "GPU_DEVICE_ORDINAL", Selects: true, Values: "GPUs' numbers from 0 or UUIDs, with commas between"},
			{Name: "HSA_OVERRIDE_GFX_VERSION", Values: "three numbers, as in 10.3.0", Valid: `\d+\.\d+\.\d+`},
			{Name: "ROC_ENABLE_PRE_VEGA", Values: "1 for gfx8 GPUs, such as Polaris, up to ROCm 5.7", On: "1"},
		},
	}),
	withFacts(gpudriver.AMDLegacy, Driver{NodeAdvice: "Load the amdgpu kernel module. Give a container /dev/dri."}),
	// Sources: intel/compute-runtime (shared/source/execution_environment/execution_environment.cpp), and
	// conda-forge/intel-compute-runtime-feedstock (recipe/meta.yaml). Doubles is from the former's opencl/doc/FAQ.md,
	// and Workaround from https://github.com/intel/compute-runtime/issues/710 and 716.
	intelGPU(gpudriver.Intel),
	intelGPU(gpudriver.IntelLegacy),
	// Sources: intel/llvm (sycl/doc/GetStartedGuide.md), conda-forge/intel-compiler-repack-feedstock (recipe),
	// https://www.intel.com/content/www/cn/zh/developer/articles/technical/intel-cpu-runtime-for-opencl-applications-with-sycl-support.html, and
	// https://www.intel.com/content/www/us/en/docs/opencl-sdk/developer-reference-cpu-runtime/2018/installable-client-driver-on-linux-os.html.
	// Not confirmed: the oneAPI folders, and which folder under Shared Libraries holds the DLL.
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
	// Sources, for Clover too: copies of Mesa's docs/envvars.rst, src/gallium/frontends/rusticl/mesa/pipe/device.rs,
	// src/gallium/targets/rusticl/meson.build and llvmpipe's screen code.
	// Not confirmed: ByKernelDriver, and the rarer names in Valid.
	{
		Title: "Mesa's rusticl", Libraries: []string{rusticlLibrary}, Platform: "rusticl", Nodes: renderNodes,
		Variables: []Variable{{
			// It replaces the build's default list. A value such as radeonsi:0,2 picks devices.
			Name: "RUSTICL_ENABLE", Selects: true, Values: "Mesa's drivers, with commas between, such as radeonsi, iris, nouveau, panfrost, freedreno, asahi, zink or llvmpipe",
			Valid: listOf(`(radeonsi|iris|nouveau|panfrost|panthor|freedreno|msm|kgsl|asahi|zink|llvmpipe|lp|swrast|r300|r600|i915|crocus|v3d|vc4|etnaviv|`+
				`lima|tegra|virtio_gpu|vmwgfx|kmsro|rocket|ethosu|qaic|earthqaic)(:\d+)?(,\d+)*`, ","),
			ByKernelDriver: map[string]string{
				"amdgpu": "radeonsi", "radeon": "radeonsi,r600", "i915": "iris", "xe": "iris", "nouveau": "nouveau", "panfrost": "panfrost",
				"panthor": "panfrost", "msm": "freedreno", "asahi": "asahi", "powervr": "zink",
			},
			Software: "llvmpipe",
		}},
		Doubles: Switch{Variables: []string{"RUSTICL_FEATURES=fp64"}, IsList: true, Why: "rusticl leaves it off by default, since it may be unstable or not conform."},
	},
	{
		Title: "Mesa's Clover", Libraries: []string{"libMesaOpenCL.so.1"}, Platform: "Clover", Nodes: renderNodes,
		Variables: []Variable{{Name: "LP_CL", Values: "1 for a device that runs on the CPU", Software: "1"}},
	},
	// Sources: pocl/pocl (CMakeLists.txt, doc/sphinx/source/using.rst, lib/CL/devices).
	{
		Title: "PoCL", Libraries: []string{"libpocl.so.2", "pocl.dll"}, Platform: "Portable Computing Language", CacheVariable: "POCL_CACHE_DIR",
		Variables: []Variable{{
			// Case matters: PoCL 3.0 takes CUDA and VULKAN, and later releases take cuda and vulkan.
			Name: "POCL_DEVICES", Selects: true, Values: "PoCL's drivers, with spaces between, such as pthread, basic or cuda, and from PoCL 4 cpu",
			Valid: listOf(`pthread|basic|cpu|cpu-minimal|cpu-tbb|cuda|CUDA|vulkan|VULKAN|level0|remote|proxy|hsa|ttasim|accel|almaif`, " +"),
		}},
	},
	withFacts(gpudriver.Mali, Driver{NodeAdvice: "Run a kernel with Arm's own Mali driver. Under panfrost or panthor, use Mesa's rusticl instead."}),
	// Not confirmed: the library and folder for Windows, which users report of Snapdragon X machines.
	withFacts(gpudriver.Adreno, Driver{Libraries: []string{adrenoDLL}, Folders: []string{"$SystemRoot/System32/DriverStore/FileRepository/qcdx*.inf_arm64_*"}}),
	withFacts(gpudriver.Vivante, Driver{NodeAdvice: "Load the galcore kernel module."}),
	// Source: the names of the files in TexasInstruments/ti-img-rogue-umlibs (targetfs).
	// Not confirmed: the name libPVROCL.so.1. The row has no device file.
	{Title: "Imagination's PowerVR driver", Libraries: []string{"libPVROCL.so.1", "libPVROCL.so"}},
	// Sources: doe300/VC4CL (Readme.md, src/CMakeLists.txt, src/hal, src/vc4cl_config.h).
	// In some configurations it also opens /dev/mem, which needs root. The doctor does not check that.
	{
		Title: "VC4CL", Libraries: []string{"libVC4CL.so"}, Platform: "OpenCL for the Raspberry Pi VideoCore IV GPU",
		Nodes: []string{"/dev/vcio", "/dev/vcsm*"},
	},
}

// withFacts completes a row with what the library's table says of the driver.
func withFacts(id gpudriver.ID, row Driver) *Driver {
	facts := gpudriver.Row(id)
	row.Title, row.Platform, row.PCIVendor = facts.Title, facts.Platform, facts.PCIVendor()
	row.Libraries, row.Folders = append(strings.Fields(facts.Libraries), row.Libraries...), append(strings.Fields(facts.Folders), row.Folders...)
	row.Nodes = strings.Fields(facts.Nodes)
	return &row
}

func intelGPU(id gpudriver.ID) *Driver {
	return withFacts(id, Driver{
		Folders: []string{"$CONDA_PREFIX/lib/intel-opencl"}, NodeAdvice: "Load the i915 or xe kernel module. Give a container /dev/dri.",
		Variables: []Variable{{Name: "ZE_AFFINITY_MASK", Selects: true, Values: "GPUs' numbers from 0, or GPU.TILE, with commas between", Valid: "default|" + listOf(`\d+(\.\d+)*`, ",")}},
		Doubles: Switch{
			Variables: []string{"OverrideDefaultFP64Settings=1", "IGC_EnableDPEmulation=1"},
			Why:       "The driver can emulate it, which is slower, and which Intel does not claim to conform.",
		},
		Workaround: Switch{
			Variables: []string{"NEOReadDebugKeys=1", "OverrideGpuAddressSpace=48"},
			Why:       "It has to be told the size of the GPU's address space, as older releases do from Linux 6.8 on.",
		},
	})
}

func listOf(item, separator string) string {
	return "(" + item + ")(" + separator + "(" + item + "))*"
}
