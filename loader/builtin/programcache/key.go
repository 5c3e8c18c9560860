package programcache

import (
	"runtime"
	"strings"

	"clmux/icd"
	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/digest"
	"clmux/internal/files"
	"clmux/internal/host"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/internal/release"
	"clmux/loader/builtin"
)

// entryFormat must change with the meaning of an entry. No process then finds the old ones.
const entryFormat = "1"

// writeField hashes text so that it cannot run into the next.
func writeField(hash *digest.Hash, text string) {
	writeNumber(hash, uint64(len(text)))
	hash.WriteString(text)
}

func writeNumber(hash *digest.Hash, number uint64) { hash.Write(native.BytesOf([]uint64{number})) }

func writeFlag(hash *digest.Hash, isSet bool) {
	if isSet {
		writeNumber(hash, 1)
	} else {
		writeNumber(hash, 0)
	}
}

// hashCircumstances is called before the drivers load, which is when many of them read their variables.
func hashCircumstances(translates bool) (_ digest.Sum, obstacle string) {
	var hash digest.Hash
	// ldconfig writes its cache whenever a library is installed, such as a driver's compiler.
	for _, text := range [...]string{entryFormat, release.Version, runtime.GOARCH, files.Version("/etc/ld.so.cache")} {
		writeField(&hash, text)
	}
	writeFlag(&hash, translates)
	var texts scanner
	obstacle = texts.hashVariables(&hash)
	return hash.Sum(), obstacle
}

// hashDrivers notes each driver's file as it is now. Later on, a newer one may have replaced it.
func (c *cache) hashDrivers() {
	for _, driver := range c.listDrivers() {
		version, obstacle := files.Version(driver.Path), ""
		if version == "" {
			obstacle = "its file is not known"
		}
		for _, platform := range driver.Platforms {
			if reason := reasonToLeaveOut(platform); reason != "" {
				obstacle = reason
			}
		}
		if obstacle != "" {
			c.log.Print(diag.Drivers, logPrefix, "not used for ", driver.Path, ", since ", obstacle)
			continue
		}
		var hash digest.Hash
		hash.Write(c.circumstances[:])
		writeField(&hash, version)
		sum := hash.Sum()
		words := make([]uint64, len(sum)/8)
		copy(native.BytesOf(words), sum[:])
		c.drivers.Add(native.AddressOf(driver), words, records.KeepObject)
	}
}

func reasonToLeaveOut(platform *icd.Platform) string {
	switch platform.Name {
	case "Portable Computing Language":
		return "asking it for a binary compiles every kernel"
	case "NVIDIA CUDA":
		return "its own cache is as fast"
	case "Oclgrind":
		return "its reports need the source"
	default:
		return ""
	}
}

// keyOf extends the hash of a driver and a source to the key of a build.
func (c *cache) keyOf(p *program, call *builtin.Call, devices []uintptr) (_ digest.Sum, obstacle string) {
	var hash digest.Hash
	hash.Write(p.key[:])
	writeField(&hash, buildoptions.Text(call.Args[buildoptions.At]))
	writeFlag(&hash, call.Args[callbackAt] != 0)
	obstacle = p.texts.hashVariables(&hash)
	for _, device := range devices {
		for _, query := range [...]uint64{
			cl.DeviceVendorID, cl.DeviceName, cl.DeviceVersion, cl.DriverVersion, cl.DeviceExtensions, cl.DeviceOpenCLCVersion,
			cl.DeviceNativeFloatWidth, cl.DeviceMaxWorkGroupSize, cl.DeviceLocalMemSize,
		} {
			writeNumber(&hash, query)
			c.next.WithInfo(cl.GetDeviceInfo, func(answer []byte) {
				writeNumber(&hash, uint64(len(answer)))
				hash.Write(answer)
			}, uint64(device), query)
		}
	}
	return hash.Sum(), obstacle
}

// swayingPrefixes begin the variables that may change what a vendor's compiler does, or which compiler it loads. One too many costs only a miss.
const swayingPrefixes = "LD_LIBRARY_PATH LD_PRELOAD CL_ OCL_ LLVM_ CLANG_ CCC_ " +
	"VOLCANO_ IGC_ NEO INTEL_ ZE_ " + // Intel
	"AMD_ GPU_ ROC HSA_ " +
	"RUSTICL_ CLOVER_ MESA_ GALLIUM_ GALLIVM_ LP_ CLC_ NIR_ ACO_ R600_ NV50_ NOUVEAU_ PAN_ IR3_ FD_ AGX_ ASAHI_ V3D_ ZINK_ " + // Mesa
	"CLVK_ VK_ MALI_ POCL_ CUDA_"

// With debugKeys set, Intel's GPU driver reads hundreds of variables that have no prefix.
const debugKeys = "NEOReadDebugKeys"

// hashVariables hashes the variables that sway a compiler, as they are now and in any order. It says why they rule out the cache, or returns "".
func (s *scanner) hashVariables(hash *digest.Hash) (obstacle string) {
	takesAll := false
	isKnown := host.EachVariable(func(name, _ string) { takesAll = takesAll || strings.EqualFold(name, debugKeys) })
	var total digest.Sum
	isKnown = isKnown && host.EachVariable(func(name, value string) {
		if takesAll || isSwaying(name) {
			var one digest.Hash
			writeField(&one, name)
			one.WriteString(value)
			for i, b := range one.Sum() {
				total[i] += b
			}
			if holdsOptions(name) && s.obstacleIn(value) != "" {
				obstacle = "a vendor's variable adds an option that may read a file or the date"
			}
		}
	})
	if !isKnown {
		return "the environment cannot be read"
	}
	hash.Write(total[:])
	return obstacle
}

// holdsOptions matches such names as AMD_OCL_BUILD_OPTIONS_APPEND and IGC_ExtraOCLOptions.
func holdsOptions(name string) bool {
	const word = "options"
	for ; len(name) >= len(word); name = name[1:] {
		if strings.EqualFold(name[:len(word)], word) {
			return true
		}
	}
	return false
}

func isSwaying(name string) bool {
	if strings.HasPrefix(name, "OCL_ICD_") { // These are the loader's.
		return false
	}
	for prefix := range strings.FieldsSeq(swayingPrefixes) {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}
