package values

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Show records a value that is neither a list nor an object.
func (b *Builder) Show(name string, v *decode.Value, start, end int) {
	if b.Tree != nil {
		b.Tree.Add(name, 8*start, 8*end, b.words(v))
	}
}

// ShowDefault records a value that has no bytes.
func (b *Builder) ShowDefault(name string, v *decode.Value, at int) {
	if b.Tree != nil {
		b.Tree.Add(name, 8*at, 8*at, b.words(v)+", by default")
	}
}

// Open starts the group for a list or an object, and returns what Close needs.
func (b *Builder) Open(name string, start int) (node int) {
	if b.Tree == nil {
		return 0
	}
	b.Tree.Open(name, 8*start)
	return len(b.Tree.Nodes) - 1
}

// Close ends the group of a list or an object, whose own bytes end here.
func (b *Builder) Close(node int, v *decode.Value, end int) {
	if b.Tree != nil {
		b.closeGroup(node, v, end)
	}
}

func (b *Builder) closeGroup(node int, v *decode.Value, end int) {
	b.Tree.Close(8 * end)
	group, members := &b.Tree.Nodes[node], b.Tree.Nodes[node+1:]
	for i := range members {
		// An offset may lead anywhere.
		group.Start = min(group.Start, members[i].Start)
		group.End = max(group.End, members[i].End)
	}
	v.Raw = int64(node) + 1
	if v.Type == decode.ValueList && b.OK() {
		b.nameItems(node, v)
	}
}

// NodeOf returns the node that shows the draft of a list or an object, or nil.
func NodeOf(tree *decode.Tree, v *decode.Value) *decode.Node {
	isGroup := v.Type == decode.ValueList || v.Type == decode.ValueObject
	if tree == nil || !isGroup || v.Raw <= 0 {
		return nil
	}
	return &tree.Nodes[v.Raw-1]
}

// nameItems numbers a list's items. A short list of numbers becomes one field.
func (b *Builder) nameItems(node int, list *decode.Value) {
	const mostInLine = 32
	group, members := &b.Tree.Nodes[node], b.Tree.Nodes[node+1:]
	numbers := !slices.ContainsFunc(list.Items, func(item decode.Value) bool { return !isNumber(item.Type) })
	if numbers && len(members) <= mostInLine {
		shown := make([]string, len(members))
		for i := range members {
			shown[i] = members[i].Value
		}
		group.Group = false
		group.Value = "[" + strings.Join(shown, ", ") + "]"
		b.Tree.Nodes = b.Tree.Nodes[:node+1]
		return
	}

	group.Value = words.Count(len(list.Items), "item")
	// Bandwidth adds up groups that have a name before their index, and keeps the others apart.
	name := ""
	isLeaf := func(member decode.Node) bool { return member.Depth == group.Depth+1 && !member.Group }
	if !slices.ContainsFunc(members, isLeaf) {
		name = "item"
	}
	place := 0
	for i := range members {
		if members[i].Depth == group.Depth+1 {
			members[i].Name = name + "[" + strconv.Itoa(place) + "]"
			place++
		}
	}
}

func isNumber(t decode.ValueType) bool {
	return t == decode.ValueInt || t == decode.ValueUint || t == decode.ValueFloat
}

func (b *Builder) words(v *decode.Value) string {
	switch v.Type {
	case Bytes:
		start, end := Span(v)
		return ShowBytes(b.Data[start:end])
	case Enum:
		return strconv.FormatInt(v.Raw, 10) + " (" + v.Text + ")"
	case decode.ValueText:
		return Quoted(v.Text)
	case decode.ValueFloat:
		f := math.Float64frombits(uint64(v.Raw))
		if float64(float32(f)) == f && math.Abs(f) < 1<<24 {
			return strconv.FormatFloat(f, 'g', -1, 32)
		}
		return strconv.FormatFloat(f, 'g', -1, 64)
	default:
		return string(v.AppendJSON(nil))
	}
}

// ShowBytes returns some bytes in hex, or the start of many.
func ShowBytes(data []byte) string {
	const most = 16
	if len(data) > most {
		return hex.EncodeToString(data[:most]) + "… (" + strconv.Itoa(len(data)) + " B)"
	}
	return hex.EncodeToString(data)
}

// Quoted shows a text of the traffic, or the start of a long one.
func Quoted(text string) string {
	const most = 200
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "…"
	}
	return strconv.Quote(text)
}
