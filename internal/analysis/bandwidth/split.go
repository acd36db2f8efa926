package bandwidth

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tickscope/tickscope/decode"
)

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
)

// place is what a node of the tree inherits from the groups around it.
type place struct {
	path pathID
	// parent is the group around the node, or -1.
	parent  int32
	owner   owner
	subject *decode.Subject
}

// piece is the wire bits that go to one field.
type piece struct {
	// node is its leaf or, for unnamed bits, the group around them, or -1.
	node  int
	leaf  bool
	path  pathID
	owner owner
	// bits differs from the node's width where its buffer was compressed.
	bits int64
}

// split is one datagram, cut into pieces.
type split struct {
	table   *fieldTable
	tree    *decode.Tree
	message string
	pieces  []piece
	// places is parallel to the tree's nodes.
	places      []place
	hasSubjects bool
	// groups is scratch space for the groups around a node.
	groups []int32
}

// split cuts a decoded payload into pieces. The result is valid until the next call.
func (t *fieldTable) split(tree *decode.Tree, message string) *split {
	s := &t.scratch
	*s = split{table: t, tree: tree, message: cmp.Or(message, "packet"), pieces: s.pieces[:0], places: s.places[:0], groups: s.groups[:0]}
	s.place()
	s.tile(0)
	for buffer := 1; buffer < len(tree.Buffers); buffer++ {
		s.expand(buffer)
	}
	return s
}

func (s *split) place() {
	nodes := s.tree.Nodes
	s.places = slices.Grow(s.places, len(nodes))[:len(nodes)]
	groups := s.groups
	for i := range nodes {
		node := &nodes[i]
		at := &s.places[i]
		groups = groups[:min(len(groups), node.Depth)]
		if len(groups) == 0 {
			*at = place{parent: -1}
		} else {
			parent := groups[len(groups)-1]
			*at = s.places[parent]
			at.parent = parent
		}
		if node.HasEntity {
			at.owner = owner{ownerEntity, node.Entity}
		}
		if node.Subject != nil {
			at.subject = inherit(node.Subject, at.subject)
			s.hasSubjects = true
		}
		name := node.Name
		if node.Group {
			name = groupName(name)
			groups = append(groups, int32(i))
		}
		at.path = s.table.pathOf(at.path, name)
	}
	s.groups = groups
}

// groupName leaves out a group's place in its list, which holds another entity or
// event in every packet. A field keeps its index: origin[0] is not origin[1].
func groupName(name string) string {
	if bracket := strings.IndexByte(name, '['); bracket > 0 {
		return name[:bracket]
	}
	return name
}

// tile appends pieces that cover each bit of a buffer once.
func (s *split) tile(buffer int) {
	nodes := s.tree.Nodes
	first := len(s.pieces)
	inOrder := true
	lastStart := math.MinInt
	for i := range nodes {
		node := &nodes[i]
		if node.Buffer != buffer || node.Group {
			continue
		}
		inOrder = inOrder && node.Start >= lastStart
		lastStart = node.Start
		// A literal would be built aside and then copied, which stalls the processor.
		s.pieces = append(s.pieces, piece{})
		p := &s.pieces[len(s.pieces)-1]
		p.node = i
		p.leaf = true
		p.path = s.places[i].path
		p.owner = s.places[i].owner
	}
	if !inOrder {
		slices.SortStableFunc(s.pieces[first:], func(a, b piece) int { return cmp.Compare(nodes[a.node].Start, nodes[b.node].Start) })
	}

	size := 8 * len(s.tree.Buffers[buffer].Data)
	covered := 0
	for i, end := first, len(s.pieces); i < end; i++ {
		leaf := s.pieces[i].node
		start := min(max(nodes[leaf].Start, covered), size)
		if covered < start {
			s.addUnnamed(buffer, covered, start, int(s.places[leaf].parent))
		}
		covered = min(max(nodes[leaf].End, start), size)
		s.pieces[i].bits = int64(covered - start)
	}
	if covered < size {
		s.addUnnamed(buffer, covered, size, -1)
	}
}

// addUnnamed gives bits between two fields to the innermost group, from this one outward, that covers them.
func (s *split) addUnnamed(buffer, start, end, group int) {
	for group >= 0 && (s.tree.Nodes[group].Buffer != buffer || s.tree.Nodes[group].Start > start) {
		group = int(s.places[group].parent)
	}
	gap := piece{node: group, bits: int64(end - start)}
	if group >= 0 {
		gap.path = s.places[group].path
		gap.owner = s.places[group].owner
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
	if len(summary) < len(label) {
		return false
	}
	before, after, found := strings.Cut(summary, label)
	apart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' }
	return found && label != "" && (before == "" || apart(rune(before[len(before)-1]))) && (after == "" || apart(rune(after[0])))
}
