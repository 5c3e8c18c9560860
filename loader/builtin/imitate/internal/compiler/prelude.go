package compiler

import (
	"strings"

	"clmux/internal/cl"
	"clmux/loader/builtin/imitate/internal/shown"
)

const (
	// These mark the prelude in the driver's copy of a source.
	preludeStart = "#ifndef __clmux_prelude\n#define __clmux_prelude\n"
	preludeEnd   = "#endif /* __clmux_prelude */\n#line 1\n"

	// The options of a build define these. The first is its version of OpenCL C, such as 120, or 0 for another language.
	languageMacro, refusalMacro = "__clmux_language", "__clmux_refused"

	// What the device lacks is renamed to lackPrefix, the extension or feature, lackInfix and its own name.
	// The log then says why the build fails, and a program may still declare the name itself.
	lackPrefix, lackInfix = "device_lacks_", "_for_"
)

// prelude writes the text that precedes a source.
type prelude struct {
	writer
	target
}

// write gives every source of a target the same number of lines.
func (p *prelude) write(mayInclude bool) {
	p.add(preludeStart, "#ifdef ", refusalMacro, "\n#error the device lacks the language that -cl-std names\n#endif\n")
	// A program may define a name that the device lacks, and enable an extension that it lacks.
	p.add("#ifdef __clang__\n#pragma clang diagnostic ignored \"-Wmacro-redefined\"\n#pragma clang diagnostic ignored \"-Wignored-pragmas\"\n#endif\n")
	if !p.provides(halves) {
		p.disableHalves(mayInclude)
	}
	p.showVersions()
	p.showExtensions()
	p.showProfile()
	p.hideTypes()
	p.hideFunctions(optionalFunctions)
	p.add("#if ", languageMacro, " >= 300\n")
	p.hideFunctions(featureFunctions)
	p.add("#endif\n")
	p.hideWideAtomics()
	p.add(preludeEnd)
}

// disableHalves leaves it to the compiler to tell storage from arithmetic, which it does until a pragma enables the extension.
// Such a pragma is renamed in the source. An included file is out of reach, so there every "enable" is made void.
func (p *prelude) disableHalves(mayInclude bool) {
	p.add("#pragma OPENCL EXTENSION ", halves, " : disable\n")
	if mayInclude {
		p.add("#if defined(__clang__) && !defined(enable)\n")
	} else {
		p.add("#if 0\n")
	}
	for _, extension := range p.first().Extensions {
		if isIdentifier(extension) {
			p.add("#pragma OPENCL EXTENSION ", extension, " : enable\n")
		}
	}
	p.add("#define enable __clmux_enable\n#endif\n")
}

func (p *prelude) showVersions() {
	p.add("#if ", languageMacro, "\n#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ ", languageMacro, "\n#endif\n")
	version := p.first().Version
	if p.any(func(d *shown.Device) bool { return d.Version != version }) {
		return
	}
	p.add("#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ ")
	p.addVersion(version)
	p.add("\n")
	for _, known := range [...]cl.Version{cl.Version10, cl.Version11, cl.Version12, cl.Version20, cl.Version21, cl.Version22, cl.Version30, cl.Version31} {
		// These versions have no OpenCL C of their own, and so no macro, though some compilers define one.
		if (known == cl.Version21 || known == cl.Version22) && known <= version {
			continue
		}
		var room [len("1.2")]byte
		digits := textOf(known.Append(room[:0]))
		p.add("#undef CL_VERSION_", digits[:1], "_", digits[2:], "\n")
		if known <= version {
			p.add("#define CL_VERSION_", digits[:1], "_", digits[2:], " ")
			p.addVersion(known)
			p.add("\n")
		}
	}
}

func (p *prelude) showExtensions() {
	list := names{patterns: unlistedMacros}
	for name := list.next(); name != ""; name = list.next() {
		p.undefineUnlisted(name)
	}
	for _, device := range p.devices {
		traits := &p.deviceOf(uint64(device)).Real
		for _, name := range traits.Extensions {
			p.undefineUnlisted(name)
		}
		for _, name := range traits.Features {
			p.undefineUnlisted(name)
		}
	}
	// The real compiler knows best in which versions of OpenCL C its own extensions have a macro.
	first := p.first()
	for _, name := range first.Extensions {
		if !first.Real.Has(name) {
			p.defineShared(name)
		}
	}
	p.add("#if ", languageMacro, " >= 300\n")
	for _, name := range first.Features {
		p.defineShared(name)
	}
	p.add("#endif\n")
}

