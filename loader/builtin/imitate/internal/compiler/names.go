package compiler

import "strings"

// The tables are strings, since the library keeps pointers out of its static data.

// The names by which target.provides knows the optional types.
const (
	doubles = "cl_khr_fp64"
	halves  = "cl_khr_fp16"
	longs   = "cles_khr_int64"
	images  = "__opencl_c_images"
)

// unlistedMacros are the extensions and features that Clang may define although the real device does not list them.
const unlistedMacros = `cl_khr_fp64 cl_amd_fp64 cl_khr_fp16 cles_khr_int64 cl_khr_byte_addressable_store
cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics
cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_ext_float_atomics
cl_khr_3d_image_writes cl_khr_depth_images cl_khr_gl_msaa_sharing cl_khr_mipmap_image cl_khr_mipmap_image_writes cl_khr_srgb_image_writes
cl_khr_subgroups cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce cl_khr_subgroup_extended_types cl_khr_subgroup_rotate
cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative
cl_khr_extended_bit_ops cl_khr_integer_dot_product cl_khr_kernel_clock cl_khr_spir cl_khr_icd cl_khr_gl_sharing cl_khr_gl_event
cl_khr_d3d10_sharing cl_khr_select_fprounding_mode cl_amd_media_ops cl_amd_media_ops2
cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8 cl_arm_integer_dot_product_accumulate_int16
cl_arm_integer_dot_product_accumulate_saturate_int8
cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long cl_intel_required_subgroup_size
cl_intel_device_side_avc_motion_estimation
__opencl_c_3d_image_writes __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_all_devices
__opencl_c_atomic_scope_device __opencl_c_device_enqueue __opencl_c_fp16 __opencl_c_fp64 __opencl_c_generic_address_space __opencl_c_images
__opencl_c_int64 __opencl_c_pipes __opencl_c_program_scope_global_variables __opencl_c_read_write_images __opencl_c_subgroups
__opencl_c_work_group_collective_functions __opencl_c_integer_dot_product_input_4x8bit{,_packed}
__opencl_c_kernel_clock_scope_{device,work_group,sub_group} __opencl_c_ext_fp16_{global,local}_atomic_load_store
__opencl_c_ext_fp{16,32,64}_{global,local}_atomic_{add,min_max}`

const (
	vectors   = "{2,3,4,8,16}"
	widths    = "{,2,3,4,8,16}"
	roundings = "{,_rte,_rtz,_rtp,_rtn}"

	doubleTypes = "double double2 double3 double4 double8 double16"
)

