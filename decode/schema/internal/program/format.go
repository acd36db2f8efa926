package program

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/formats"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/internal/values/msgpack"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// maxSchemas bounds the schemas that a description loads.
const maxSchemas = 64

// schemaKey is one use of a schema file.
type schemaKey struct {
	file  string
	roots values.Roots
}

// isSerialisation reports whether the key "payload" names a format that the program
// decodes itself, as opposed to an engine's, which lies beneath it.
func isSerialisation(node *source.Node) bool {
	return node.Kind == source.Map || node.Text == msgpack.Name || strings.Contains(node.Text, ".")
}

// format compiles the key "payload": msgpack, a schema file, or a map with the file and its root.
func (c *compiler) format(node *source.Node) values.Format {
	var format values.Format = msgpack.Format{}
	switch {
	case node.Kind == source.Map:
		node.Allow("a payload", "schema", "root")
		if node.Get("schema") == nil {
			node.Fail("write {schema: game.proto, root: Packet}", "this payload names no schema")
		}
		format = c.schema(node.Get("schema"), node.Get("root"))
	case node.Word() == msgpack.Name:
		c.wireKinds = true
	case !isSerialisation(node):
		node.Fail("write msgpack, or the path of a "+formats.Kinds+" file", "unknown payload format %q", node.Text)
	default:
		format = c.schema(node, nil)
	}
	return format
}

