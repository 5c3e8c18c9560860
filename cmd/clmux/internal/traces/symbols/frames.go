package symbols

import (
	"cmp"
	"debug/dwarf"
	"regexp"
	"slices"
	"strings"
)

// libraryHeader matches the headers of the OpenCL bindings, Boost and the C++ library.
var libraryHeader = regexp.MustCompile(strings.ReplaceAll(
	`(^|[/])(CL[/][^/]+$|(opencl|cl2?)\.hpp$|boost[/].+\.[hi]pp$|include[/]([^/]+[/])?c\+\+[/])`, "/", `/\\`))

// userFrame returns the innermost frame outside those headers, or else the outermost.
func userFrame(frames []Place) Place {
	for _, frame := range frames {
		if !libraryHeader.MatchString(frame.File) {
			return frame
		}
	}
	return frames[len(frames)-1]
}

// frames returns the inlined calls at an address, innermost first, followed by the function that contains them.
func (u *unit) frames(address uint64, symbol string) (frames []Place) {
	if !u.loaded {
		u.loaded = true
		// Lines are read only if the scopes can be, since a line could otherwise be attributed to the wrong function.
		if scopes, ok := u.readScopes(); ok {
			u.scopes = scopes
			ignorePanic(func() { u.rows, u.files = u.readLines() })
		}
	}
	var inner *scope
	for _, s := range u.scopes {
		if s.parent == inner && covers(s.ranges, address) {
			inner = s
		}
	}
	var place Place
	if i := slices.IndexFunc(u.rows, func(r row) bool { return r.start <= address && address < r.end }); i >= 0 {
		place = Place{File: u.pathOf(u.rows[i].file), Line: u.rows[i].line}
	}
	for ; inner != nil && inner.parent != nil; inner = inner.parent {
		place.Function = readable(cmp.Or(u.names(inner.entry)))
		frames = append(frames, place)
		place = u.callSite(inner.entry)
	}
	var linkage, plain string
	if inner != nil {
		linkage, plain = u.names(inner.entry)
	}
	if isMangled(symbol) { // GCC emits no linkage name for a function with internal linkage.
		plain = symbol
	}
	place.Function = readable(cmp.Or(linkage, plain, symbol))
	return append(frames, place)
}

func (u *unit) callSite(inlined *dwarf.Entry) Place {
	index, ok := inlined.Val(dwarf.AttrCallFile).(int64)
	if !ok || index < 0 || index >= int64(len(u.files)) {
		return Place{}
	}
	line, _ := inlined.Val(dwarf.AttrCallLine).(int64)
	return Place{File: u.pathOf(u.files[index]), Line: int(line)}
}

// names returns a function's linkage name and plain name, following references from its entry to its declaration.
func (u *unit) names(entry *dwarf.Entry) (linkage, plain string) {
	const maxHops = 8 // Damaged references may form a cycle.
	reader := u.data.Reader()
	for hops := 0; entry != nil && linkage == "" && hops < maxHops; hops++ {
		if name, _ := entry.Val(dwarf.AttrLinkageName).(string); isMangled(name) { // In C, a linkage name is only an assembler alias.
			linkage = name
		}
		if name, ok := entry.Val(dwarf.AttrName).(string); ok {
			plain = name
		}
		next, ok := cmp.Or(entry.AttrField(dwarf.AttrAbstractOrigin), entry.AttrField(dwarf.AttrSpecification), &dwarf.Field{}).Val.(dwarf.Offset)
		if !ok {
			break
		}
		reader.Seek(next)
		entry, _ = reader.Next()
	}
	return linkage, plain
}
