package decodetest

import (
	"bytes"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

// Pair is a decoder for a test that makes its own datagrams. It checks the
// contract on each, by giving it to two decoders that must agree. One takes the
// fast path. The other records a tree, lies within an envelope, and is replaced
// by its clone every time.
type Pair struct {
	// Tree holds the fields of the datagram decoded last. Its first buffer is the payload.
	Tree *decode.Tree

	tb           testing.TB
	contract     stream.Contract
	plain, shown decode.Decoder
}

// NewPair returns a pair for one connection.
func NewPair(tb testing.TB, protocol decode.Protocol) *Pair {
	tb.Helper()
	p := &Pair{tb: tb, plain: protocol.NewDecoder(), shown: protocol.NewDecoder()}
	p.contract = stream.NewContract(protocol.Traits(), p.plain)
	if err := p.contract.Broken(); err != nil {
		tb.Fatal(err)
	}
	return p
}

func (p *Pair) clone(tb testing.TB) *Pair {
	return &Pair{tb: tb, contract: p.contract, plain: p.plain.Clone(), shown: p.shown.Clone()}
}

// Decode returns what the decoder makes of a payload. The packet is valid until the next call.
func (p *Pair) Decode(dir decode.Direction, payload []byte) (*decode.Packet, error) {
	p.tb.Helper()
	var packet decode.Packet
	err := p.contract.Decode(p.plain, dir, &decode.Datagram{Payload: payload}, &packet, nil)
	if broken := p.contract.Broken(); broken != nil {
		p.tb.Fatalf("%v\nThe payload is %x.", broken, payload)
	}
	if got, want := p.decodeShown(dir, payload), describe(&packet, err); got != want {
		p.tb.Fatalf("a clone that records a tree gives\n%s\ninstead of\n%s\nThe payload is %x.", got, want, payload)
	}
	return &packet, err
}

func (p *Pair) decodeShown(dir decode.Direction, payload []byte) (result string) {
	p.tb.Helper()
	p.shown = p.shown.Clone()
	own := bytes.Clone(payload)
	tree := decode.NewTree([]byte("outer"))
	tree.Add("envelope", 0, 8, "")
	tree.Derive("wire", payload)

	var packet decode.Packet
	err := p.shown.Decode(dir, own, &packet, tree)
	result = describe(&packet, err)
	if !bytes.Equal(own, payload) {
		p.tb.Fatalf("the decoder changed the payload %x", payload)
	}
	// The dissector uses a payload's storage again.
	clear(own)
	p.Tree = p.innerTree(tree, err == nil)
	return result
}

// innerTree checks a tree, and returns it without the envelope.
func (p *Pair) innerTree(tree *decode.Tree, decoded bool) *decode.Tree {
	p.tb.Helper()
	if len(tree.Nodes) == 0 || tree.Nodes[0].Name != "envelope" {
		p.tb.Fatal("the decoder erased the fields of the layer around it")
	}
	tree.Add("after", 0, 0, "")
	last := len(tree.Nodes) - 1
	if after := tree.Nodes[last]; decoded && after.Depth != 0 {
		p.tb.Fatal("the decoder left a group of the tree open")
	}
	inner := &decode.Tree{Buffers: tree.Buffers[1:], Nodes: tree.Nodes[1:last]}
	for i := range inner.Nodes {
		node := &inner.Nodes[i]
		node.Buffer--
		if node.Buffer < 0 {
			p.tb.Fatalf("the field %q points into the layer around it; its payload need not be buffer 0", node.Name)
		}
		if node.Start < 0 || node.End < node.Start || node.End > 8*len(inner.Buffers[node.Buffer].Data) {
			p.tb.Fatalf("the field %+v lies outside its buffer", *node)
		}
	}
	return inner
}

// disturb does to the second decoder what must make no difference. It is offered a
// damaged copy of the next datagram, and the decoder that it was cloned from runs ahead.
func (p *Pair) disturb(server netip.AddrPort, next Flow) {
	original := p.shown
	p.shown = original.Clone()
	fails := func(d decode.Decoder, datagram *decode.Datagram, payload []byte) bool {
		return d.Decode(ends.Direction(datagram, server), payload, &decode.Packet{}, nil) != nil
	}
	damaged := next[0].Payload[:max(len(next[0].Payload)-1, 0)]
	if fails(original, &next[0], damaged) {
		fails(p.shown, &next[0], damaged)
	}
	for i := range next {
		fails(original, &next[i], next[i].Payload)
	}
}

// describe puts all that came of a datagram into words that can be compared.
func describe(packet *decode.Packet, err error) string {
	if err != nil {
		return "the error " + err.Error()
	}
	shown := *packet
	shown.Scratch = nil
	var text strings.Builder
	write(&text, reflect.ValueOf(shown))
	return text.String()
}

// write is like the verb %+v, but follows pointers and leaves out what is empty.
func write(text *strings.Builder, value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		if layout, ok := value.Interface().(*decode.Layout); ok {
			fmt.Fprint(text, len(layout.Fields), " fields")
		} else if content, ok := value.Interface().(decode.Content); ok {
			built := content.Value()
			text.Write(built.AppendJSON(nil))
		} else if err, ok := value.Interface().(error); ok {
			text.WriteString(err.Error())
		} else {
			write(text, value.Elem())
		}
	case reflect.Struct:
		text.WriteByte('{')
		for i := range value.NumField() {
			member := value.Field(i)
			if member.IsZero() || (member.Kind() == reflect.Slice && member.Len() == 0) {
				continue
			}
			text.WriteString(value.Type().Field(i).Name + ":")
			write(text, member)
			text.WriteByte(' ')
		}
		text.WriteByte('}')
	case reflect.Slice:
		if value.Type().Elem().Kind() != reflect.Struct {
			fmt.Fprint(text, value.Interface())
			return
		}
		for i := range value.Len() {
			write(text, value.Index(i))
		}
	default:
		fmt.Fprint(text, value.Interface())
	}
}