func (p *prelude) undefineUnlisted(name string) {
	if !p.lists(name) && isIdentifier(name) {
		p.add("#undef ", name, "\n")
	}
}

func (p *prelude) defineShared(name string) {
	if isIdentifier(name) && !p.any(func(d *shown.Device) bool { return !lists(&d.Traits, name) }) {
		p.define(name)
	}
}

func (p *prelude) define(name string) { p.add("#ifndef ", name, "\n#define ", name, " 1\n#endif\n") }

func (p *prelude) showProfile() {
	if !p.any(func(d *shown.Device) bool { return !d.IsEmbedded }) {
		p.define("__EMBEDDED_PROFILE__")
	} else if !p.any(func(d *shown.Device) bool { return d.IsEmbedded }) {
		p.add("#undef __EMBEDDED_PROFILE__\n")
	}
	if !p.any(func(d *shown.Device) bool { return d.HasImages }) {
		p.add("#undef __IMAGE_SUPPORT__\n")
	} else if !p.any(func(d *shown.Device) bool { return !d.HasImages }) {
		p.define("__IMAGE_SUPPORT__")
	}
	if !p.provides(doubles) {
		p.add("#undef FP_FAST_FMA\n")
	}
	if !p.provides(halves) {
		p.add("#undef FP_FAST_FMA_HALF\n")
	}
}

// cutLacking returns the next line of a table that the target lacks: its first extension or feature, and its patterns.
func (t target) cutLacking(table string) (lacked, patterns, rest string) {
	for rest = table; rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		providers, patterns, _ := strings.Cut(line, ":")
		isProvided := false
		for provider := range strings.FieldsSeq(providers) {
			isProvided = isProvided || t.provides(provider)
		}
		if !isProvided {
			lacked, _, _ = strings.Cut(providers, " ")
			return lacked, patterns, rest
		}
	}
	return "", "", ""
}

// hideTypes respects an option such as -Dulong=uint.
func (p *prelude) hideTypes() {
	for lacked, patterns, rest := p.cutLacking(optionalTypes); lacked != ""; lacked, patterns, rest = p.cutLacking(rest) {
		list := names{patterns: patterns}
		for name := list.next(); name != ""; name = list.next() {
			p.add("#ifndef ", name, "\n#define ", name, " ", lackPrefix, lacked, lackInfix, name, "\n#endif\n")
		}
	}
	if !p.provides(longs) {
		p.add("#ifndef long\n#define long _Pragma(\"GCC error \\\"", lackPrefix, longs, lackInfix, "long\\\"\") long\n#endif\n")
	}
}

// hideFunctions replaces any macro, since compilers' own headers have them for built-in functions.
func (p *prelude) hideFunctions(table string) {
	for lacked, patterns, rest := p.cutLacking(table); lacked != ""; lacked, patterns, rest = p.cutLacking(rest) {
		list := names{patterns: patterns}
		for name := list.next(); name != ""; name = list.next() {
			p.add("#undef ", name, "\n#define ", name, " ", lackPrefix, lacked, lackInfix, name, "\n")
		}
	}
}

// hideWideAtomics makes a pointer to 8 bytes declare an array of negative size. C++ allows no declaration there.
func (p *prelude) hideWideAtomics() {
	p.add("#ifndef __cplusplus\n")
	for lacked, patterns, rest := p.cutLacking(wideAtomics); lacked != ""; lacked, patterns, rest = p.cutLacking(rest) {
		list := names{patterns: patterns}
		for head := list.next(); head != ""; head = list.next() {
			name, others, _ := strings.Cut(head, "(p")
			// PoCL's header renames its built-in functions.
			for _, prefix := range [...]string{"", "_cl_"} {
				p.add("#ifndef ", prefix, name, "\n#define ", prefix, head, " ", prefix, name)
				p.add("((p) + 0 * sizeof(struct { char ", lackPrefix, lacked, lackInfix, name, "[sizeof(*(p)) == 8 ? -1 : 1]; })", others, "\n#endif\n")
			}
		}
	}
	p.add("#endif\n")
}

func isIdentifier(text string) bool {
	return text != "" && !isDigit(text[0]) && wordLength(text) == len(text)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// wordLength returns the length of the identifier or number with which text begins.
func wordLength(text string) (length int) {
	for length < len(text) && (text[length] == '_' || isDigit(text[length]) || text[length]|0x20 >= 'a' && text[length]|0x20 <= 'z') {
		length++
	}
	return length
}
