package godot

import (
	"cmp"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

type decoder struct {
	version version
	names   names
	world   world
	notes   notes
	// client is the client's peer id, or 0 while that is not known. settings are those given last.
	client   int32
	settings *decode.Settings

	// messages is storage for the content of one packet, which has the first used of them.
	messages []*message
	used     int
}

func (d *decoder) Clone() decode.MessageDecoder {
	return &decoder{
		version: d.version, names: d.names.clone(), world: d.world.clone(), notes: d.notes.clone(),
		client: d.client, settings: d.settings,
	}
}

// visit applies one message that has been read to the connection.
type visit struct {
	*decoder
	*message
	dir decode.Direction
	// sender is the peer whose ids the message uses, as in [ref].
	sender   int32
	reliable bool
	// fromStart says that the capture has the handshake.
	fromStart bool
	packet    *decode.Packet
	tree      *decode.Tree
}

func (d *decoder) DecodeMessage(in decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	m := d.nextMessage(in.First)
	group, err := d.version.read(m, in, tree)
	if err != nil {
		return err
	}
	v := visit{decoder: d, message: m, dir: in.Dir, sender: m.from, fromStart: in.ConnectData != 0, packet: packet, tree: tree}
	if last := len(packet.Messages) - 1; last >= 0 {
		packet.Messages[last].Content = m
		v.reliable = packet.Messages[last].Reliable
	}
	if id := int32(in.ConnectData); d.client == 0 && id > serverPeer {
		d.client = id
	}
	if in.Dir == decode.ClientToServer {
		v.sender = 0
		d.client = cmp.Or(m.from, d.client)
		m.from = d.client
	}

	packet.Kind = string(m.command)
	v.apply()
	v.summarize(group)
	if in.Dir == decode.ServerToClient {
		d.world.flush(packet)
	}
	if d.names.full() || d.world.full() {
		d.notes.add(noteFull, "")
	}
	d.notes.flush(packet)
	d.updateSettings(packet)
	return nil
}

func (d *decoder) nextMessage(first bool) *message {
	if first {
		// Storage that is not used again would keep the messages that it points into.
		for _, m := range d.messages[:d.used] {
			m.reset()
		}
		d.used = 0
		d.world.beginPacket()
	}
	if d.used == len(d.messages) {
		d.messages = append(d.messages, &message{})
	}
	d.used++
	return d.messages[d.used-1]
}

func (d *decoder) updateSettings(packet *decode.Packet) {
	upToDate := d.settings != nil && d.settings.PlayerEntity == d.world.player
	if d.client == 0 || upToDate {
		return
	}
	d.settings = &decode.Settings{
		Player: "peer " + strconv.Itoa(int(d.client)), PlayerEntity: d.world.player, HasPlayerEntity: d.world.player != 0,
	}
	packet.Settings = d.settings
}

func (v *visit) apply() {
	if v.command == commandLeft {
		v.world.removeIf(func(e *entity) bool { return e.peer == v.peer })
	}
	if v.command == commandSync && v.sender == serverPeer {
		v.world.setCounter(v.counter)
	}
	for i := range v.entries {
		e := &v.entries[i]
		switch v.command {
		case commandCall:
			v.call(e)
		case commandAnnounce:
			v.announce(e)
		case commandConfirm:
			v.confirm(e)
		case commandSpawn:
			v.spawnNode(e)
		case commandDespawn:
			v.despawnNode(e)
		case commandSet:
			v.set(e)
		default:
			v.sync(e)
		}
	}
}

// rename gives a group of the tree the name that was not known while it was read.
func (v *visit) rename(group int, name string) {
	if v.tree != nil {
		v.tree.Nodes[group].Name = name
	}
}

// renameNode is rename for an entry's group, which bandwidth figures count by node.
func (v *visit) renameNode(e *entry, label string) {
	v.rename(e.group, label)
	if v.tree != nil {
		v.tree.Nodes[e.group].Subject = &decode.Subject{Node: label}
	}
}

// summarize labels the message's own group with its name and its nodes.
func (v *visit) summarize(group int) {
	v.rename(group, v.packet.Kind)
	if v.tree != nil && len(v.entries) > 0 {
		nodes := v.tree.Nodes
		nodes[group].Value = nodes[v.entries[0].group].Name + words.More(int64(len(v.entries)-1)) + v.route()
	}
}

func (v *visit) announce(e *entry) {
	if v.names.announce(ref{v.sender, e.id}, e.path, v.checksum) {
		v.notes.add(noteMismatch, labelOf(e.path))
	}
	v.renameNode(e, labelOf(e.path))
}

func (v *visit) confirm(e *entry) {
	// It answers the peer that it goes to.
	var announcer int32
	switch {
	case v.hasTo:
		announcer = v.to
	case v.dir == decode.ClientToServer:
		announcer = serverPeer
	}
	label := v.names.target(announcer, e).label
	if v.disputed {
		v.notes.add(noteDisputed, label)
	}
	v.renameNode(e, label)
}

func (v *visit) call(e *entry) {
	node := v.names.target(v.sender, e)
	e.path = node.path
	var parameters []string
	if method := node.methods.ByNumber(v.method); method != nil {
		v.name, parameters = method.Name, method.Parameters
	}
	if v.name == "" {
		v.packet.Kind = node.family + ".rpc" + strconv.Itoa(v.method)
	} else {
		v.packet.Kind = labelOf(v.name)
	}
	switch {
	case e.path == "":
		v.notes.add(noteMidGame, "")
	case v.name != "":
	case v.names.project == nil:
		v.notes.add(noteNoProject, "")
	case !v.names.outdated:
		v.notes.add(noteMethod, node.label)
	}
	if v.tree == nil && !v.reliable {
		return
	}

	v.renameNode(e, node.label)
	args := v.valuesOf(e)
	for i := range args {
		if i < len(parameters) {
			args[i].key = parameters[i]
		} else {
			args[i].key = "arg" + args[i].key
		}
		v.rename(args[i].group, args[i].key)
	}
	if v.reliable {
		v.packet.Events = append(v.packet.Events, decode.Event{
			ID: decode.Unnumbered, Name: v.packet.Kind, Text: node.label + v.route(), HasText: true, Fields: argumentFields(args),
		})
	}
}

// route tells where a relayed message comes from or goes to.
func (v *visit) route() string {
	switch {
	case !v.relayed:
		return ""
	case !v.hasTo:
		return " from peer " + strconv.Itoa(int(v.from))
	case v.to > 0:
		return " to peer " + strconv.Itoa(int(v.to))
	case v.to < 0:
		return " to all but peer " + strconv.Itoa(-int(v.to))
	}
	return " to all"
}
