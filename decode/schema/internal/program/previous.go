package program

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/formula"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// ownNames gives "raw" and "previous" their meaning within one field.
type ownNames struct {
	c       *compiler
	spec    *spec
	symbol  *symbol
	rawKind decode.Kind
	// earlier is the cell of a field of the same name in an earlier branch.
	earlier *cell

	// carry is set once previous is used.
	carry *carry
	float bool
	at    *source.Node
}

// carry hands a field's value on to the next pass of a repeat.
type carry struct{ from, to int }

func (c *compiler) newOwnNames(name *source.Node, s *spec, sym *symbol, rawKind decode.Kind) *ownNames {
	own := &ownNames{c: c, spec: s, symbol: sym, rawKind: rawKind}
	if name != nil {
		own.earlier = c.scope.cells[name.Text]
	}
	return own
}

func (o *ownNames) resolve(name string, at *source.Node) formula.Value {
	if name == "previous" {
		return o.previous(at)
	}
	if o.spec.family == familyComputed {
		at.Fail(`give the field a "type"`, `nothing is read here, so there is no "raw"`)
	}
	raw := formula.Register(rawRegister)
	raw.Float, raw.Width = o.rawKind == decode.KindFloat, o.symbol.width
	return raw
}

func (o *ownNames) resolveInDefault(name string, at *source.Node) formula.Value {
	if name == "raw" {
		at.Fail("", `an absent field has no "raw"`)
	}
	return o.previous(at)
}

func (o *ownNames) previous(at *source.Node) formula.Value {
	loop := o.c.innermostLoop("previous", at)
	if o.carry == nil {
		o.carry = &carry{to: o.c.newRegister()}
		loop.carries = append(loop.carries, o.carry)
	}
	value := formula.Register(o.carry.to)
	value.Float, value.Width = o.rawKind == decode.KindFloat, 64
	if o.earlier != nil {
		value.Float, value.Width = o.earlier.kind == decode.KindFloat, o.earlier.widest
	}
	if cell := o.symbol.cell; cell != nil {
		o.carry.from, value.Float = cell.register, cell.kind == decode.KindFloat
	}
	if node := o.spec.get("starts_at"); node != nil {
		value = o.startingAt(value, o.c.expression(node, nil).Value, loop.index)
	}
	o.float, o.at = value.Float, at
	return value
}

func (o *ownNames) startingAt(later, first formula.Value, index int) formula.Value {
	if later.Float {
		first = first.AsFloat()
	}
	value := formula.Value{Float: first.Float, Width: later.Width}
	if first.Width > 0 && o.earlier == nil {
		value.Width, value.Counts = first.Width, first.Counts
	}
	value.Eval = func(r []int64) int64 {
		if r[index] == 0 {
			return first.Eval(r)
		}
		return later.Eval(r)
	}
	return value
}

// settle is called once the field has its cell.
func (o *ownNames) settle() {
	if o.carry == nil {
		return
	}
	o.carry.from = o.symbol.register
	if o.float != (o.symbol.kind == decode.KindFloat) {
		o.at.Fail(`for a sum of fractions, add "starts_at: 0.0"`, `"previous" and the field's value must both be whole numbers, or both not`)
	}
}
