package bandwidth

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tickscope/tickscope/decode"
)

// pathID is a field together with the groups around it. 0 is the top of a tree.
type pathID int32

type path struct {
	parent pathID
	name   string
}

// owner is the entity whose bits these are, if any.
type owner struct {
	kind   ownerKind
	entity int64
}

type ownerKind uint8

const (
	ownerNone ownerKind = iota
	ownerPlayer
	ownerEntity
	ownerOverflow
)

// piece is the wire bits that go to one field.
type piece struct {
	// node is its leaf or, for unnamed bits, the group around them, or -1.
	node       int
	leaf       bool
	path       pathID
	owner      owner
	start, end int
	// bits differs from end-start where its buffer was compressed.
	bits int64
}

// split is one datagram, cut into pieces.
type split struct {
	table   *fieldTable
	tree    *decode.Tree
	message string
	pieces  []piece
	// These are parallel to the tree's nodes.
	subjects []decode.Subject
	paths    []pathID
	owners   []owner
	parents  []int
}

// fieldTable adds up the fields of one direction of a connection.
type fieldTable struct {
	paths []path
	ids   map[path]pathID
	// messages holds each kind of message's bits by field.
	messages map[string]*messageTally
	owners   tally[owner]
	scratch  split
}

type messageTally struct {
	datagrams int64
	fields    tally[pathID]
}

// maxMessageKinds bounds a protocol that names its messages by their content.
const maxMessageKinds = 256

func newFieldTable() *fieldTable {
	return &fieldTable{paths: []path{{}}, ids: map[path]pathID{}, messages: map[string]*messageTally{}, owners: tally[owner]{}}
}

func (t *fieldTable) pathOf(parent pathID, name string) pathID {
	p := path{parent, name}
	id, known := t.ids[p]
	if !known && len(t.paths) >= maxRowsByName {
		p = path{name: rowOthers}
		id, known = t.ids[p]
	}
	if !known {
		id = pathID(len(t.paths))
		t.paths, t.ids[p] = append(t.paths, p), id
	}
	return id
}

func (t *fieldTable) name(id pathID) string {
	p := t.paths[id]
	if p.parent == 0 {
		return p.name
	}
	return t.name(p.parent) + "/" + p.name
}

// split cuts a decoded payload into pieces. The result is valid until the next call.
func (t *fieldTable) split(tree *decode.Tree, message string) *split {
	s := &t.scratch
	*s = split{
		table: t, tree: tree, message: cmp.Or(message, "packet"),
		pieces: s.pieces[:0], paths: s.paths[:0], owners: s.owners[:0], parents: s.parents[:0], subjects: s.subjects[:0],
	}
	var open []int
	for i := range tree.Nodes {
		node := &tree.Nodes[i]
		open = open[:min(len(open), node.Depth)]
		parent, within, own := -1, pathID(0), owner{}
		var subject decode.Subject
		if len(open) > 0 {
			parent = open[len(open)-1]
			subject = s.subjects[parent]
			within, own = s.paths[parent], s.owners[parent]
		}
		if node.HasEntity {
			own = owner{ownerEntity, node.Entity}
		}
		s.paths, s.owners, s.parents = append(s.paths, t.pathOf(within, rowName(node))), append(s.owners, own), append(s.parents, parent)
		s.subjects = append(s.subjects, inherit(node.Subject, subject))
		if node.Group {
			open = append(open, i)
		}
	}
	s.tile(0)
	for buffer := 1; buffer < len(tree.Buffers); buffer++ {
		s.expand(buffer)
	}
	return s
}

// rowName leaves out a group's place in its list, which holds another entity or
// event in every packet. A field keeps its index: origin[0] is not origin[1].
func rowName(node *decode.Node) string {
	if name, _, listed := strings.Cut(node.Name, "["); listed && node.Group && name != "" {
		return name
	}
	return node.Name
}

// tile appends pieces that cover each bit of a buffer once.
func (s *split) tile(buffer int) {
	size, first := 8*len(s.tree.Buffers[buffer].Data), len(s.pieces)
	for i := range s.tree.Nodes {
		if node := &s.tree.Nodes[i]; node.Buffer == buffer && !node.Group {
			s.pieces = append(s.pieces, piece{node: i, leaf: true, path: s.paths[i], owner: s.owners[i], start: node.Start, end: node.End})
		}
	}
	slices.SortStableFunc(s.pieces[first:], func(a, b piece) int { return cmp.Compare(a.start, b.start) })
	covered := 0
	for i, last := first, len(s.pieces); i < last; i++ {
		start := min(max(s.pieces[i].start, covered), size)
		s.addUnnamed(buffer, covered, start, s.parents[s.pieces[i].node])
		covered = min(max(s.pieces[i].end, start), size)
		s.pieces[i].bits = int64(covered - start)
	}
	s.addUnnamed(buffer, covered, size, -1)
}

// addUnnamed gives bits between two fields to the innermost group, from this one outward, that covers them.
func (s *split) addUnnamed(buffer, start, end, group int) {
	if start >= end {
		return
	}
	for group >= 0 && (s.tree.Nodes[group].Buffer != buffer || s.tree.Nodes[group].Start > start) {
		group = s.parents[group]
	}
	gap := piece{node: group, start: start, end: end, bits: int64(end - start)}
	if group >= 0 {
		gap.path, gap.owner = s.paths[group], s.owners[group]
	}
	gap.path = s.table.pathOf(gap.path, rowUnnamed)
	s.pieces = append(s.pieces, gap)
}

