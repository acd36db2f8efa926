package program

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	version     = "1"
	maxTickRate = 1e6
	// maxSize and maxNesting bound a description once its types and aliases are written out.
	maxSize    = 20000
	maxNesting = 128
)

// Program is a compiled description.
type Program struct {
	traits   decode.Traits
	settings *decode.Settings
	layout   step
	// registers is their number; only the first texts can hold a string.
	registers, texts int
	// size is the number of its parts.
	size int

	// carried says that a transport lies beneath, and directed that the two
	// directions differ.
	carried, directed bool
	// peers says that both ends play, and so send inputs.
	peers bool
	// overPayload says that a payload format decodes the messages first.
	overPayload, statesUp bool
	complete, msbFirst    bool
	serverPorts           []uint16
	firstTick             int64
	inputTickBits         int

	// wholePayload says that the program decodes each whole message by a format of its own.
	wholePayload bool
	// layers is its longest chain of ciphers and formats.
	layers      []string
	decryptions []*decryption
	captures    int

	roles  roleSet
	tables map[string]*table
}

// Sources are what a description needs from outside. Any may be nil.
type Sources struct {
	ReadFile values.ReadFile
	Keys     *keys.Ring
	// Tunnels names the transports that leave the sequence and acks to a description that has them.
	Tunnels []string
}

// compiler turns one description into a program.
type compiler struct {
	context
	Sources
	program *Program
	types   *source.Node
	scope   *scope
	orders  orders

	size, nesting, records int
	// defaults give values to the fields compiled so far, where they are absent.
	defaults  []step
	tables    map[string]*table
	histories []*history
	// stated holds the roles so far. places says where each last stood, and so
	// does unclaimed until a record has made use of it.
	stated            roleSet
	places, unclaimed [roleCount]*source.Node

	schemas map[schemaKey]values.Format
	// wanted holds the names of the fields whose bytes a cipher may need.
	wanted   map[string]bool
	captures map[captureKey]*capture
	// wireKinds says that a packet may be named by text from the wire.
	wireKinds bool
	// awaitedInChecksum is the role that completes a checksum, once the other has been read.
	awaitedInChecksum role
}

// context is what a field inherits from those around it.
type context struct {
	// path leads from the message to the field, and prefix from its record.
	path, prefix string
	// inputPrefix keeps apart the inputs of several players or devices.
	inputPrefix string
	expanding   []*source.Node
	recursions  []*recursion
	record      *record
	loop        *loop
	variant     *switchCase
	// inList says that the field repeats within its record, and conditional
	// that it may be absent from its record or pass.
	inList, conditional bool
	// inValue says that fields take values of the content, and read no bits.
	// overValues says that there is content, though the fields may read its bytes.
	inValue, overValues bool
	wrapper             *wrapper
	// inArray says that the items of that list become fields of the record.
	inArray bool
	// These say that a case around the field already gives the name.
	namedMessage, namedEvent bool
	// needsOwnTick is set between a repeat and the input that it repeats.
	needsOwnTick bool
}

var topKeys = []string{
	"version", "name", "transport", "payload", "server_port", "bit_order", "byte_order", "complete", "tick_rate", "up",
	"missing_input", "steps_by_clock", "first_tick", "sparse_ticks", "client_authority", "event_acks", "repeats_events", "types", "layout",
}

// Compile compiles a description, or fails through [source.Node.Fail]. name is
// for one that states none. The caller deals with the transport and the payload format.
func Compile(root *source.Node, name string, sources Sources) *Program {
	if root.Kind != source.Map {
		root.Fail(`it starts with "version: 1" and has a "layout"`, "this is not a protocol description")
	}
	if node := root.Get("version"); node == nil {
		root.Fail(`add the line "version: 1"`, "the description has no version")
	} else if node.Word() != version {
		node.Fail("write "+version+", or update tickscope", "version %q of the description language is not known", node.Text)
	}
	root.Allow("a description", topKeys...)
	layout := root.Get("layout")
	if layout == nil || layout.Kind == source.Empty {
		root.Fail(`add "layout:" and a list of the fields in a datagram`, "the description has no layout")
	}

	p := &Program{registers: fixedRegisters, tables: map[string]*table{}, carried: isCarried(root, sources.Tunnels)}
	c := &compiler{
		Sources: sources, program: p, types: &source.Node{}, tables: p.tables,
		schemas: map[schemaKey]values.Format{}, wanted: map[string]bool{}, captures: map[captureKey]*capture{},
	}
	wantedBytes(root, false, c.wanted, map[*source.Node]bool{})
	var whole *wrapper
	if node := root.Get("payload"); node != nil && isSerialisation(node) {
		whole = c.openWrapper(wholeMessage, &spec{at: node, keys: []source.Pair{pair("payload", node)}})
		p.wholePayload = true
	} else if node != nil {
		if !p.carried {
			node.Fail(`add the like of "transport: enet"; only msgpack and schema files need none`, "a payload format needs a transport")
		}
		p.overPayload, c.inValue = true, true
		c.overValues = true
	}
	c.readSettings(root, name)
	c.readTypes(root.Get("types"))
	c.within(func() {
		s := c.resolve(layout)
		if s.family != familyGroup || s.repeats() || s.has("if", "from", "bit_order", "byte_order") || s.has(valueKeys...) {
			p.layout = c.field(&source.Node{Text: wholeMessage.name, Line: layout.Line, Column: layout.Column}, s)
		} else {
			p.layout = c.group(nil, wholeMessage, s)
		}
	})
	if whole != nil {
		p.layout = whole.around(p.layout)
	}
	c.finish(root)
	return p
}

