package imitate

import (
	"strconv"
	"strings"

	"clmux/internal/cl"
	"clmux/loader/builtin/imitate/internal/shown"
)

// offers lists what extensions add. A row has extensions, a colon, and then functions and values of param_name. A
// function's name may end in * to stand for several, and the first row that matches counts. Other vendors'
// functions are known by their suffix.
const offers = `cl_khr_gl_event: clCreateEventFromGLsyncKHR
cl_khr_gl_sharing cl_APPLE_gl_sharing: clCreateFromGL* clGetGL* clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects
cl_khr_egl_image: clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR
cl_khr_egl_event: clCreateEventFromEGLSyncKHR
cl_khr_d3d10_sharing: clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR
cl_khr_d3d10_sharing: clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
cl_khr_d3d11_sharing: clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR
cl_khr_d3d11_sharing: clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
cl_khr_dx9_media_sharing: clGetDeviceIDsFromDX9MediaAdapterKHR clCreateFromDX9MediaSurfaceKHR
cl_khr_dx9_media_sharing: clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR
cl_khr_fp64 cl_amd_fp64: 1032
cl_khr_fp16: 1033
cl_khr_image2d_from_buffer: 104A-104B
cl_khr_il_program: clCreateProgramWithILKHR 105B 1169
cl_khr_extended_versioning: 0906-0907 105E-1062
cl_khr_device_uuid: 106A-106E
cl_khr_integer_dot_product: 1073-1075
cl_khr_kernel_clock: 1076
cl_khr_spirv_queries: 12B9-12BB
cl_khr_spir: 40E0
cl_khr_pci_bus_info: 410F
cl_khr_terminate_context: clTerminateContextKHR 2031
cl_khr_create_command_queue: clCreateCommandQueueWithPropertiesKHR
cl_khr_subgroups cl_intel_subgroups: clGetKernelSubGroupInfoKHR
cl_khr_subgroup_named_barrier: 2035
cl_khr_suggested_local_work_size: clGetKernelSuggestedLocalWorkSizeKHR
cl_khr_semaphore: clCreateSemaphoreWithPropertiesKHR clEnqueueWaitSemaphoresKHR clEnqueueSignalSemaphoresKHR
cl_khr_semaphore: clGetSemaphoreInfoKHR clRetainSemaphoreKHR clReleaseSemaphoreKHR 2036 204C
cl_khr_external_semaphore: clGetSemaphoreHandleForTypeKHR 2037-2038 204D-204E
cl_khr_external_semaphore_sync_fd: clReImportSemaphoreSyncFdKHR
cl_khr_external_memory: clEnqueueAcquireExternalMemObjectsKHR clEnqueueReleaseExternalMemObjectsKHR 2044 204F 2052
cl_khr_command_buffer: clCreateCommandBufferKHR clFinalizeCommandBufferKHR clRetainCommandBufferKHR clReleaseCommandBufferKHR
cl_khr_command_buffer: clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR clCommand* 129A 12A9-12AA
cl_khr_command_buffer_mutable_dispatch: clUpdateMutableCommandsKHR clGetMutableCommandInfoKHR 12B0
cl_khr_command_buffer_multi_device: clRemapCommandBufferKHR 0908 12AB-12AC
cl_khr_unified_svm: clSVMAllocWithPropertiesKHR clSVMFreeWithPropertiesKHR clGetSVM* 0909 1077
cl_ext_device_fission: clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT 4054-4058
cl_ext_migrate_memobject: clEnqueueMigrateMemObjectEXT
cl_ext_buffer_device_address: clSetKernelArgDevicePointerEXT
cl_ext_image_requirements_info: clGetImageRequirementsInfoEXT
cl_ext_cxx_for_opencl: 4230
cl_ext_float_atomics: 4231-4233
cl_nv_device_attribute_query: 4000-400A
cl_amd_device_attribute_query: 4030-4034 4036-404C
cl_arm_shared_virtual_memory: clSVMAllocARM clSVMFreeARM clEnqueueSVMFreeARM clEnqueueSVMMemcpyARM clEnqueueSVMMemFillARM
cl_arm_shared_virtual_memory: clEnqueueSVMMapARM clEnqueueSVMUnmapARM clSetKernelArgSVMPointerARM clSetKernelExecInfoARM 40B6
cl_arm_import_memory cl_arm_import_memory_host cl_arm_import_memory_dma_buf: clImportMemoryARM
cl_arm_core_id: 40BF
cl_intel_unified_shared_memory: clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemFreeINTEL clMemBlockingFreeINTEL
cl_intel_unified_shared_memory: clGetMemAllocInfoINTEL clSetKernelArgMemPointerINTEL clEnqueueMemFillINTEL clEnqueueMemcpyINTEL
cl_intel_unified_shared_memory: clEnqueueMemAdviseINTEL clEnqueueMigrateMemINTEL clEnqueueMemsetINTEL 4190-4194
cl_intel_create_buffer_with_properties: clCreateBufferWithPropertiesINTEL
cl_intel_va_api_media_sharing: clGetDeviceIDsFromVA_API* clCreateFromVA_API* clEnqueueAcquireVA_API* clEnqueueReleaseVA_API*
cl_intel_required_subgroup_size: 4108
cl_intel_planar_yuv: 417E-417F
cl_intel_command_queue_families: 418B
cl_intel_device_attribute_query: 4250-4256
cl_qcom_ext_host_ptr: clGetDeviceImageInfoQCOM 40A0-40A1`

// offeredBy returns the extensions, with spaces between them, of the first item that matches; or "".
func offeredBy(matches func(item string) bool) string {
	for row := range strings.SplitSeq(offers, "\n") {
		extensions, items, _ := strings.Cut(row, ":")
		for item := range strings.FieldsSeq(items) {
			if matches(item) {
				return extensions
			}
		}
	}
	return ""
}

func extensionsOfFunction(name string) string {
	return offeredBy(func(item string) bool { return shown.Matches(item, name) })
}

func extensionsOfQuery(query uint32) string {
	const digits = 4
	return offeredBy(func(item string) bool {
		if strings.HasPrefix(item, "cl") {
			return false
		}
		first, _ := strconv.ParseUint(item[:digits], 16, 32)
		last, _ := strconv.ParseUint(item[len(item)-digits:], 16, 32)
		return first <= uint64(query) && uint64(query) <= last
	})
}

// lacksAll reports whether each extension of a list that is not empty is missing.
func lacksAll(extensions string, lacks func(extension string) bool) bool {
	for extension := range strings.FieldsSeq(extensions) {
		if !lacks(extension) {
			return false
		}
	}
	return extensions != ""
}

func firstOf(extensions string) string {
	first, _, _ := strings.Cut(extensions, " ")
	return first
}

// vendorOf also knows the one suffix that is not all capitals.
func vendorOf(name string) string {
	if strings.HasSuffix(name, "PoCL") {
		return "PoCL"
	}
	return cl.SuffixOf(name)
}
