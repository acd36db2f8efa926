package program

import (
	"cmp"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/formula"
)

var noWrap = decode.Sum{Bits: 64, Signed: true}

// form is one way in which an entity's field is sent.
type form struct {
	difference, hasDefault bool
	// holds is the integer type of the whole value, or zero if this form does not tell.
	holds decode.Sum
}

// isDifference reports whether a field is added to its value in the baseline.
func isDifference(s *spec) bool {
	node := s.get("difference")
	return node != nil && !strings.EqualFold(node.Word(), "false")
}

// checkDifference refuses a difference whose sum nothing would work out.
func (c *compiler) checkDifference(s *spec, named bool, kind decode.Kind) {
	at := s.get("difference")
	switch {
	case c.record == nil || c.record.role != roleEntity && c.record.role != rolePlayer:
		at.Fail(`for a difference from the item before it, write "value: previous + raw"`, "only a field of an entity or a player has a baseline to differ from")
	case !named || c.inList && !c.inArray:
		at.Fail("use a named field, or a list of up to 16 numbers with a constant count", "this is no field of its %s, so it has no baseline to differ from", c.record.role)
	case kind == decode.KindFloat:
		at.Fail(formula.WholeHint, "a difference must be a whole number")
	case rolesOf(s)&^positionRoles != 0:
		at.Fail(`for an id that counts on from the last, write "value: previous + raw"`, "a difference can have no role but position, x, y or z")
	case s.has("wrap", "range", "const", "enum", "bits"):
		at.Fail(`name the type at which the sum wraps like "difference: u16"; the rest belongs on the field that is sent whole`,
			`a difference cannot have "wrap", "range", "const", "enum" or "bits"`)
	}
}

func formOf(s *spec) form {
	f := form{difference: isDifference(s), hasDefault: s.has("default"), holds: noWrap}
	switch node := s.get("difference"); {
	case f.difference && strings.EqualFold(node.Text, "true"):
		f.holds = decode.Sum{}
	case f.difference:
		p, ok := primitiveNamed(node.Text)
		if !ok || p.family != familyInteger || p.width == 0 {
			node.Fail(`write true, or the type at which the sum wraps, such as u16`, "%q is neither true, false nor an integer type of fixed width", node.Text)
		}
		f.holds = decode.Sum{Bits: uint8(p.width), Signed: p.signed}
	case s.has("value"):
		if _, constant := formula.ParseInteger(s.get("value").Text); constant {
			f.holds = decode.Sum{}
		}
	case s.family == familyInteger && s.width > 0 && signOf(s) != signMagnitude:
		f.holds = decode.Sum{Bits: uint8(s.width), Signed: signOf(s) != unsigned}
	}
	return f
}

// wholeForm is what the columns that send a field whole tell of it.
type wholeForm struct {
	field *decode.Field
	holds decode.Sum
}

// wholeForms checks the fields that have a difference among their columns, and
// returns them by name.
func (t *table) wholeForms(includes func(*switchCase) bool) map[string]wholeForm {
	var columns []*column
	forms := map[string]wholeForm{}
	for _, rec := range t.records {
		for _, col := range rec.columns {
			if col.never || col.variant != nil && !includes(col.variant) {
				continue
			}
			if columns = append(columns, col); col.difference {
				forms[col.field.Name] = wholeForm{}
			}
		}
	}
	for _, col := range columns {
		w, differs := forms[col.field.Name]
		if !differs {
			continue
		}
		if col.checkBesideDifference(); !col.difference {
			forms[col.field.Name] = wholeForm{cmp.Or(w.field, &col.field), wider(w.holds, col.holds)}
		}
	}
	return forms
}

func (col *column) checkBesideDifference() {
	switch name := col.field.Name; {
	case col.kind == decode.KindFloat || col.kind == decode.KindText:
		col.at.Fail("rename one", "%q is also sent as a difference, so it must be a whole number", name)
	case col.used:
		col.at.Fail(`read the number under another name, and give this field a "value"`, "%q can be a difference, so no expression can know its value", name)
	case col.hasDefault:
		col.at.Fail("remove it: a field that is absent keeps its value", "%q can be a difference, so it cannot have a default", name)
	}
}

// wider returns the type that holds the values of both.
func wider(a, b decode.Sum) decode.Sum {
	if a.Bits != 0 && b.Bits != 0 && a.Signed != b.Signed {
		return noWrap
	}
	if a.Bits > b.Bits {
		return a
	}
	return b
}

// complete returns a difference's column with what it leaves to the whole form.
func (w wholeForm) complete(col column) *column {
	col.holds = cmp.Or(col.holds, w.holds, noWrap)
	if w.field != nil {
		col.field.Kind, col.field.Unit = w.field.Kind, cmp.Or(w.field.Unit, col.field.Unit)
		col.field.Scale, col.field.Offset = cmp.Or(col.field.Scale, w.field.Scale), cmp.Or(col.field.Offset, w.field.Offset)
	} else if col.field.Kind = decode.KindInt; col.holds == (decode.Sum{Bits: 64}) {
		col.field.Kind = decode.KindUint
	}
	return &col
}
