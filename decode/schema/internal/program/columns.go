package program

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

const maxColumns = 512

// column is a field that may become one of its record's values.
type column struct {
	*cell
	form
	field decode.Field
	at    *source.Node
	// always and never override the rule that what steers the layout is left out.
	always, never bool
	initial       int64
	// mark is a register that is set when this field, of those sharing the cell, is read.
	mark int
	// variant is the case of a switch on the entity's kind that holds it, if any.
	variant *switchCase
}

func (col *column) kept() bool { return !col.never && (col.always || !col.used) }

func (c *compiler) columnCount() int {
	if c.record == nil {
		return 0
	}
	return len(c.record.columns)
}

func (c *compiler) addColumn(name *source.Node, s *spec, sym *symbol, field decode.Field) {
	if c.record == nil || c.inList || c.record.role == roleSnapshot {
		return
	}
	if field.Name = c.prefix + name.Text; c.record.role == roleInput {
		field.Name = c.inputPrefix + field.Name
	}
	col := &column{cell: sym.cell, form: formOf(s, sym.kind), field: field, at: name, variant: c.variant, mark: sym.mark}
	col.always = sym.roles&dataRoles != 0 || s.has("scale", "unit", "range") || s.has("enum") && c.record.role != roleInput
	col.never = sym.roles&dataRoles == 0 && (sym.roles != 0 || s.has("const") || strings.HasPrefix(name.Text, "_") ||
		strings.HasPrefix(c.prefix, "_") || strings.Contains(c.prefix, "._"))
	if node := s.get("keep"); node != nil {
		col.always, col.never = node.True(), !node.True()
	}
	col.never = col.never || sym.kind == decode.KindText && c.record.role == roleInput
	if node := s.get("initial"); node != nil && sym.kind == decode.KindFloat {
		col.initial = decode.RawFloat(c.finite(node))
	} else if node != nil {
		col.initial = c.rawConstant(node, &spec{})
	}
	c.record.columns = append(c.record.columns, col)
}

// markPosition makes coordinates of the columns that a position added.
func (c *compiler) markPosition(s *spec, first int) {
	if c.placeRoles(s, 1<<rolePosition) == 0 {
		return
	}
	var names []string
	var columns []*column
	for _, col := range c.record.columns[first:] {
		if col.kept() && col.kind != decode.KindText {
			columns = append(columns, col)
			if !slices.Contains(names, col.field.Name) {
				names = append(names, col.field.Name)
			}
		}
	}
	if len(names) < 2 || len(names) > 3 {
		s.get("role").Fail("give its coordinates the roles x, y and z instead", "a position has 2 or 3 numbers, and this has %d", len(names))
	}
	for _, col := range columns {
		axis := slices.Index([]string{"x", "y", "z"}, strings.ToLower(col.at.Text))
		if axis < 0 {
			axis = slices.Index(names, col.field.Name)
		}
		col.field.Role, col.always = decode.RoleX+decode.Role(axis), true
		c.program.roles |= 1 << (roleX + role(axis))
	}
}

// table is the layout that several records share, such as those that create
// and update one kind of entity.
type table struct {
	records  []*record
	variants []*switchCase
}

func (c *compiler) tableFor(name string) *table {
	t := c.tables[name]
	if t == nil {
		t = &table{}
		c.tables[name] = t
	}
	return t
}

func (c *compiler) addVariant(k *switchCase) *switchCase {
	if c.record == nil || c.record.role != roleEntity {
		return nil
	}
	const most = 256
	t := c.record.table
	if t.variants = append(t.variants, k); len(t.variants) > most {
		k.key.Fail("", "there are more than %d cases for the kinds of entity", most)
	}
	return k
}

// plan says which registers of a record go where in one layout.
type plan struct {
	// kinds are the values of the entity's kind that it serves.
	kinds   *switchCase
	layout  *decode.Layout
	initial []int64
	sources []placement
}

type placement struct {
	register, field int
	sum             decode.Sum
}

// settle makes the plans of the table's records: one for each variant, then
// one for any other kind. A variant's layout is made once for all records.
func (t *table) settle() {
	for _, variant := range t.variants {
		if len(variant.spans) > 0 {
			t.addPlans(variant, func(k *switchCase) bool { return k.covers(variant.spans[0].low) })
		}
	}
	t.addPlans(&switchCase{spans: anyKind}, func(k *switchCase) bool { return len(k.spans) == 0 })
}

func (t *table) addPlans(kinds *switchCase, includes func(*switchCase) bool) {
	layout := &decode.Layout{}
	var initial []int64
	wholeForms := t.wholeForms(includes)
	for _, rec := range t.records {
		p := plan{kinds: kinds, layout: layout}
		for _, col := range rec.columns {
			if !col.kept() || col.variant != nil && !includes(col.variant) {
				continue
			}
			place := placement{register: col.register}
			if col.difference {
				col = wholeForms[col.field.Name].complete(*col)
				place.sum = col.holds
			}
			place.field = placeColumn(layout, col)
			if place.field == len(initial) {
				initial = append(initial, 0)
			}
			if col.initial != 0 {
				initial[place.field] = col.initial
			}
			if !slices.Contains(p.sources, place) {
				p.sources = append(p.sources, place)
			}
		}
		rec.plans = append(rec.plans, p)
	}
	for _, rec := range t.records {
		rec.plans[len(rec.plans)-1].initial = initial
	}
}

// placeColumn finds or adds the field of a column's name.
func placeColumn(layout *decode.Layout, col *column) int {
	i := layout.Index(col.field.Name)
	if i < 0 {
		if len(layout.Fields) == maxColumns {
			col.at.Fail("", "a record has more than %d fields", maxColumns)
		}
		layout.Fields = append(layout.Fields, col.field)
		return len(layout.Fields) - 1
	}
	field := &layout.Fields[i]
	if field.Kind != col.field.Kind || field.Scale != col.field.Scale || field.Offset != col.field.Offset {
		col.at.Fail(`rename one, bring both to the same terms with "value", or give the two entity groups a different "kind"`,
			"%q differs in type, scale or offset from the other field of that name", field.Name)
	}
	if field.Role == decode.RoleNone {
		field.Role = col.field.Role
	}
	if field.BitNames == nil {
		field.BitNames = col.field.BitNames
	}
	return i
}