// isCarried reports whether a transport numbers and acks the packets.
func isCarried(root *source.Node, tunnels []string) bool {
	transport := root.Get("transport")
	if transport == nil {
		return false
	}
	return !slices.Contains(tunnels, transport.Text) || !statesSequence(root, map[*source.Node]bool{})
}

func statesSequence(node *source.Node, visited map[*source.Node]bool) bool {
	if node == nil || visited[node] {
		return false
	}
	visited[node] = true
	isSequence := func(role *source.Node) bool { return role.Text == roleSequence.String() }
	for _, p := range node.Pairs {
		if (p.Key.Text == "role" && slices.ContainsFunc(p.Value.Each(), isSequence)) || statesSequence(p.Value, visited) {
			return true
		}
	}
	return slices.ContainsFunc(node.Items, func(item *source.Node) bool { return statesSequence(item, visited) })
}

func (c *compiler) readSettings(root *source.Node, name string) {
	p := c.program
	if node := root.Get("name"); node != nil {
		name = node.Word()
	}
	c.orders = orders{}.with(root.Get("bit_order"), root.Get("byte_order"), true)
	p.msbFirst, p.complete = c.orders.msbFirst, root.Get("complete").True()
	p.traits = decode.Traits{
		Name: words.Printable(name), SparseTicks: root.Get("sparse_ticks").True(), StepsByClock: root.Get("steps_by_clock").True(),
		MissingInput:        decode.MissingInputRule(root.Get("missing_input").OneOf("rule", "unknown", "repeat", "skip", "zero")),
		EventsAckedByPacket: root.Get("event_acks").OneOf("way to ack events", "stated", "by_packet") == 1,
		RepeatsEvents:       root.Get("repeats_events").True(),
		Up:                  decode.RoleY + decode.Role(root.Get("up").OneOf("axis", "y", "z")),
	}
	p.settings = &decode.Settings{ClientAuthority: root.Get("client_authority").True()}
	if node := root.Get("tick_rate"); node != nil {
		if p.settings.TickRate = c.finite(node); p.settings.TickRate <= 0 || p.settings.TickRate > maxTickRate {
			node.Fail("give the number of input ticks in a second", "the tick rate cannot be %s", node.Text)
		}
	}
	if node := root.Get("first_tick"); node != nil {
		p.firstTick = c.integer(node, math.MinInt32, math.MaxUint32)
	}
	for _, node := range root.Get("server_port").Each() {
		p.serverPorts = append(p.serverPorts, uint16(c.integer(node, 1, math.MaxUint16)))
	}
}

func (c *compiler) readTypes(types *source.Node) {
	if types == nil || types.Kind == source.Empty {
		return
	}
	if types.Kind != source.Map {
		types.Fail(`write "name: ..." for each, without "- "`, "types are a map from names to layouts")
	}
	for _, p := range types.Pairs {
		checkName(p.Key, p.Key.Text)
		if _, builtIn := primitiveNamed(p.Key.Text); builtIn {
			p.Key.Fail("choose another name", "%q is a built-in type", p.Key.Text)
		}
		keysOf(p.Value)
	}
	c.types = types
}

func (c *compiler) finish(root *source.Node) {
	p := c.program
	p.size = c.size
	c.checkRoles()
	p.traits.OwnKinds = !c.wireKinds
	p.traits.Encrypted = len(p.decryptions) > 0
	c.settlePeers()
	c.program.traits.OwnEventNames = !c.program.roles.holds(roleEventName)
	if p.traits.EventsAckedByPacket && !p.carried && !p.roles.holds(roleAck) {
		root.Get("event_acks").Fail("give a field the role ack", "events cannot be acked by packet without packet acks")
	}
	for _, name := range source.Keys(c.tables) {
		c.tables[name].settle()
	}
	for _, h := range c.histories {
		h.settle()
	}
	// A flat game is seen from above.
	p.statesUp = root.Get("up") != nil
	if !p.statesUp && p.roles.holds(roleY) && !p.roles.holds(roleZ) {
		p.traits.Up = decode.RoleZ
	}
}

func (c *compiler) spend(at *source.Node) {
	if c.size++; c.size > maxSize {
		at.Fail(`use "repeat" instead of copies`, "with its types and aliases written out, the description has more than %d parts", maxSize)
	}
}

// descend counts a level of nesting until the returned function is called.
func (c *compiler) descend(at *source.Node) (ascend func()) {
	c.spend(at)
	if c.nesting++; c.nesting > maxNesting {
		at.Fail("check for a type that uses itself", "the layout is nested too deeply")
	}
	return func() { c.nesting-- }
}
