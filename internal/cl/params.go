package cl

import "sort"

// Format says how a value is shown.
type Format uint8

// The formats.
const (
	Plain   Format = iota // a query's answer of unknown type
	Omitted               // errcode_ret, which is shown as the result
	Address
	Unsigned
	Signed
	Enum  // a constant of the Group
	Flags // bits of the Group
	Handle
	Text
	Bytes
	Properties       // names and values, which end with a 0
	Region           // cl_buffer_region
	ImageDescription // cl_image_desc
	Answer           // the format that the query in param_name returns
)

// Class is a type of handle.
type Class uint8

// Item describes a value.
type Item struct {
	Format Format
	Group  Group
	Class  Class
	size   uint8 // or 0 for a word
}

// Size returns the bytes that it takes in a process whose pointers take wordSize.
func (i Item) Size(wordSize int) int {
	switch {
	case i.Format == ImageDescription:
		return 8*wordSize + 8
	case i.size == 0:
		return wordSize
	default:
		return int(i.size)
	}
}

// Extent says how many items a parameter points at.
type Extent uint8

// The extents.
const (
	NotFollowed Extent = iota
	Fixed              // Param.Count items
	Counted            // as many as the parameter with the index Param.Count says
	Terminated         // a string or a property list, up to its 0
)

// Param describes a parameter. Item describes the value itself, or each item that it points at if it has an Extent.
type Param struct {
	Item
	nameAt     uint16
	nameLength uint8
	Extent     Extent
	Count      uint8
}

// Name returns the name that the specification gives it.
func (p *Param) Name() string { return paramText[p.nameAt:][:p.nameLength] }

// Params describes the function's parameters.
func (f *Function) Params() []Param { return params[f.firstParam:][:f.ParamCount] }

// Group is a set of constants whose values are distinct, such as the bits of cl_mem_flags.
type Group uint8

// Constant is a named value.
type Constant struct {
	Value      uint32
	nameAt     uint16
	nameLength uint8
	// Answer describes each item of a query's answer, or a property's value.
	Answer Item
}

// Name returns the C name.
func (c *Constant) Name() string { return constantText[c.nameAt:][:c.nameLength] }

// Find returns the constant of a value, or nil.
func (g Group) Find(value uint64) *Constant {
	members := constants[groupStarts[g]:groupStarts[g+1]]
	if i := sort.Search(len(members), func(i int) bool { return uint64(members[i].Value) >= value }); i < len(members) && uint64(members[i].Value) == value {
		return &members[i]
	}
	return nil
}

// AnswerTo describes each item of a query's answer, or a property's value.
func AnswerTo(name uint64) Item {
	if constant := Constants.Find(name); constant != nil {
		return constant.Answer
	}
	return Item{}
}

// Named returns the constant of a name, or nil.
func (g Group) Named(name string) *Constant {
	for i := groupStarts[g]; i < groupStarts[g+1]; i++ {
		if constants[i].Name() == name {
			return &constants[i]
		}
	}
	return nil
}
