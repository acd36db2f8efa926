package quake3

import (
	"math"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	joinAdvice = "Start capturing before joining the server, with no snap length."
	lossAdvice = "Start capturing before joining the server, and check that the capture drops no packets."

	noChallenge = "The capture lacks the handshake, and this wire format masks its messages with a key from there, " +
		"so only headers and acks can be read. " + joinAdvice
	noFeed = "The capture lacks the map's gamestate, which holds the key to input values, " +
		"so inputs show only their ticks. " + joinAdvice
	noBaselines = "The capture lacks the map's gamestate, which holds the entities' baselines, " +
		"so snapshots are partial. " + joinAdvice
	noKeyCommand = "The capture lacks a reliable command that is the key to later packets, " +
		"so parts of them cannot be read. " + lossAdvice

	kindBare   = "ack"
	kindMasked = "masked"

	// likelyCounter bounds the acks of a packet whose format is still in doubt:
	// at 20 a second, a counter takes nine days to get there.
	likelyCounter = 1 << 24
)

// message is what one message says, before the session has taken it in.
type message struct {
	kind       string
	unreadable string
	// masked says that nothing after the acks could be read.
	masked bool

	serverID, messageAck, commandAck int32

	commands []*command
	usercmds []usercmd

	gamestate     *gamestate
	snapshot      snapshot
	hasSnapshot   bool
	hasDownload   bool
	downloadBlock int64
}

// readMessage reads the rest of the reader's buffer into d.message.
func (d *decoder) readMessage(head header) {
	r, m := &d.reader, &d.message
	*m = message{
		kind:          kindBare,
		commands:      m.commands[:0],
		usercmds:      m.usercmds[:0],
		snapshot:      snapshot{entities: m.snapshot.entities[:0], changes: m.snapshot.changes[:0]},
		downloadBlock: d.downloadBlock,
	}
	if head.format == formatLegacy {
		d.unmask(head)
	}
	d.readAcks(head.dir)
	if m.masked {
		m.kind = kindMasked
		r.noteRest("masked data", "unreadable")
		return
	}
	operations := serverOperations
	if head.dir == decode.ClientToServer {
		operations = clientOperations
	}
	for more := true; more && r.OK(); {
		more = d.readOperation(operations)
	}
	if m.hasDownload {
		r.repeatedEnd()
	}
	r.finish()
}

func (d *decoder) readAcks(dir decode.Direction) {
	r, m := &d.reader, &d.message
	most := int32(math.MaxInt32)
	if d.format == formatUnknown {
		most = likelyCounter
	}
	if dir == decode.ClientToServer {
		m.serverID = r.signed("server id")
		m.messageAck = r.within("message ack", 32, 0, most)
	}
	m.commandAck = r.within("command ack", 32, 0, most)
}

// unmask takes the legacy XOR layer off, and leaves the reader at the start of
// the message. Without the key, it marks the message as masked.
func (d *decoder) unmask(head header) {
	r, m := &d.reader, &d.message
	if !d.hasChallenge {
		m.masked, m.unreadable = true, noChallenge
		return
	}
	start, tree := r.Pos(), r.Tree
	r.Tree = nil
	d.readAcks(head.dir)
	r.Tree = tree
	if !r.OK() {
		return
	}
	r.rewind(start)
	key, ok := d.commands[head.dir.Reverse()].key(m.commandAck)
	if !ok {
		m.masked, m.unreadable = true, noKeyCommand
		return
	}

	d.unmasked = append(d.unmasked[:0], r.Rest()...)
	body := d.unmasked
	if r.Showing() {
		r.noteRest("masked message", words.Count(len(body), "byte"))
	}
	if head.dir == decode.ClientToServer {
		applyMask(body, clearClientBytes, byte(d.challenge)^byte(m.serverID^m.messageAck), key.key)
	} else {
		applyMask(body, clearServerBytes, byte(d.challenge^head.seq), key.key)
	}
	tree.Derive("unmasked", body)
	r.load(body, 0, "unmasked", tree)
}

// The first bytes of a legacy message are clear, since they select the key.
const clearClientBytes, clearServerBytes = 12, 4

func applyMask(body []byte, unmasked int, mask byte, key string) {
	body = body[min(unmasked, len(body)):]
	at := 0
	for j := range body {
		if key != "" {
			mask ^= key[at] << (j & 1)
			at++
			if at == len(key) {
				at = 0
			}
		}
		body[j] ^= mask
	}
}

// operation is one kind of item in a message. The end marker has no body.
type operation struct {
	name string
	body func(*decoder)
}

var clientOperations = []operation{
	2: {"move", (*decoder).readMove},
	3: {"move without delta", (*decoder).readMove},
	4: {"command", func(d *decoder) { d.readCommand(decode.ClientToServer) }},
	5: {"end", nil},
	6: {"voice", (*decoder).readClientVoice},
	7: {"voice", (*decoder).readClientVoice},
}

const serverEnd = 8

var serverOperations = []operation{
	1:         {"padding", func(*decoder) {}},
	2:         {"gamestate", (*decoder).readGamestate},
	5:         {"command", func(d *decoder) { d.readCommand(decode.ServerToClient) }},
	6:         {"download", (*decoder).readDownload},
	7:         {"snapshot", (*decoder).readSnapshot},
	serverEnd: {"end", nil},
	9:         {"voice", (*decoder).readServerVoice},
	10:        {"voice", (*decoder).readServerVoice},
}

// readOperation reports whether more operations follow.
func (d *decoder) readOperation(operations []operation) bool {
	const name = "operation"
	r := &d.reader
	code := int(r.take(name, 8))
	if code >= len(operations) || operations[code].name == "" {
		r.Fail(name, r.mark, "no operation has the code %d", code)
		return false
	}
	op := &operations[code]
	if op.body == nil {
		r.note(name, op.name)
		return false
	}
	r.open(op.name)
	r.note(name, op.name)
	op.body(d)
	r.close()
	return true
}

// alsoHolds names a message after a minor part, unless it has a name already.
func (m *message) alsoHolds(kind string) {
	if m.kind == kindBare {
		m.kind = kind
	}
}

// commit takes d.message into the session, and reports it in the packet.
func (d *decoder) commit(head header, packet *decode.Packet) {
	m := &d.message
	packet.Unreadable = m.unreadable
	if m.commandAck > 0 {
		packet.EventAcks = append(packet.EventAcks, decode.EventAck{ID: int64(m.commandAck), Cumulative: true})
	}
	d.downloadBlock = m.downloadBlock
	drops := head.dir == decode.ServerToClient && slices.ContainsFunc(m.commands, (*command).disconnects)
	for _, command := range m.commands {
		d.commitCommand(head, command, drops, packet)
	}
	if len(m.usercmds) > 0 {
		d.commitUsercmds(head, &packet.Inputs)
	}
	if m.gamestate != nil {
		d.commitGamestate(head.seq, m.gamestate, packet)
	}
	if m.hasSnapshot {
		d.commitSnapshot(head.seq, packet)
	}
}
