package wire

import (
	"bytes"
	"encoding/binary"

	"github.com/tickscope/tickscope/decode"
)

const (
	fragmentHeaderSize = 5
	fragmentSize       = MaxBody - fragmentHeaderSize
	maxFragments       = 255
)

// Fragment is one part of a message too large for a datagram. A message that is
// sent again keeps its id, so that parts of different attempts add up.
type Fragment struct {
	ID           uint16
	Kind         Kind
	Index, Count int
	Data         []byte
}

// Split cuts a message's body into fragments.
func Split(id uint16, kind Kind, body []byte) []Fragment {
	parts := make([]Fragment, (len(body)+fragmentSize-1)/fragmentSize)
	for i := range parts {
		data := body[i*fragmentSize : min((i+1)*fragmentSize, len(body))]
		parts[i] = Fragment{ID: id, Kind: kind, Index: i, Count: len(parts), Data: data}
	}
	return parts
}

func (f *Fragment) parse(r *reader, dir decode.Direction) {
	r.Open("fragment")
	f.ID = uint16(r.fixed("message_id", 2))
	f.Kind = Kind(r.fixed("kind", 1))
	if !f.Kind.travels(dir) || !f.Kind.Sequenced() || f.Kind == KindFragment {
		r.Reject("%s cannot travel %s in fragments", f.Kind, dir)
	} else if r.Showing() {
		r.Tree.Describe(f.Kind.String())
	}
	f.Count = r.byteIn("count", 2, maxFragments)
	f.Index = r.byteIn("index", 0, f.Count-1)
	f.Data = r.Bytes("data", r.Left()/8)
	if len(f.Data) == 0 || len(f.Data) > fragmentSize {
		r.Reject("has %d bytes, outside 1 to %d", len(f.Data), fragmentSize)
	}
	r.Close()
}

// Append appends the message's body.
func (f *Fragment) Append(out []byte) []byte {
	out = append(binary.BigEndian.AppendUint16(out, f.ID), byte(f.Kind), byte(f.Count), byte(f.Index))
	return append(out, f.Data...)
}

// Reassembler joins the fragments of one direction, one message at a time. A
// copy goes on independently, because parts are never changed in place.
type Reassembler struct {
	id    uint16
	kind  Kind
	parts [][]byte
}

// Add takes the fragment that p holds. If that completes a message, it parses
// the message into p. After an error the reassembler is as it was.
func (a *Reassembler) Add(p *Packet, tree *decode.Tree) error {
	f := &p.Fragment
	parts := make([][]byte, f.Count)
	if a.id == f.ID && a.kind == f.Kind && len(a.parts) == f.Count {
		copy(parts, a.parts)
	}
	parts[f.Index] = bytes.Clone(f.Data)
	for _, part := range parts {
		if part == nil {
			*a = Reassembler{id: f.ID, kind: f.Kind, parts: parts}
			return nil
		}
	}

	r := newReader(bytes.Join(parts, nil), "reassembled", tree)
	defer tree.Resume(tree.Derive(r.Buffer, r.Data()))
	if err := p.parseBody(&r, f.Kind); err != nil {
		return err
	}
	*a = Reassembler{}
	return nil
}