// expand shares the bits of the field that a buffer was derived from among that buffer's fields.
func (s *split) expand(buffer int) {
	carrier := s.carrierOf(buffer)
	size := 8 * int64(len(s.tree.Buffers[buffer].Data))
	if carrier < 0 || size == 0 {
		return
	}
	budget := s.pieces[carrier].bits
	if s.reassembled(buffer) {
		budget += s.table.takeBack(s.pieces[carrier].path, size-budget)
	}
	s.pieces[carrier].bits = 0
	first := len(s.pieces)
	s.tile(buffer)
	// Rounding the running sum, rather than each share, loses no bit.
	var before, given int64
	for i := first; i < len(s.pieces); i++ {
		before += s.pieces[i].bits
		s.pieces[i].bits = before*budget/size - given
		given += s.pieces[i].bits
	}
}

func (s *split) reassembled(buffer int) bool { return s.tree.Buffers[buffer].Name == "reassembled" }

// carrierOf returns the piece that a buffer was derived from, or -1. A tree does
// not say, but it is among the fields read just before: the last for a fragment or
// a ciphertext, and otherwise the largest.
func (s *split) carrierOf(buffer int) int {
	nodes := s.tree.Nodes
	end := slices.IndexFunc(nodes, func(node decode.Node) bool { return node.Buffer == buffer })
	best := -1
	for i := end - 1; i >= 0 && nodes[i].Buffer == nodes[end-1].Buffer; i-- {
		if nodes[i].Group {
			continue
		}
		// A short ciphertext is smaller than the tag after it.
		if best < 0 || nodes[i].Name == "ciphertext" || nodes[i].End-nodes[i].Start > nodes[best].End-nodes[best].Start {
			best = i
		}
		if s.reassembled(buffer) || nodes[best].Name == "ciphertext" {
			break
		}
	}
	carrier := slices.IndexFunc(s.pieces, func(p piece) bool { return p.leaf && p.node == best })
	if carrier >= 0 && s.reassembled(buffer) {
		// An empty last fragment has no field, and the one before it is a header's.
		node, data := &nodes[best], s.tree.Buffers[nodes[best].Buffer].Data
		if node.Start < 0 || node.Start > node.End || node.End > 8*len(data) || !bytes.Contains(s.tree.Buffers[buffer].Data, data[node.Start/8:node.End/8]) {
			return -1
		}
	}
	return carrier
}

// takeBack removes up to the wanted bits from what earlier fragments left under
// a field, now that it is known what they held.
func (t *fieldTable) takeBack(field pathID, wanted int64) (taken int64) {
	var kinds []string
	for kind, message := range t.messages {
		if message.fields[field] != nil {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	for _, kind := range kinds {
		held := t.messages[kind].fields[field]
		bits := max(0, min(held.bits, wanted-taken))
		held.bits -= bits
		taken += bits
	}
	t.owners.add(owner{}, -taken, 0)
	return taken
}

// groupAbout returns the bits of the first group, from node *next on, whose
// summary mentions the label. It moves *next past that group.
func (s *split) groupAbout(label string, next *int) (bits int64, found bool) {
	nodes := s.tree.Nodes
	for i := *next; i < len(nodes); i++ {
		if !nodes[i].Group || nodes[i].HasEntity || !mentions(nodes[i].Value, label) {
			continue
		}
		for *next = i + 1; *next < len(nodes) && nodes[*next].Depth > nodes[i].Depth; {
			*next++
		}
		for _, p := range s.pieces {
			if p.node >= i && p.node < *next {
				bits += p.bits
			}
		}
		return bits, true
	}
	return 0, false
}

// resends adds up the parts that a transport marks as sent before.
func (s *split) resends() (bits, count int64) {
	next := 0
	for {
		partBits, found := s.groupAbout("resend", &next)
		if !found {
			return bits, count
		}
		bits += partBits
		count++
	}
}

func mentions(summary, label string) bool {
	before, after, found := strings.Cut(summary, label)
	apart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' }
	return found && label != "" && (before == "" || apart(rune(before[len(before)-1]))) && (after == "" || apart(rune(after[0])))
}

// count adds a datagram's pieces to the table.
func (t *fieldTable) count(s *split) {
	if t.messages[s.message] == nil && len(t.messages) >= maxMessageKinds {
		s.message = rowOthers
	}
	message := t.messages[s.message]
	if message == nil {
		message = &messageTally{fields: tally[pathID]{}}
		t.messages[s.message] = message
	}
	message.datagrams++
	t.owners.add(owner{}, 0, 1)
	var previous owner
	for _, p := range s.pieces {
		if p.bits == 0 {
			continue
		}
		message.fields.add(p.path, p.bits, 1)
		var begins int64
		if p.owner != previous && p.owner.kind != ownerNone && p.leaf {
			begins = 1
		}
		t.owners.addBounded(p.owner, owner{kind: ownerOverflow}, p.bits, begins)
		previous = p.owner
	}
}

// rollUp adds the table to a direction's rows.
func (t *fieldTable) rollUp(b *breakdowns) {
	for kind, message := range t.messages {
		b.messages.add(kind, 0, message.datagrams)
		for field, a := range message.fields {
			b.messages.add(kind, a.bits, 0)
			b.fields.add(t.name(field), a.bits, a.count)
		}
	}
	for who, a := range t.owners {
		name := [...]string{ownerNone: rowNoEntity, ownerPlayer: rowPlayer, ownerEntity: entityName(who.entity), ownerOverflow: rowOthers}[who.kind]
		b.entities.add(name, a.bits, a.count)
	}
}
