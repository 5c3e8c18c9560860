package symbols

import "math"

// location is an offset from a register's value.
type location struct {
	register uint64
	offset   int64
}

// These stand in for a register in a location.
const (
	unknown = math.MaxUint64 - iota
	fromCFA // the canonical frame address, which is the stack pointer before the call
)

// unwindRules are, at one instruction, the CFA and where the caller's frame pointer and the return address are saved.
type unwindRules struct{ cfa, framePointer, returnAddress location }

// The call frame instructions that compilers use.
const (
	cfaNop              = 0x00
	cfaAdvanceLoc1      = 0x02
	cfaAdvanceLoc2      = 0x03
	cfaAdvanceLoc4      = 0x04
	cfaOffsetExtended   = 0x05
	cfaRestoreExtended  = 0x06
	cfaRememberState    = 0x0a
	cfaRestoreState     = 0x0b
	cfaDefCFA           = 0x0c
	cfaDefCFARegister   = 0x0d
	cfaDefCFAOffset     = 0x0e
	cfaDefCFAExpression = 0x0f
	cfaExpression       = 0x10
	cfaNegateRAState    = 0x2d
	cfaArgsSize         = 0x2e
	cfaAdvanceLoc       = 0x40 // These three hold an operand in their low six bits.
	cfaOffset           = 0x80
	cfaRestore          = 0xc0
)

// rulesAt runs the entry's instructions up to an address. It gives up at one that it does not know, and may panic on damaged input.
func (e *unwindEntry) rulesAt(address, framePointer uint64) (rules unwindRules, ok bool) {
	nowhere := location{register: unknown}
	rules = unwindRules{nowhere, nowhere, nowhere}
	save := func(register uint64, at location) {
		switch register {
		case framePointer:
			rules.framePointer = at
		case e.common.returnRegister:
			rules.returnAddress = at
		}
	}
	var remembered []unwindRules
	for _, code := range []cursor{e.common.instructions, e.instructions} {
		for reached := e.start; len(code) > 0 && reached <= address; {
			operation, operand := code.fixed(1), uint64(0)
			if operation >= cfaAdvanceLoc {
				operation, operand = operation&0xc0, operation&0x3f
			}
			switch operation {
			case cfaNop, cfaNegateRAState:
			case cfaArgsSize:
				code.unsigned()
			case cfaAdvanceLoc:
				reached += operand * e.common.codeFactor
			case cfaAdvanceLoc1, cfaAdvanceLoc2, cfaAdvanceLoc4:
				reached += code.fixed(1<<(operation-cfaAdvanceLoc1)) * e.common.codeFactor
			case cfaOffsetExtended:
				operand = code.unsigned()
				fallthrough
			case cfaOffset:
				save(operand, location{fromCFA, int64(code.unsigned()) * e.common.dataFactor})
			case cfaRestoreExtended:
				operand = code.unsigned()
				fallthrough
			case cfaRestore:
				save(operand, nowhere)
			case cfaExpression:
				save(code.unsigned(), locationOf(code.take(code.unsigned())))
			case cfaRememberState:
				remembered = append(remembered, rules)
			case cfaRestoreState:
				rules, remembered = remembered[len(remembered)-1], remembered[:len(remembered)-1]
			case cfaDefCFA:
				rules.cfa = location{code.unsigned(), int64(code.unsigned())}
			case cfaDefCFARegister:
				rules.cfa.register = code.unsigned()
			case cfaDefCFAOffset:
				rules.cfa.offset = int64(code.unsigned())
			case cfaDefCFAExpression:
				code.take(code.unsigned())
				rules.cfa = nowhere
			default:
				return rules, false
			}
		}
	}
	return rules, true
}

// locationOf understands only an expression that is a register plus an offset.
func locationOf(expression cursor) location {
	const opBreg0, registers = 0x70, 32
	if register := expression.fixed(1) - opBreg0; register < registers {
		if offset := expression.signed(); len(expression) == 0 {
			return location{register, offset}
		}
	}
	return location{register: unknown}
}
