package godot

import (
	"bytes"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/godot/internal/variant"
)

const (
	serverPeer = 1
	// topBit marks a node field that is the offset of a path, and a net id that is a path id.
	topBit = 1 << 31

	// These limits are far beyond what a game sends.
	maxName   = 4096
	maxValues = 1 << 15
	// keptValues is the most storage that one message leaves to the next.
	keptValues = 512
)

// command is what a message does, by its name.
type command string

const (
	commandCall     command = "call"
	commandAnnounce command = "announce path"
	commandConfirm  command = "confirm path"
	commandRaw      command = "raw"
	commandSpawn    command = "spawn"
	commandDespawn  command = "despawn"
	commandSync     command = "sync"
	commandDelta    command = "delta"
	// commandSet is Godot 3's rset.
	commandSet          command = "set"
	commandAuthenticate command = "authenticate"
	commandJoined       command = "peer joined"
	commandLeft         command = "peer left"
)

// message is one message of either version. Reading fills in what is on the wire,
// and changes no other state. The decoder then adds the names.
type message struct {
	command command
	// from is the peer that first sent it, or 0 if that is not known.
	from    int32
	relayed bool
	// to is the target that a client gave to the relay.
	to    int32
	hasTo bool

	// entries has the nodes that the message is about. Only a sync or a delta has several.
	entries []entry
	values  []value

	// method is a call's number in Godot 4, and name is its name if that is known.
	method    int
	hasMethod bool
	name      string
	// counter is a sync's.
	counter uint16
	// checksum is an announcement's, and disputed says that a confirmation rejects it.
	checksum string
	disputed bool
	// peer is the one that joined or left.
	peer  int32
	raw   []byte
	spawn spawn

	// reader is kept here so that reading allocates nothing.
	reader reader
}

// entry is the part of a message about one node.
type entry struct {
	// id is a path id or a net id. It is 0 where the wire has the path instead.
	id uint32
	// path is empty while it is not known.
	path string
	// mask has a bit for each property in a delta.
	mask uint64
	// The entry has the message's values from first up to end.
	first, end int
	// group is its place in the field tree.
	group int
}

// value is an argument or a property.
type value struct {
	variant.Encoded
	// key is a property's path, or for lack of that its number.
	key   string
	named bool
	group int
}

type spawn struct {
	scene         int
	spawner       uint32
	spawnerPath   string
	name          string
	synchronizers []uint32
	argument      variant.Encoded
}

// customScene stands for a scene that the game's code chooses.
const customScene = 255

func (m *message) reset() {
	if cap(m.values) > keptValues || cap(m.entries) > keptValues {
		*m = message{}
	}
	*m = message{entries: m.entries[:0], values: m.values[:0]}
}

func (m *message) valuesOf(e *entry) []value { return m.values[e.first:e.end] }

// reader reads one message.
type reader struct {
	decode.Reader
	*message
	dialect *variant.Dialect
}

// read fills m, and shows it as one group, whose place in the tree it returns.
func (v version) read(m *message, in decode.Message, tree *decode.Tree) (group int, err error) {
	r := &m.reader
	*r = reader{Reader: decode.NewReader(in.Data, tree), message: m}
	group = r.nextNode()
	r.Open("godot")
	if v == version4 {
		r.dialect = variant.Godot4
		r.read4(in.Dir)
	} else {
		r.dialect = variant.Godot3
		r.read3(in.Dir, in.Channel)
	}
	r.expectEnd()
	r.Close()
	return group, r.Err()
}

// nextNode returns the place in the tree of the field that is read next.
func (r *reader) nextNode() int {
	if r.Tree == nil {
		return 0
	}
	return len(r.Tree.Nodes)
}

func (r *reader) expectEnd() {
	if r.Left() > 0 {
		r.Fail("end", r.Pos(), "%d bytes follow the last field", r.Left()/8)
	}
}

func (r *reader) uint32(name string) uint32 { return uint32(r.Little(name, 32)) }

func (r *reader) peerID(name string) int32 {
	id := int32(r.uint32(name))
	r.describe(func() string { return strconv.Itoa(int(id)) })
	return id
}

func (r *reader) describe(text func() string) {
	if r.Showing() {
		r.Tree.Describe(text())
	}
}

// cstring reads text that ends in a zero.
func (r *reader) cstring(name string) string {
	rest := r.Rest()
	size := bytes.IndexByte(rest[:min(len(rest), maxName)], 0)
	if size < 0 {
		r.Fail(name, r.Pos(), "has no zero to end it within %d bytes", min(len(rest), maxName))
		return ""
	}
	text := string(rest[:size])
	r.Raw(name, size+1)
	if r.Showing() {
		r.Show(strconv.Quote(text))
	}
	return text
}

// openEntry starts the part about a node. The result is valid until the next one starts.
func (r *reader) openEntry() *entry {
	if len(r.entries) == maxValues {
		r.Fail("node", r.Pos(), "more than %d in one message", maxValues)
	}
	r.entries = append(r.entries, entry{first: len(r.values), end: len(r.values), group: r.nextNode()})
	r.Open("node")
	return &r.entries[len(r.entries)-1]
}

func (r *reader) readValue(e *entry) {
	if len(r.values) == maxValues {
		r.Fail("value", r.Pos(), "more than %d in one message", maxValues)
		return
	}
	group := r.nextNode()
	r.addValue(e, r.dialect.Read(&r.Reader, "value"), group)
}

func (r *reader) addValue(e *entry, encoded variant.Encoded, group int) {
	r.values = append(r.values, value{Encoded: encoded, key: strconv.Itoa(e.end - e.first), group: group})
	e.end++
}

func (r *reader) readArguments(e *entry) {
	count := r.Little("argument count", 8)
	for ; count > 0 && r.OK(); count-- {
		r.readValue(e)
	}
}

// readTarget reads a node field, calls readBody, and then reads the path if the
// field points to one. Its offset counts from the bit start.
func (r *reader) readTarget(e *entry, start, width int, readBody func()) {
	e.id = uint32(r.Little("path id", width))
	if e.id&topBit == 0 {
		readBody()
		return
	}
	offset := int(e.id &^ topBit)
	e.id = 0
	r.describe(func() string { return "none yet; the path is at byte " + strconv.Itoa(offset) })
	if offset < (r.Pos()-start)/8 || offset >= (r.Pos()+r.Left()-start)/8 {
		r.Reject("puts the path at byte %d, outside the message's body", offset)
		return
	}
	end := r.Limit(start + 8*offset)
	readBody()
	r.expectEnd()
	r.Limit(end)
	e.path = r.cstring("path")
}
