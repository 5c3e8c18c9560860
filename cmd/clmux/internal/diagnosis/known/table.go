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

// Drivers is the table. Each row names its sources, and what in it is not confirmed by the vendor's own material.
// clmux has been run on NVIDIA's driver, PoCL, Intel's CPU runtime, and rusticl and Clover on the CPU.
// The other rows are tested only with fake drivers.
// Oclgrind is left out: it is a simulator, which its own launcher loads.
var Drivers = []*Driver{
	// Sources: NVIDIA/libnvidia-container (src/nvc_info.c, src/nvc_internal.h), and
	// https://docs.nvidia.com/cuda/cuda-programming-guide/05-appendices/environment-variables.html.
	// Not confirmed: /usr/local/nvidia, that CUDA_VISIBLE_DEVICES applies to OpenCL, and the lack of OpenCL on WSL, which users report.
	{
		Title: "NVIDIA's driver", Libraries: []string{"libnvidia-opencl.so.1"}, Platform: "NVIDIA CUDA",
		Folders:   []string{"/usr/local/nvidia/lib{64,}"},
		PCIVendor: "0x10de", Nodes: []string{"/dev/nvidiactl", "/dev/nvidia[0-9]*", "/dev/nvidia-uvm"},
		NodeAdvice: "Load the nvidia and nvidia_uvm kernel modules, as nvidia-modprobe does. Start a container with the GPU and the compute capability.",
		OnWSL:      "NVIDIA offers CUDA on WSL, but no OpenCL.",
		Variables:  []Variable{{Name: "CUDA_VISIBLE_DEVICES", Selects: true, Values: "GPUs' numbers from 0 or UUIDs, with commas between"}},
	},
	// Sources: ROCm/clr (opencl/config, rocclr/utils/flags.hpp, rocclr/device/device.hpp, rocclr/device/rocm/rocdevice.cpp),
	// ROCm/ROCT-Thunk-Interface (src/openclose.c, src/fmm.c, src/topology.c),
	// ROCm/TheRock (core/CMakeLists.txt, docs/packaging/nativepackage_dependency_tree.md), and
	// https://rocm.docs.amd.com/en/docs-6.1.2/conceptual/gpu-isolation.html.
	// Not confirmed: the folders outside /opt/rocm*.
	{
		Title: "AMD's driver", Libraries: []string{"libamdocl64.so", "libamdocl32.so"},
		Folders: []string{
			"/opt/rocm*/{core*/,}lib{/opencl,}", "/opt/rocm*/{opencl/lib,opencl/lib/x86_64,lib64}",
			"/opt/amdgpu{-pro,}/{lib/*-linux-*,lib64}", "/opt/AMDAPP*/lib/x86{_64,}{/sdk,}",
		},
		PCIVendor: "0x1002", Nodes: []string{"/dev/kfd", renderNodes[0]},
		NodeAdvice: "Load the amdgpu kernel module. Give a container /dev/kfd and /dev/dri.",
		Variables: []Variable{
			{Name: "ROCR_VISIBLE_DEVICES", Selects: true, Values: "GPUs' numbers from 0 or UUIDs, with commas between"},
			{Name: "GPU_DEVICE_ORDINAL", Selects: true, Values: "GPUs' numbers from 0 or UUIDs, with commas between"},
			{Name: "HSA_OVERRIDE_GFX_VERSION", Values: "three numbers, as in 10.3.0", Valid: `\d+\.\d+\.\d+`},
			{Name: "ROC_ENABLE_PRE_VEGA", Values: "1 for gfx8 GPUs, such as Polaris, up to ROCm 5.7", On: "1"},
		},
	},
	// Nothing in this row is confirmed.
	{
		Title: "AMD's legacy driver", Libraries: []string{"libamdocl-orca64.so", "libamdocl-orca32.so"},
		Folders:   []string{"/opt/amdgpu{-pro,}/{lib/*-linux-*,lib64}"},
		PCIVendor: "0x1002", Nodes: renderNodes, NodeAdvice: "Load the amdgpu kernel module. Give a container /dev/dri.",
	},
	// Sources: intel/compute-runtime (LEGACY_PLATFORMS.md, scripts/packaging/opencl/sles_15/SPECS/opencl.spec,
	// shared/source/execution_environment/execution_environment.cpp), and conda-forge/intel-compute-runtime-feedstock (recipe/meta.yaml).
	// Not confirmed: the name libigdrcl_legacy1.so, and the device files.
	intelGPU("Intel's GPU driver", "libigdrcl.so"),
	intelGPU("Intel's driver for Gen8 to Gen11 GPUs", "libigdrcl_legacy1.so"),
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
		Title: "Mesa's rusticl", Libraries: []string{"libRusticlOpenCL.so.1"}, Platform: "rusticl", Nodes: renderNodes,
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
	},
	{
		Title: "Mesa's Clover", Libraries: []string{"libMesaOpenCL.so.1"}, Platform: "Clover", Nodes: renderNodes,
		Variables: []Variable{{Name: "LP_CL", Values: "1 for a device that runs on the CPU", Software: "1"}},
	},
	// Sources: pocl/pocl (CMakeLists.txt, doc/sphinx/source/using.rst, lib/CL/devices).
	{
		Title: "PoCL", Libraries: []string{"libpocl.so.2", "pocl.dll"}, Platform: "Portable Computing Language",
		Variables: []Variable{{
			// Case matters: PoCL 3.0 takes CUDA and VULKAN, and later releases take cuda and vulkan.
			Name: "POCL_DEVICES", Selects: true, Values: "PoCL's drivers, with spaces between, such as pthread, basic or cuda, and from PoCL 4 cpu",
			Valid: listOf(`pthread|basic|cpu|cpu-minimal|cpu-tbb|cuda|CUDA|vulkan|VULKAN|level0|remote|proxy|hsa|ttasim|accel|almaif`, " +"),
		}},
	},
	// Sources: tsukumijima/libmali-rockchip, a fork of Rockchip's libmali (meson.build), and
	// Freescale/meta-freescale (recipes-graphics/mali/mali-imx.inc).
	// Not confirmed: /dev/maliN, mali-egl, libmali-*.so and the platform's name.
	{
		Title: "Arm's Mali driver", Libraries: []string{"libMaliOpenCL.so.1", "libmali.so.1", "libmali.so", "libmali-*.so"}, Platform: "ARM Platform",
		Folders: []string{libraryFolders + "/{mali,mali-egl}"},
		Nodes:   []string{"/dev/mali[0-9]*"}, NodeAdvice: "Run a kernel with Arm's own Mali driver. Under panfrost or panthor, use Mesa's rusticl instead.",
	},
	// Sources: qualcomm-linux/meta-qcom (recipes-graphics/adreno, recipes-graphics/kgsl-dlkm).
	// Not confirmed: the platform's name, and the library's full name, since the recipe gives only libOpenCL_*.so.*.
	{
		Title: "Qualcomm's Adreno driver", Libraries: []string{"libOpenCL_adreno.so.1", "libOpenCL_adreno.so"}, Platform: "QUALCOMM Snapdragon(TM)",
		Nodes: []string{"/dev/kgsl-3d0"},
	},
	// Sources: Freescale/meta-freescale (recipes-graphics/imx-gpu-viv/imx-gpu-viv-6.inc, recipes-core/udev/udev-rules-imx/10-imx.rules).
	// Not confirmed: the platform's name.
	{
		Title: "Vivante's driver", Libraries: []string{"libVivanteOpenCL.so"}, Platform: "Vivante OpenCL Platform",
		Nodes: []string{"/dev/galcore"}, NodeAdvice: "Load the galcore kernel module.",
	},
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

func intelGPU(title, library string) *Driver {
	return &Driver{
		Title: title, Libraries: []string{library},
		Folders:   []string{libraryFolders + "/intel-opencl", "$CONDA_PREFIX/lib/intel-opencl"},
		PCIVendor: "0x8086", Nodes: renderNodes, NodeAdvice: "Load the i915 or xe kernel module. Give a container /dev/dri.",
		Variables: []Variable{{Name: "ZE_AFFINITY_MASK", Selects: true, Values: "GPUs' numbers from 0, or GPU.TILE, with commas between", Valid: "default|" + listOf(`\d+(\.\d+)*`, ",")}},
	}
}

func listOf(item, separator string) string {
	return "(" + item + ")(" + separator + "(" + item + "))*"
}