func (c *compiler) schema(file, root *source.Node) values.Format {
	key := schemaKey{file: strings.ReplaceAll(file.Word(), `\`, "/")}
	for dir, node := range bySender(root) {
		if node != nil {
			key.roots[dir] = node.Word()
		}
	}
	if known := c.schemas[key]; known != nil {
		return known
	}
	if c.ReadFile == nil {
		file.Fail("", "no schema file can be read here")
	}
	if len(c.schemas) == maxSchemas {
		file.Fail("", "the description uses more than %d schemas and roots", maxSchemas)
	}
	format, err := formats.Load(c.ReadFile, key.file, key.roots)
	if err != nil {
		file.Fail("", "%v", err)
	}
	c.schemas[key] = format
	return format
}

// decoding returns the step that decodes a message, for fields that take its values.
func (w *wrapper) decoding(fields step) step {
	return func(m *machine) bool {
		if m.drafts == len(m.builders) {
			m.builders = append(m.builders, new(values.Builder))
		}
		b, start, data := m.builders[m.drafts], m.Pos(), m.Rest()
		m.work += len(data)
		if !m.charge(w.label, 1) {
			return false
		}
		var size int
		ok := false
		m.Tree.Embed(start, func() {
			var err error
			size, err = b.Read(w.format, m.dir, data, m.Tree)
			m.adopt(err, start)
			m.work += b.Spent()
			ok = err == nil && w.readDraft(m, b, size, fields)
		})
		m.Seek(start + 8*size)
		return ok
	}
}

func (w *wrapper) readDraft(m *machine, b *values.Builder, size int, fields step) bool {
	m.constantBits += b.Evidence(size)
	if w.isMessage && !w.isEnvelope && m.outerMessage >= 0 {
		m.store.contents = append(m.store.contents, values.Content{Format: w.format, Dir: m.dir, Data: b.Data[:size]})
		message := &m.packet.Messages[m.outerMessage]
		message.Data, message.Content = b.Data[:size], &m.store.contents[len(m.store.contents)-1]
	}

	// What the fields take has no bits of its own, so it is shown after all that has.
	outer, outerStart, kinds := m.draft, m.draftStart, len(m.kinds)
	m.draft, m.draftStart = b, m.Pos()
	m.drafts++
	if b.Tree != nil {
		m.Tree = &decode.Tree{}
	}
	ok := m.with(&b.Root, fields)
	if b.Tree != nil {
		showSelected(b.Tree, m.Tree.Nodes, 8*size)
		m.Tree = b.Tree
	}
	m.drafts--
	m.draft, m.draftStart = outer, outerStart

	// A schema's name for a message is the one that its author knows.
	bySchema := w.format.Name() != msgpack.Name && !w.isEnvelope
	if b.Name != "" && ok && (bySchema || m.lastKind == "") {
		m.kinds = m.kinds[:min(kinds, len(m.kinds))]
		m.addKind(b.Name)
	}
	return ok
}

// showSelected adds a description's fields to a tree, as one group at a bit of the current buffer.
func showSelected(tree *decode.Tree, nodes []decode.Node, at int) {
	if len(nodes) == 0 {
		return
	}
	tree.Open(Selected, at)
	tree.MarkSubject(decode.Subject{})
	group := tree.Nodes[len(tree.Nodes)-1]
	for _, node := range nodes {
		node.Depth += group.Depth + 1
		node.Buffer = group.Buffer
		node.Start, node.End = at, at
		tree.Nodes = append(tree.Nodes, node)
	}
	tree.Close(at)
}

// bytesOf returns the bytes of a value in the message that was decoded.
func (m *machine) bytesOf(l label, p path, v *decode.Value) (data []byte, ok bool) {
	if v.Type == values.Bytes {
		start, end := values.Span(v)
		m.work += (end - start) / 8
		return m.draft.Data[start:end], true
	}
	// Games also keep bytes in a string, or in a list of numbers such as a [byte].
	notByte := func(item decode.Value) bool {
		isWhole := item.Type == decode.ValueInt || item.Type == decode.ValueUint
		return !isWhole || item.Raw < math.MinInt8 || item.Raw > math.MaxUint8
	}
	m.work += len(v.Text)/8 + len(v.Items)
	isList := v.Type == decode.ValueList && !slices.ContainsFunc(v.Items, notByte)
	if v.Type != decode.ValueText && !isList {
		return nil, m.fail(l, 0, "%s is %s, not bytes", p, shapeOf(v))
	}
	data = []byte(v.Text)
	for i := range v.Items {
		data = append(data, byte(v.Items[i].Raw))
	}
	return data, true
}

// overDraftBytes runs a step on bytes of the message that was decoded, where they lie.
func (m *machine) overDraftBytes(l label, p path, v *decode.Value, strict bool, body step) bool {
	data, ok := m.bytesOf(l, p, v)
	if !ok {
		return false
	}
	b, start := m.draft, 0
	outer := m.Reader
	m.Reader = decode.NewReader(data, b.Tree)
	if v.Type == values.Bytes {
		start, _ = values.Span(v)
		m.Buffer = outer.Buffer
		leaveToFields(b.Tree, 8*start, 8*(start+len(data)))
	} else {
		m.Buffer = p.String()
		defer b.Tree.Resume(b.Tree.Derive(m.Buffer, data))
	}
	m.draft = nil
	b.Tree.Embed(8*start, func() { ok = body(m) && m.finishPart(l, strict) })
	m.draft = b
	m.resume(outer, m.draftStart+8*start)
	return ok
}

// leaveToFields takes some bytes from the format's field, which keeps its length prefix.
func leaveToFields(tree *decode.Tree, start, end int) {
	if tree == nil {
		return
	}
	for i, node := range slices.Backward(tree.Nodes) {
		if !node.Group && node.Buffer == tree.Current() && node.End == end && node.Start <= start {
			tree.Nodes[i].End = start
			return
		}
	}
}

// shownValue returns the format's node for the value at hand, or nil.
func (m *machine) shownValue() *decode.Node {
	if m.draft == nil || m.draft.Tree == nil {
		return nil
	}
	return values.NodeOf(m.draft.Tree, m.value)
}

// numbersOf returns bytes as a list, since a schema cannot tell the two apart.
func (m *machine) numbersOf(v *decode.Value) []decode.Value {
	start, end := values.Span(v)
	m.work += end - start
	items := make([]decode.Value, min(end-start, maxPasses+1))
	for i := range items {
		items[i] = decode.Uint(uint64(m.draft.Data[start+i]))
	}
	return items
}

// listIn returns the value that a repeat goes over. In a serialisation, an object
// with one member is a small map, unless that member is a list.
func (m *machine) listIn(v *decode.Value) *decode.Value {
	if inner := unwrapped(v); m.draft == nil || inner.Type == decode.ValueList {
		return inner
	}
	return v
}

// pairsOf returns a map as a list of objects, each with a key and a value.
func (m *machine) pairsOf(object *decode.Value) []decode.Value {
	const pairWork = 4
	m.work += pairWork * len(object.Items)
	pairs := make([]decode.Value, min(len(object.Items), maxPasses+1))
	for i := range pairs {
		member := object.Items[i]
		key := decode.Text(member.Key)
		if number, err := strconv.ParseInt(member.Key, 10, 64); err == nil {
			key.Type, key.Raw = values.Enum, number
		}
		pairs[i] = decode.Object(key.Named("key"), member.Named("value"))
	}
	return pairs
}
