package api

import (
	"fmt"
	"strconv"
	"strings"
)

// Route says how a call finds its driver.
type Route string

// The routes of functions.tsv.
const (
	ByObject     Route = "object"     // the first argument
	ByPlatform   Route = "platform"   // the first argument, or the default platform for NULL
	ByList       Route = "list"       // the first item of a count and list
	ByDevices    Route = "devices"    // as ByList, after context properties
	ByProperties Route = "properties" // the platform among context properties, or the default one
	ByLookup     Route = "lookup"     // the loader answers some names, the platform the rest
	ByLoader     Route = "loader"     // the loader answers
)

// Flags are the special cases of a function. Each comment begins with the flag's spelling in functions.tsv.
type Flags struct {
	Extension bool   // extension=NAME: not core, so extension look-up returns the loader's entry point
	OfferedBy string // that NAME
	Refusal   string // refusal=CODE: the error, if not CL_INVALID_OPERATION, that agrees with queries.tsv when nothing serves the function
	Windows   bool   // windows: has an entry point on Windows only
	Translate bool   // translate: package translate may serve it
	Intercept bool   // intercept: package dispatch may see it before the driver does
	Build     bool   // build: a failure leaves a build log
	Query     string // query=N: the loader may answer param_name N and above
	// wrap, or wrap=N: package translate may take the call although the driver has the function, for param_name N and above
	Wrap     bool
	WrapFrom string
	// rename=N: with wrap=M, package translate also takes param_name N, whose answer may be an extension's constant
	Renamed string
	// track: it creates, counts or describes a type of object whose property lists package translate may record
	Track bool
	// record: where the call is wrapped, C calls the driver itself and then tells package translate, which is quicker
	Record bool
}

// Param is one parameter.
type Param struct {
	Type Type
	Name string
	Decoding
}

// Function is one slot of the dispatch table.
type Function struct {
	Slot    int
	Name    string
	Since   string // "1.2"
	ELF     string // version node; empty if not exported
	Ordinal int    // 0 if not exported
	Route   Route
	Flags
	Returns Type
	Params  []Param
}

// ReturnsStatus reports whether the error code is the return value.
func (f Function) ReturnsStatus() bool { return f.Returns.Name == "cl_int" }

// ReturnsNothing reports whether the function is void.
func (f Function) ReturnsNothing() bool { return f.Returns.Class == Void }

// HasErrcode reports whether the error code goes to a last parameter, errcode_ret.
func (f Function) HasErrcode() bool {
	return len(f.Params) > 0 && f.Params[len(f.Params)-1].Name == "errcode_ret"
}

// ParamList is the C parameter list, without its parentheses.
func (f Function) ParamList() string {
	if len(f.Params) == 0 {
		return "void"
	}
	return f.join(func(p Param) string { return p.Type.Name + " " + p.Name })
}

// ArgList passes every parameter on.
func (f Function) ArgList() string { return f.join(func(p Param) string { return p.Name }) }

// Signature is the same for functions that one implementation could serve.
func (f Function) Signature() string {
	return f.Returns.Name + "(" + f.join(func(p Param) string { return p.Type.Name }) + ")"
}

// StackBytes is the size of the arguments on 32-bit x86: the N of name@N.
func (f Function) StackBytes() int {
	size := 0
	for _, param := range f.Params {
		size += 4
		if param.Type.Class == Bits64 {
			size += 4
		}
	}
	return size
}

func (f Function) join(text func(Param) string) string {
	parts := make([]string, len(f.Params))
	for i, param := range f.Params {
		parts[i] = text(param)
	}
	return strings.Join(parts, ", ")
}

func (t *Table) addFunction(row map[string]string) (err error) {
	f := Function{Slot: len(t.Functions), Name: row["name"], Since: row["since"], ELF: row["elf"], Route: Route(row["route"])}
	if row["slot"] != strconv.Itoa(f.Slot) {
		return fmt.Errorf("slot %s is at position %d", row["slot"], f.Slot)
	}
	switch f.Route {
	case ByObject, ByPlatform, ByList, ByDevices, ByProperties, ByLookup, ByLoader:
	default:
		return fmt.Errorf("unknown route %q", f.Route)
	}
	if ordinal, exported := row["ordinal"]; exported {
		if f.Ordinal, err = strconv.Atoi(ordinal); err != nil {
			return err
		}
	}
	if f.Flags, err = parseFlags(row["flags"]); err != nil {
		return err
	}
	if f.Returns, err = t.resolve(row["returns"]); err != nil {
		return err
	}
	for _, text := range splitList(row["params"]) {
		space := strings.LastIndex(text, " ")
		paramType, err := t.resolve(strings.TrimSpace(text[:space+1]))
		if err != nil {
			return err
		}
		f.Params = append(f.Params, Param{Type: paramType, Name: text[space+1:]})
	}
	for i := range f.Params {
		if f.Params[i].Decoding, err = t.decode(f.Params, i); err != nil {
			return err
		}
	}
	t.Functions = append(t.Functions, f)
	return nil
}

func parseFlags(text string) (Flags, error) {
	var flags Flags
	for _, flag := range splitList(text) {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "extension":
			flags.Extension, flags.OfferedBy = true, value
		case "refusal":
			flags.Refusal = value
		case "rename":
			flags.Renamed = value
		case "windows":
			flags.Windows = true
		case "translate":
			flags.Translate = true
		case "intercept":
			flags.Intercept = true
		case "build":
			flags.Build = true
		case "query":
			flags.Query = value
		case "wrap":
			flags.Wrap, flags.WrapFrom = true, value
		case "track":
			flags.Track = true
		case "record":
			flags.Record = true
		default:
			return flags, fmt.Errorf("unknown flag %q", flag)
		}
	}
	return flags, nil
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// OnlyKeepsRecords reports whether a call of the driver's own function may bypass the translator while no object of its type
// has a recorded property list. That holds if the function takes no such list, and is neither wrapped nor intercepted.
func (f Function) OnlyKeepsRecords() bool {
	return f.Track && !f.Wrap && !f.Intercept && !strings.HasSuffix(f.Name, "WithProperties")
}
