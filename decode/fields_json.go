package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/tickscope/tickscope/internal/text/jsontext"
)

// AppendJSON appends the known values as a JSON object, in layout order.
func (f Fields) AppendJSON(out []byte) []byte {
	out = append(out, '{')
	empty := len(out)
	for i, raw := range f.Raw {
		if len(f.Missing) > 0 && f.Missing[i] {
			continue
		}
		if len(out) > empty {
			out = append(out, ',')
		}
		field := &f.Layout.Fields[i]
		out = append(jsontext.AppendString(out, field.Name), ':')
		switch field.Kind {
		case KindInt:
			out = jsontext.AppendInt(out, raw)
		case KindUint:
			out = jsontext.AppendUint(out, uint64(raw))
		case KindFloat:
			out = jsontext.AppendFloat(out, field.Number(raw))
		case KindText:
			out = jsontext.AppendString(out, f.TextAt(i))
		}
	}
	return append(out, '}')
}

// MarshalJSON implements [json.Marshaler].
func (f Fields) MarshalJSON() ([]byte, error) { return f.AppendJSON(nil), nil }

// UnmarshalJSON implements [json.Unmarshaler]. JSON keeps names and values, so
// the layout that results has no roles or scales.
func (f *Fields) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return errors.New("fields must be a JSON object")
	}
	*f = Fields{Layout: &Layout{}}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		value, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		switch value := value.(type) {
		case string:
			f.add(name, KindText, 0, value)
		case json.Number:
			kind, raw, err := parseNumber(value.String())
			if err != nil {
				return fmt.Errorf("field %q: %w", name, err)
			}
			f.add(name, kind, raw, "")
		default:
			return fmt.Errorf("field %q is neither a number nor a string", name)
		}
	}
	return nil
}

func (f *Fields) add(name string, kind Kind, raw int64, text string) {
	f.Layout.Fields = append(f.Layout.Fields, Field{Name: name, Kind: kind})
	f.Raw = append(f.Raw, raw)
	f.Text = append(f.Text, text)
}

func parseNumber(text string) (Kind, int64, error) {
	if signed, err := strconv.ParseInt(text, 10, 64); err == nil && text != "-0" {
		return KindInt, signed, nil
	}
	if unsigned, err := strconv.ParseUint(text, 10, 64); err == nil {
		return KindUint, int64(unsigned), nil
	}
	float, err := strconv.ParseFloat(text, 64)
	return KindFloat, RawFloat(float), err
}
