package mirror

import (
	"encoding/hex"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	unknownFields = "Some of Mirror's own messages have fields that fit no version known to tickscope, so they are shown as bytes."
	undivided     = "This version of Mirror does not state the size of a message, so a batch cannot be divided after one of the game's own."
)

var eventLayout = &decode.Layout{Fields: []decode.Field{
	{Name: "net_id"}, {Name: "component"}, {Name: "function_hash"}, {Name: "size", Unit: "B"},
}}

type decoder struct {
	signatures *Signatures
	dialect    dialect

	messages []message
	// batches and eventValues are what the current packet points into.
	batches     []batch
	eventValues []int64
	// labels spares the making of a name for each message that has only a number.
	labels map[numbered]string
}

type numbered struct {
	what   string
	number uint16
}

// batch builds its content only if it is asked to.
type batch struct {
	decoder *decoder
	dialect dialect
	data    []byte
}

func (d *decoder) Clone() decode.MessageDecoder {
	return &decoder{signatures: d.signatures, dialect: d.dialect}
}

func (d *decoder) DecodeMessage(in decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	if in.First {
		d.batches = d.batches[:0]
		d.eventValues = d.eventValues[:0]
	}
	before := d.dialect
	var err error
	d.messages, err = d.dialect.split(d.messages[:0], in.Data)
	if err != nil {
		return err
	}

	reliable := false
	if n := len(packet.Messages); n > 0 {
		d.batches = append(d.batches, batch{d, before, in.Data})
		packet.Messages[n-1].Content = &d.batches[len(d.batches)-1]
		reliable = packet.Messages[n-1].Reliable
	}
	if tree != nil {
		d.show(tree, in.Data)
	}
	weightiest := &d.messages[0]
	for i := range d.messages {
		m := &d.messages[i]
		if m.weight() > weightiest.weight() {
			weightiest = m
		}
		switch {
		case m.isCall() && reliable:
			packet.Events = append(packet.Events, d.event(m))
		case !m.fits && m.kind != nil:
			packet.Unreadable = unknownFields
		case !m.fits && m.start == m.idAt:
			packet.Unreadable = undivided
		}
	}
	packet.Kind = d.label(weightiest)
	return nil
}

// weight ranks the messages of a batch, which is named after the first of the weightiest.
func (m *message) weight() int {
	switch {
	case m.kind == nil || m.isCall():
		return 2
	case m.kind.keepAlive:
		return 0
	}
	return 1
}

func (d *decoder) event(m *message) decode.Event {
	start := len(d.eventValues)
	for _, s := range m.spans[:len(callFields)] {
		d.eventValues = append(d.eventValues, int64(s.number))
	}
	return decode.Event{ID: decode.Unnumbered, Name: d.label(m), Fields: decode.Fields{Layout: eventLayout, Raw: d.eventValues[start:]}}
}

func (d *decoder) function(m *message) signature {
	return d.signatures.functions[m.hashing][uint16(m.spans[callHash].number)]
}

// label is a message's short name, as lists show it.
func (d *decoder) label(m *message) string {
	switch {
	case m.isCall():
		return d.orNumbered(d.function(m).label, numbered{m.kind.call, uint16(m.spans[callHash].number)})
	case m.kind != nil:
		return m.kind.label
	}
	return d.orNumbered(d.signatures.types[m.hashing][m.id].label, numbered{"message", m.id})
}

func (d *decoder) orNumbered(label string, key numbered) string {
	const mostKept = 1024
	if label != "" {
		return label
	}
	if kept, ok := d.labels[key]; ok {
		return kept
	}
	if d.labels == nil || len(d.labels) == mostKept {
		d.labels = map[numbered]string{}
	}
	label = key.what + " " + strconv.Itoa(int(key.number))
	d.labels[key] = label
	return label
}

// name is the full name of a message's type, if that is known.
func (d *decoder) name(m *message) string {
	if m.kind != nil {
		return m.kind.name
	}
	return d.signatures.types[m.hashing][m.id].full
}

func (b *batch) Value() decode.Value {
	version := b.dialect
	messages, _ := version.split(nil, b.data) // The same bytes have been split before.
	items := make([]decode.Value, len(messages))
	for i := range messages {
		items[i] = b.decoder.value(&messages[i], b.data)
	}
	return decode.List(items...)
}

func (d *decoder) value(m *message, batch []byte) decode.Value {
	members := make([]decode.Value, 0, m.count+6)
	members = append(members, decode.Int(int64(m.id)).Named("id"))
	if name := d.name(m); name != "" {
		members = append(members, decode.Text(name).Named("name"))
	}
	members = append(members,
		decode.Text(d.label(m)).Named("label"),
		decode.Int(int64(m.end-m.idAt)).Named("size"),
		decode.Float(batchTime(batch)).Named("time"),
	)
	if !m.fits {
		return decode.Object(append(members, decode.Text(hex.EncodeToString(m.body(batch))).Named("data"))...)
	}
	for i, f := range m.kind.fields[:m.count] {
		members = append(members, m.spans[i].value(f.fieldType, batch).Named(f.name))
	}
	if m.isCall() && d.function(m).full != "" {
		members = append(members, decode.Text(d.function(m).full).Named("function"))
	}
	return decode.Object(members...)
}

func (d *decoder) show(tree *decode.Tree, batch []byte) {
	tree.Add("batch time", 0, 8*timeSize, strconv.FormatFloat(batchTime(batch), 'g', 10, 64)+" s")
	tree.MarkSubject(decode.Subject{Call: "(batch time)"})
	for i := range d.messages {
		m := &d.messages[i]
		subject := decode.Subject{Call: d.label(m)}
		tree.Open(subject.Call, 8*m.start)
		if id, ok := m.netID(); ok {
			subject.Node = "net id " + strconv.FormatUint(id, 10)
			tree.Summarize(subject.Node)
		}
		tree.MarkSubject(subject)
		d.showFields(tree, m, batch)
		tree.Close(8 * m.end)
	}
}

func (m *message) netID() (id uint64, ok bool) {
	for i := 0; m.fits && i < m.count; i++ {
		if m.kind.fields[i] == netID {
			return m.spans[i].number, true
		}
	}
	return 0, false
}

func (d *decoder) showFields(tree *decode.Tree, m *message, batch []byte) {
	if m.start < m.idAt {
		tree.Add("size", 8*m.start, 8*m.idAt, strconv.Itoa(m.end-m.idAt))
	}
	tree.Add("id", 8*m.idAt, 8*(m.idAt+idSize), withName(uint64(m.id), d.name(m)))
	if !m.fits {
		if body := m.body(batch); len(body) > 0 {
			tree.Add("data", 8*(m.end-len(body)), 8*m.end, words.Count(len(body), "byte"))
		}
		return
	}
	for i, f := range m.kind.fields[:m.count] {
		s := m.spans[i]
		var shown string
		switch f.fieldType {
		case typeBytes:
			shown = words.Count(int(s.number), "byte")
		case typeHash:
			shown = withName(s.number, d.function(m).full)
		default:
			value := s.value(f.fieldType, batch)
			shown = string(value.AppendJSON(nil))
		}
		tree.Add(f.name, 8*s.start, 8*s.end, shown)
	}
}

func withName(number uint64, name string) string {
	text := strconv.FormatUint(number, 10)
	if name == "" {
		return text
	}
	return text + " (" + name + ")"
}
