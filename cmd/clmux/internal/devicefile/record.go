package devicefile

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/description"
)

// Ask returns a driver's answer to a query, and whether it gave one.
type Ask func(query uint32) (answer []byte, ok bool)

// RecordPlatform asks a platform every query that its version has.
func RecordPlatform(ask Ask) Record {
	return record(ask, true, cl.PlatformVersion, cl.PlatformExtensions)
}

// RecordDevice asks a device every query that its version and extensions have.
func RecordDevice(ask Ask) Record { return record(ask, false, cl.DeviceVersion, cl.DeviceExtensions) }

// subject is the device or platform that is being asked.
type subject struct {
	ask        Ask
	version    cl.Version
	extensions []string
}

func record(ask Ask, isPlatform bool, versionQuery, extensionsQuery uint32) (r Record) {
	version, _ := ask(versionQuery)
	extensions, _ := ask(extensionsQuery)
	s := subject{ask: ask, extensions: strings.Fields(cl.TextIn(extensions))}
	s.version, _ = cl.VersionAfter(string(version), versionPrefix)
	for _, q := range slices.Concat(queries, structuredQueries) {
		if q.isPlatforms() != isPlatform || !s.has(&q) {
			continue
		}
		if q.name == queueProperties && s.version >= cl.Version20 {
			q.name = hostQueueProperties
		}
		if bytes, isAnswered := ask(q.number); isAnswered {
			if answer, fits := q.decode(bytes); fits {
				r = append(r, q.format(answer))
			}
		}
	}
	return r
}

// has reports whether a query is defined for the subject. Some drivers abort when they are asked any other.
func (s *subject) has(q *query) bool {
	lists := func(extensions ...string) bool {
		return slices.ContainsFunc(extensions, func(name string) bool { return slices.Contains(s.extensions, name) })
	}
	switch name := q.name; {
	case strings.HasSuffix(name, "_NV"):
		return lists("cl_nv_device_attribute_query")
	case strings.HasSuffix(name, "_AMD"):
		return lists("cl_amd_device_attribute_query")
	case strings.HasSuffix(name, "_KHR"):
		return lists("cl_khr_extended_versioning")
	case strings.HasSuffix(name, "_NUMERIC_VERSION") || strings.HasSuffix(name, "_WITH_VERSION"):
		return s.version >= cl.Version30 || lists("cl_khr_extended_versioning")
	case name == "CL_DEVICE_DOUBLE_FP_CONFIG":
		return lists("cl_khr_fp64", "cl_amd_fp64", "cl_APPLE_fp64_basic_ops")
	case name == "CL_DEVICE_HALF_FP_CONFIG":
		return lists("cl_khr_fp16")
	case name == "CL_DEVICE_IL_VERSION" && lists("cl_khr_il_program"):
		return true
	case name == "CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES" && lists("cl_khr_integer_dot_product"):
		return true
	case strings.HasPrefix(name, "CL_DEVICE_IMAGE_") && strings.HasSuffix(name, "_ALIGNMENT"):
		return s.version >= cl.Version20 && !s.isZero(imageSupport) || lists("cl_khr_image2d_from_buffer")
	case strings.Contains(name, "IMAGE") && name != imageSupport || name == "CL_DEVICE_MAX_SAMPLERS":
		return s.version >= cl.QuerySince(q.number) && !s.isZero(imageSupport)
	case name == "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE" || name == "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE":
		return !s.isZero("CL_DEVICE_GLOBAL_MEM_CACHE_TYPE")
	default:
		return s.version >= cl.QuerySince(q.number)
	}
}

const imageSupport = "CL_DEVICE_IMAGE_SUPPORT"

func (s *subject) isZero(name string) bool {
	q, _ := find(name)
	answer, _ := s.ask(q.number)
	return len(answer) > 0 && slices.Max(answer) == 0
}

// decode reads a driver's answer. Some drivers give a number the wrong width, so any width will do.
func (q *query) decode(bytes []byte) (a description.Answer, fits bool) {
	const versionSize, nameVersionSize = 4, 4 + maxName + 1
	number := func(bytes []byte) uint64 { return binary.LittleEndian.Uint64(slices.Concat(bytes, make([]byte, 8))) }
	switch {
	case q.form.layout() == description.String:
		a.Text = cl.TextIn(bytes)
		return a, true
	case q.form == nameVersions && len(bytes)%nameVersionSize == 0:
		var names []string
		for item := range slices.Chunk(bytes, nameVersionSize) {
			name := strings.ReplaceAll(cl.TextIn(item[versionSize:]), "\n", " ")
			a.Numbers, names = append(a.Numbers, number(item[:versionSize])), append(names, name)
		}
		a.Text = strings.Join(names, "\n")
		return a, true
	case q.form == sizes && len(bytes)%(strconv.IntSize/8) == 0:
		for item := range slices.Chunk(bytes, strconv.IntSize/8) {
			a.Numbers = append(a.Numbers, number(item))
		}
		return a, len(a.Numbers) > 0
	default:
		a.Numbers = []uint64{number(bytes)}
		return a, len(bytes) > 0 && len(bytes) <= 8 && q.form != nameVersions && q.form != sizes
	}
}
