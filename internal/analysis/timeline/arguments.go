package timeline

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// maxArguments is about as many bytes as a call keeps of its content.
	maxArguments = 240
	// maxText is as much as it keeps of one text, or of its data in hex.
	maxText = 48
)

// describeMessage puts a whole message into a few words.
func describeMessage(rec *record.Message) string {
	if rec.Content == nil {
		return fmt.Sprintf("%d B  %s", rec.Size, shortened(rec.Data))
	}
	entries := []decode.Value{*rec.Content}
	listsObjects := rec.Content.Type == decode.ValueList &&
		!slices.ContainsFunc(rec.Content.Items, func(item decode.Value) bool { return item.Type != decode.ValueObject })
	if listsObjects {
		entries = rec.Content.Items
	}
	var w wording
	for i := range entries {
		if !w.separate(i, "; ") {
			break
		}
		// The name is shown beside the words.
		w.entry(&entries[i], func(member *decode.Value) bool { return member.Text != "" && member.Text == rec.Name })
	}
	return string(w)
}

// describePart leaves out the members by which a batch frames and names its parts.
func describePart(part *decode.Value) string {
	framing := []string{labelKey, "id", "name", "size", "time", "function", "function_hash"}
	var w wording
	w.entry(part, func(member *decode.Value) bool { return slices.Contains(framing, member.Key) })
	return string(w)
}

func shortened(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

// wording is content for a person to read. It is briefer than JSON, and ends early.
type wording []byte

// separate goes before the item at a place, and reports whether there is room for that.
func (w *wording) separate(place int, separator string) bool {
	if len(*w) >= maxArguments {
		*w = append(*w, "…"...)
		return false
	}
	if place > 0 {
		*w = append(*w, separator...)
	}
	return true
}

// entry writes an object without its braces.
func (w *wording) entry(v *decode.Value, skip func(*decode.Value) bool) {
	if v.Type != decode.ValueObject {
		w.value(v)
		return
	}
	written := 0
	for i := range v.Items {
		if skip(&v.Items[i]) {
			continue
		}
		if !w.separate(written, "  ") {
			return
		}
		w.member(&v.Items[i])
		written++
	}
}

func (w *wording) member(v *decode.Value) {
	if v.Key != "" {
		*w = append(*w, shortened(v.Key)+" "...)
	}
	w.value(v)
}

func (w *wording) value(v *decode.Value) {
	switch v.Type {
	case decode.ValueFloat:
		*w = strconv.AppendFloat(*w, math.Float64frombits(uint64(v.Raw)), 'g', 6, 64)
	case decode.ValueText:
		*w = append(*w, `"`+shortened(v.Text)+`"`...)
	case decode.ValueList:
		w.items('[', v.Items, ']')
	case decode.ValueObject:
		w.items('{', v.Items, '}')
	default:
		*w = v.AppendJSON(*w)
	}
}

func (w *wording) items(opening byte, items []decode.Value, closing byte) {
	*w = append(*w, opening)
	for i := range items {
		if !w.separate(i, ", ") {
			break
		}
		w.member(&items[i])
	}
	*w = append(*w, closing)
}
