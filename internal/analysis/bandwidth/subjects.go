package bandwidth

import (
	"cmp"

	"github.com/tickscope/tickscope/decode"
)

// subjectTallies adds up the bits that a protocol's tree marks with a [decode.Subject].
type subjectTallies struct{ calls, nodes, properties tally[string] }

func newSubjectTallies() subjectTallies {
	return subjectTallies{tally[string]{}, tally[string]{}, tally[string]{}}
}

func (t *subjectTallies) add(subject decode.Subject, bits, count int64) {
	if subject.Call != "" {
		t.calls.addBounded(subject.Call, rowOthers, bits, count)
	}
	if subject.Node != "" {
		t.nodes.addBounded(subject.Node, rowOthers, bits, count)
	}
	if subject.Property != "" {
		t.properties.addBounded(subject.Property, rowOthers, bits, count)
	}
}

func (t *subjectTallies) count(s *split) {
	if !s.hasSubjects {
		return
	}
	// Nodes that follow each other with the very same subject are one send of it.
	var previous *decode.Subject
	for i := range s.tree.Nodes {
		if own := s.tree.Nodes[i].Subject; own != nil && own != previous {
			t.add(*own, 0, 1)
			previous = own
		}
	}
	for i := range s.pieces {
		if p := &s.pieces[i]; p.node >= 0 && s.places[p.node].subject != nil {
			t.add(*s.places[p.node].subject, p.bits, 0)
		}
	}
}

func (t *subjectTallies) merge(other *subjectTallies) {
	mergeRows(t.calls, other.calls)
	mergeRows(t.nodes, other.nodes)
	mergeRows(t.properties, other.properties)
}

// inherit fills the gaps in a node's subject from that of its group.
func inherit(own, group *decode.Subject) *decode.Subject {
	if group == nil {
		return own
	}
	return &decode.Subject{Call: cmp.Or(own.Call, group.Call), Node: cmp.Or(own.Node, group.Node), Property: cmp.Or(own.Property, group.Property)}
}

// subjectRows ends the rows with one for all the other bytes on the wire. It
// comes last whatever its size, so that the first row is the dearest subject.
func (b *breakdowns) subjectRows(t tally[string], rest string) []Row {
	all := rows(t)
	if len(all) == 0 {
		return nil
	}
	left := 8 * b.wireBytes
	for _, row := range all {
		left -= row.Bits
	}
	return append(all, Row{Name: rest, Bits: left, Count: b.datagrams})
}
