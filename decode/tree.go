package decode

// Tree records the fields of one datagram as a decoder reads them. All its
// methods do nothing on a nil tree, so one decoder serves both the fast pass
// and the detailed view. A decoder formats a value only if the tree is not nil.
type Tree struct {
	// Buffers holds the bytes that nodes point into; the first is the payload.
	Buffers []Buffer
	// Nodes lists every field in reading order, a group before its members.
	Nodes []Node
	// SkipValues says that only the names and sizes of fields matter, and the
	// summaries of groups. A decoder may then leave a field's value empty.
	SkipValues bool

	buffer int
	open   []int
}

// Buffer is the UDP payload, or bytes that a decoder derived from it.
type Buffer struct {
	// Name is "wire", or the like of "reassembled", "unmasked" or "expanded".
	Name string
	Data []byte
	// MSBFirst says that bit offsets count from the highest bit of each byte
	// instead of the lowest.
	MSBFirst bool
}

// Node is one field, or a group of them.
type Node struct {
	Name, Value string
	// Depth is the number of groups around the node.
	Depth int
	Group bool
	// Start and End (exclusive) are bit offsets into Buffers[Buffer].
	Buffer, Start, End int
	// Entity is set on the group that holds one entity's changes.
	Entity    int64
	HasEntity bool
	// Subject is nil unless [Tree.MarkSubject] has set it.
	Subject *Subject
}

// Subject names what a node's bits are spent on, for bandwidth figures. A member
// that is empty is that of the group around the node.
type Subject struct {
	// Call is a remote call or any other message, Node the object that it is
	// about, and Property one of that object's synchronised values.
	Call, Node, Property string
}

// NewTree returns an empty tree for the datagram with this payload.
func NewTree(payload []byte) *Tree {
	return &Tree{Buffers: []Buffer{{Name: "wire", Data: payload}}}
}

// Reset empties the tree for another datagram, and keeps its storage.
func (t *Tree) Reset(payload []byte) {
	if t != nil {
		t.Rewind(TreeMark{})
		t.Buffers = append(t.Buffers, Buffer{Name: "wire", Data: payload})
	}
}

// WantsValues reports whether a field's value is worth formatting.
func (t *Tree) WantsValues() bool { return t != nil && !t.SkipValues }

// Add records a field that spans the given bits of the current buffer.
func (t *Tree) Add(name string, start, end int, value string) {
	if t != nil {
		t.add(name, start, end, value)
	}
}

// add fills the node in place, since copying one that was just written stalls the processor.
func (t *Tree) add(name string, start, end int, value string) {
	t.Nodes = append(t.Nodes, Node{})
	node := &t.Nodes[len(t.Nodes)-1]
	node.Name = name
	node.Value = value
	node.Depth = len(t.open)
	node.Buffer = t.buffer
	node.Start = start
	node.End = end
}

// Open starts a group, which takes in all fields up to the matching Close.
func (t *Tree) Open(name string, start int) {
	if t != nil {
		t.Add(name, start, start, "")
		t.Nodes[len(t.Nodes)-1].Group = true
		t.open = append(t.open, len(t.Nodes)-1)
	}
}

// Close ends the innermost open group at a bit of the buffer it was opened in.
func (t *Tree) Close(end int) {
	if group := t.innermost(); group != nil {
		group.End = end
		t.open = t.open[:len(t.open)-1]
	}
}

// Describe replaces the value shown for the newest node.
func (t *Tree) Describe(value string) {
	if t != nil && len(t.Nodes) > 0 {
		t.Nodes[len(t.Nodes)-1].Value = value
	}
}

// Summarize sets the value shown for the innermost open group.
func (t *Tree) Summarize(value string) {
	if group := t.innermost(); group != nil {
		group.Value = value
	}
}

// MarkEntity says that the innermost open group holds one entity's changes.
func (t *Tree) MarkEntity(id int64) {
	if group := t.innermost(); group != nil {
		group.Entity, group.HasEntity = id, true
	}
}

// MarkSubject gives the newest node a subject.
func (t *Tree) MarkSubject(subject Subject) {
	if t != nil && len(t.Nodes) > 0 {
		t.Nodes[len(t.Nodes)-1].Subject = new(subject)
	}
}

// Derive keeps a copy of bytes derived from the payload, and makes them the
// current buffer. It returns the buffer that was current, for [Tree.Resume].
func (t *Tree) Derive(name string, data []byte) (previous int) {
	if t == nil {
		return 0
	}
	t.Buffers = append(t.Buffers, Buffer{Name: name, Data: append([]byte(nil), data...)})
	previous, t.buffer = t.buffer, len(t.Buffers)-1
	return previous
}

// MarkMSBFirst sets [Buffer.MSBFirst] on the current buffer.
func (t *Tree) MarkMSBFirst() {
	if t != nil && t.buffer < len(t.Buffers) {
		t.Buffers[t.buffer].MSBFirst = true
	}
}

// TreeMark is a state of a tree, to which [Tree.Rewind] returns.
type TreeMark struct{ nodes, buffers, open, buffer int }

// Mark returns the tree's state. A decoder may lie within other layers, so it
// never assumes that the tree starts empty, or that its payload is buffer 0.
func (t *Tree) Mark() TreeMark {
	if t == nil {
		return TreeMark{}
	}
	return TreeMark{nodes: len(t.Nodes), buffers: len(t.Buffers), open: len(t.open), buffer: t.buffer}
}

// Rewind forgets all that was recorded since a mark.
func (t *Tree) Rewind(mark TreeMark) {
	if t != nil {
		t.Nodes = t.Nodes[:mark.nodes]
		t.Buffers = t.Buffers[:mark.buffers]
		t.open = t.open[:mark.open]
		t.buffer = mark.buffer
	}
}

// Current returns the current buffer, for [Tree.Resume].
func (t *Tree) Current() int { return t.Mark().buffer }

// Resume makes an earlier buffer the current one again.
func (t *Tree) Resume(buffer int) {
	if t != nil {
		t.buffer = buffer
	}
}

func (t *Tree) innermost() *Node {
	if t == nil || len(t.open) == 0 {
		return nil
	}
	return &t.Nodes[t.open[len(t.open)-1]]
}
