package decode

import "slices"

// Fields is a protocol's own values, in the order of a layout. The zero value
// has none. In JSON it is an object of the values that are known.
type Fields struct {
	Layout *Layout
	Raw    []int64
	// Text is empty, or parallel to Raw and holds the [KindText] values.
	Text []string
	// Missing is empty, or parallel to Raw and true for unknown values.
	Missing []bool
}

// IsZero reports whether there are no values at all.
func (f Fields) IsZero() bool { return len(f.Raw) == 0 }

// Known reports whether the value at index i is known. An index of -1 is not.
func (f Fields) Known(i int) bool {
	return i >= 0 && i < len(f.Raw) && (len(f.Missing) == 0 || !f.Missing[i])
}

// Complete reports whether there are values and all of them are known.
func (f Fields) Complete() bool { return !f.IsZero() && !slices.Contains(f.Missing, true) }

// Get returns the raw value of the named field.
func (f Fields) Get(name string) (raw int64, ok bool) {
	if f.IsZero() {
		return 0, false
	}
	if i := f.Layout.Index(name); f.Known(i) {
		return f.Raw[i], true
	}
	return 0, false
}

// TextAt returns the text of the field at index i.
func (f Fields) TextAt(i int) string {
	if i < len(f.Text) {
		return f.Text[i]
	}
	return ""
}

// Position returns the position in world units. An axis that the layout lacks
// is 0, as in a flat game.
func (f Fields) Position() (pos [3]float64, ok bool) {
	for i := range f.Raw {
		field := &f.Layout.Fields[i]
		if field.Role < RoleX || field.Role > RoleZ {
			continue
		}
		if !f.Known(i) {
			return [3]float64{}, false
		}
		pos[field.Role-RoleX], ok = field.Scaled(f.Raw[i]), true
	}
	return pos, ok
}

// Clone returns a copy that shares only the layout.
func (f Fields) Clone() Fields {
	var clone Fields
	clone.CopyFrom(f)
	return clone
}

// CopyFrom makes f a copy of other, in f's own storage.
func (f *Fields) CopyFrom(other Fields) {
	f.Layout = other.Layout
	f.Raw = append(f.Raw[:0], other.Raw...)
	f.Text = append(f.Text[:0], other.Text...)
	f.Missing = append(f.Missing[:0], other.Missing...)
}