// Each line of these tables has the extensions or features of which a device needs one, a colon, and the names that they declare.
// Braces hold alternatives, as in a shell.
const (
	// The scalar half is missing because any device may point to one, and long because "unsigned" may precede it.
	optionalTypes = doubles + ": " + doubleTypes + " atomic_double\n" +
		halves + ": half" + vectors + "\n" +
		longs + ": long" + vectors + " ulong" + widths + "\n" +
		"cl_khr_int64_base_atomics: atomic_{long,ulong,double}\n" +
		images + ": image{1d,1d_array,1d_buffer,2d,2d_array,3d}_t\n" +
		"cl_khr_depth_images: image2d{,_array}_depth_t\n" +
		"cl_khr_gl_msaa_sharing: image2d{,_array}_msaa{,_depth}_t"

	optionalFunctions = doubles + ": as_double" + widths + " convert_double" + widths + roundings + "\n" +
		halves + ": as_half" + widths + " convert_half" + widths + roundings + " {read,write}_imageh\n" +
		longs + ": as_{,u}long" + widths + " convert_{,u}long" + widths + "{,_sat}" + roundings + `
cl_khr_subgroups __opencl_c_subgroups cl_intel_subgroups: get_{,max_}sub_group_size get_{,enqueued_}num_sub_groups get_sub_group_{,local_}id
cl_khr_subgroups __opencl_c_subgroups cl_intel_subgroups: sub_group_{barrier,all,any,broadcast} sub_group_{reduce,scan_inclusive,scan_exclusive}_{add,min,max}
cl_khr_subgroup_ballot: sub_group_{non_uniform_broadcast,broadcast_first,inverse_ballot} get_sub_group_{eq,ge,gt,le,lt}_mask
cl_khr_subgroup_ballot: sub_group_ballot{,_bit_extract,_bit_count,_inclusive_scan,_exclusive_scan,_find_lsb,_find_msb}
cl_khr_subgroup_non_uniform_vote: sub_group_elect sub_group_non_uniform_{all,any,all_equal}
cl_khr_subgroup_non_uniform_arithmetic: sub_group_non_uniform_{reduce,scan_inclusive,scan_exclusive}_{add,mul,min,max,and,or,xor,logical_and,logical_or,logical_xor}
cl_khr_subgroup_clustered_reduce: sub_group_clustered_reduce_{add,mul,min,max,and,or,xor,logical_and,logical_or,logical_xor}
cl_khr_subgroup_shuffle: sub_group_shuffle{,_xor}
cl_khr_subgroup_shuffle_relative: sub_group_shuffle_{up,down}
cl_khr_subgroup_rotate: sub_group_{,clustered_}rotate
cl_intel_subgroups: intel_sub_group_shuffle{,_up,_down,_xor} intel_sub_group_block_{read,write}{,_ui,_us,_uc,_ul}{,2,4,8}`

	// featureFunctions are part of OpenCL C 2.0, and optional from 3.0 on.
	featureFunctions = `__opencl_c_work_group_collective_functions: work_group_{all,any,broadcast} work_group_{reduce,scan_inclusive,scan_exclusive}_{add,min,max}
__opencl_c_generic_address_space: to_{global,local,private} get_fence
__opencl_c_pipes: {read,write}_pipe {reserve,commit}_{read,write}_pipe get_pipe_{num,max}_packets
__opencl_c_device_enqueue: enqueue_{kernel,marker} get_default_queue ndrange_{1,2,3}D
__opencl_c_atomic_scope_all_devices: memory_scope_all_{,svm_}devices
__opencl_c_atomic_order_seq_cst: memory_order_seq_cst atomic_{store,load,exchange} atomic_compare_exchange_{strong,weak}
__opencl_c_atomic_order_seq_cst: atomic_fetch_{add,sub,or,xor,and,min,max} atomic_flag_{test_and_set,clear}`

	// wideAtomics share their names with the functions for 32 bits. Each has its parameters, of which p is the pointer.
	wideAtomics = `cl_khr_int64_base_atomics: atom_{add,sub,xchg}(p,a) atom_{inc,dec}(p) atom_cmpxchg(p,a,b)
cl_khr_int64_extended_atomics: atom_{min,max,and,or,xor}(p,a)`
)

// names steps through what a list of patterns stands for.
type names struct {
	patterns string
	// index numbers the choices in the first pattern, with its first braces as the lowest digit.
	index int
	room  [80]byte
}

// next returns "" at the end. The name lasts until the next call.
func (n *names) next() string {
	n.patterns = strings.TrimLeft(n.patterns, " \n")
	end := strings.IndexAny(n.patterns, " \n")
	if end < 0 {
		end = len(n.patterns)
	}
	length, digits, isLast := 0, n.index, true
	for rest := n.patterns[:end]; rest != ""; {
		var text, choices string
		text, rest, _ = strings.Cut(rest, "{")
		choices, rest, _ = strings.Cut(rest, "}")
		count := strings.Count(choices, ",") + 1
		for range digits % count {
			_, choices, _ = strings.Cut(choices, ",")
		}
		choice, _, hasMore := strings.Cut(choices, ",")
		length += copy(n.room[length:], text)
		length += copy(n.room[length:], choice)
		digits, isLast = digits/count, isLast && !hasMore
	}
	if n.index++; isLast {
		n.patterns, n.index = n.patterns[end:], 0
	}
	return textOf(n.room[:length])
}
