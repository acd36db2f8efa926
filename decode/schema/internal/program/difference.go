package program

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/formula"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

var (
	noWrap     = decode.Sum{Bits: 64, Signed: true}
	noRounding = decode.Sum{Bits: 64, Float: true}
)

// form is one way in which an entity's field is sent.
type form struct {
	// difference is set for an XOR too.
	difference, xor, hasDefault bool
	// holds is the type of the whole value, or zero if this form does not tell.
	holds decode.Sum
	// own is the type of a float as it is sent, which serves if nothing else tells.
	own decode.Sum
}

// stated returns the value of a key, unless that is absent or false.
func (s *spec) stated(key string) *source.Node {
	if node := s.get(key); node != nil && !strings.EqualFold(node.Word(), "false") {
		return node
	}
	return nil
}

// differenceOf returns the key that sets a field against its value in the baseline, or nil.
func differenceOf(s *spec) *source.Node { return cmp.Or(s.stated("difference"), s.stated("xor")) }

// readFloatAsBits turns {type: f32, xor: true} into {type: u32, xor: f32}.
func (s *spec) readFloatAsBits() {
	node := s.stated("xor")
	if node == nil || s.family != familyFloat {
		return
	}
	bits := *node
	bits.Text = "f" + strconv.Itoa(s.width)
	s.family = familyInteger
	s.keys = append([]source.Pair{pair("xor", &bits)}, s.keys...)
}

// checkDifference refuses a difference whose sum nothing would work out.
func (c *compiler) checkDifference(s *spec, named bool, kind decode.Kind) {
	at := differenceOf(s)
	xor := s.stated("xor") != nil
	switch {
	case xor && s.stated("difference") != nil:
		at.Fail("remove one of them", `a field cannot have both "difference" and "xor"`)
	case c.record == nil || (c.record.role != roleEntity && c.record.role != rolePlayer):
		at.Fail(`for a difference from the item before it, write "value: previous + raw" or "value: previous ^ raw"`,
			"only a field of an entity or a player has a baseline to differ from")
	case !named || (c.inList && !c.inArray):
		at.Fail("use a named field, or a list of up to 16 numbers with a constant count", "this is no field of its %s, so it has no baseline to differ from", c.record.role)
	case xor && kind == decode.KindFloat:
		at.Fail(formula.WholeHint, "the bits to flip must be a whole number")
	case rolesOf(s)&^positionRoles != 0:
		at.Fail(`for an id that counts on from the last, write "value: previous + raw"`, "a difference can have no role but position, x, y or z")
	case s.has("wrap", "range", "const", "enum", "bits"):
		at.Fail(`name the type at which the sum wraps like "difference: u16"; the rest belongs on the field that is sent whole`,
			`a difference cannot have "wrap", "range", "const", "enum" or "bits"`)
	}
}

func formOf(s *spec, kind decode.Kind) form {
	node := differenceOf(s)
	f := form{difference: node != nil, xor: s.stated("xor") != nil, hasDefault: s.has("default"), holds: noWrap}
	if kind == decode.KindFloat {
		f.own = noRounding
		if s.family == familyFloat && !s.has("value") {
			f.own.Bits = uint8(s.width)
		}
	}
	switch {
	case f.difference && strings.EqualFold(node.Text, "true"):
		f.holds = decode.Sum{}
	case f.difference:
		f.holds = sumNamed(node, f.xor, kind)
	case s.has("value") && isLiteral(s.get("value")):
		f.holds = decode.Sum{}
	case kind == decode.KindFloat:
		f.holds = f.own
	case s.family == familyInteger && s.width > 0 && !s.has("value") && signOf(s) != signMagnitude:
		f.holds = decode.Sum{Bits: uint8(s.width), Signed: signOf(s) != unsigned}
	}
	return f
}

func isLiteral(node *source.Node) bool {
	_, integer := formula.ParseInteger(node.Text)
	_, err := strconv.ParseFloat(node.Text, 64)
	return integer || (err == nil && strings.Contains(node.Text, "."))
}

// sumNamed returns the type that a difference of the given kind names as that of its result.
func sumNamed(node *source.Node, xor bool, kind decode.Kind) decode.Sum {
	p, ok := primitiveNamed(node.Text)
	float := p.family == familyFloat && p.width > 16
	switch {
	case !ok || (!float && (p.family != familyInteger || p.width == 0)):
		node.Fail(`write true, or the type of the result, such as u16 or f32`, "%q is neither true, false, f32, f64 nor an integer type of fixed width", node.Text)
	case !xor && float && kind != decode.KindFloat:
		node.Fail(`make a fraction of it with the like of "value: raw / 64", or name an integer type, such as u16`, "a whole number cannot be added to a float")
	case !float && kind == decode.KindFloat:
		node.Fail(formula.WholeHint, "a difference from an integer must be a whole number")
	}
	return decode.Sum{Bits: uint8(p.width), Signed: p.signed, Float: float}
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
	case col.kind == decode.KindText:
		col.at.Fail("rename one", "%q is also sent as a difference, so it must be a number", name)
	case col.used:
		col.at.Fail(`read the number under another name, and give this field a "value"`, "%q can be a difference, so no expression can know its value", name)
	case col.hasDefault:
		col.at.Fail("remove it: a field that is absent keeps its value", "%q can be a difference, so it cannot have a default", name)
	}
}

// wider returns the type that holds the values of both.
func wider(a, b decode.Sum) decode.Sum {
	if a.Bits != 0 && b.Bits != 0 && a.Signed != b.Signed && !a.Float && !b.Float {
		return noWrap
	}
	if a.Bits > b.Bits {
		return a
	}
	return b
}

// complete returns a difference's column with what it leaves to the whole form.
func (w wholeForm) complete(col column) *column {
	col.holds = cmp.Or(col.holds, w.holds, col.own, noWrap)
	col.checkResult(w.field)
	col.holds.XOR = col.xor
	switch {
	case w.field != nil:
		col.field.Kind, col.field.Unit = w.field.Kind, cmp.Or(w.field.Unit, col.field.Unit)
		col.field.Scale, col.field.Offset = cmp.Or(col.field.Scale, w.field.Scale), cmp.Or(col.field.Offset, w.field.Offset)
	case col.holds.Float:
		col.field.Kind = decode.KindFloat
	case col.holds.Bits == 64 && !col.holds.Signed:
		col.field.Kind = decode.KindUint
	default:
		col.field.Kind = decode.KindInt
	}
	if col.holds.Float && col.kind != decode.KindFloat {
		col.initial = decode.RawFloat(float64(col.initial))
	}
	return &col
}

// checkResult refuses a difference that does not fit its field. whole may be nil.
func (col *column) checkResult(whole *decode.Field) {
	name, float := col.field.Name, col.holds.Float
	switch {
	case whole != nil && float != (whole.Kind == decode.KindFloat), !col.xor && float != (col.kind == decode.KindFloat):
		col.at.Fail(`bring both to the same terms with "value", such as "value: raw / 64"`,
			"%q and its difference must both be whole numbers, or both not", name)
	case col.xor && float && col.holds.Bits < 32:
		col.at.Fail("", "the bits of %q cannot be flipped, since it is an f16", name)
	}
}
