package program

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// Selected names the tree's group for what a description took from a message's content.
const Selected = "description"

// Over returns the payloads that a format decodes, and to whose content the program gives roles.
func (p *Program) Over(format decode.Payloads) decode.Payloads { return overlay{p, format} }

// OverPayload reports whether the program must be put over a format.
func (p *Program) OverPayload() bool { return p.overPayload }

// Carried reports whether a transport lies beneath the program.
func (p *Program) Carried() bool { return p.carried }

// TakesValues reports whether all the layout's fields take values of a payload format.
func (p *Program) TakesValues() bool { return p.overPayload || p.wholePayload }

type overlay struct {
	program *Program
	format  decode.Payloads
}

func (o overlay) Layers() []string { return decode.Layers(o.format) }

func (o overlay) Traits() decode.Traits {
	traits, format := o.program.traits, o.format.Traits()
	traits.OwnKinds = format.OwnKinds
	traits.Encrypted = traits.Encrypted || format.Encrypted
	traits.OwnEventNames = traits.OwnEventNames && format.OwnEventNames
	if !o.program.statesUp && o.program.roles&positionRoles == 0 {
		traits.Up = cmp.Or(format.Up, traits.Up)
	}
	return traits
}

func (o overlay) NewMessageDecoder() decode.MessageDecoder {
	return &overlayDecoder{instance: o.program.newInstance(), format: o.format.NewMessageDecoder()}
}

type overlayDecoder struct {
	instance
	format decode.MessageDecoder
	// formatSettings are the last that the format gave.
	formatSettings *decode.Settings
}

func (d *overlayDecoder) Clone() decode.MessageDecoder {
	return &overlayDecoder{instance: d.clone(), format: d.format.Clone(), formatSettings: d.formatSettings}
}

// DecodeMessage fails only if the format does. Where the description does not
// fit, the packet is rejected, and all that the format gave stays.
func (d *overlayDecoder) DecodeMessage(message decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	firstEvent, firstSnapshot := len(packet.Events), len(packet.Snapshots)
	firstNode := nodeCount(tree)
	settings := packet.Settings
	if message.First {
		d.store.reset()
	}
	if err := d.format.DecodeMessage(message, packet, tree); err != nil {
		return err
	}
	formatChanged := packet.Settings != settings
	if formatChanged {
		d.formatSettings = packet.Settings
	}
	d.setAside(packet.Snapshots[firstSnapshot:], tree, firstNode)

	if last := len(packet.Messages) - 1; last >= 0 && packet.Messages[last].Content != nil {
		firstNode = nodeCount(tree)
		d.describe(message, itemsOfContent(packet.Messages[last].Content.Value()), firstEvent, packet, tree)
		// The format has accounted for every bit.
		for i := firstNode; i < nodeCount(tree); i++ {
			if node := &tree.Nodes[i]; node.Buffer == tree.Current() {
				node.Start, node.End = 8*len(message.Data), 8*len(message.Data)
			}
		}
	}
	if formatChanged || d.state.settings != d.announced {
		d.announced = d.state.settings
		packet.Settings = d.joinedSettings()
	}
	return nil
}

func nodeCount(tree *decode.Tree) int {
	if tree == nil {
		return 0
	}
	return len(tree.Nodes)
}

// itemsOfContent takes a list of objects for a batch of calls, and anything else for one.
func itemsOfContent(content decode.Value) []decode.Value {
	notObject := func(item decode.Value) bool { return item.Type != decode.ValueObject }
	if content.Type == decode.ValueList && !slices.ContainsFunc(content.Items, notObject) {
		return content.Items
	}
	return []decode.Value{content}
}

// describe runs the layout on each item. The packet's events from firstEvent on are the format's.
func (d *overlayDecoder) describe(message decode.Message, items []decode.Value, firstEvent int, packet *decode.Packet, tree *decode.Tree) {
	m := &d.machine
	var cost budget
	firstSnapshot := len(packet.Snapshots)
	// formatEvent is the format's next event, which belongs to this item or a later one.
	formatEvent, formatEnd := firstEvent, len(packet.Events)
	for i := range items {
		if cost.work > maxWork {
			break
		}
		m.begin(decode.Message{Dir: message.Dir, Channel: message.Channel}, packet, nil)
		m.Tree = tree
		m.budget = cost
		m.value = &items[i]
		m.work += m.program.size + len(packet.Inputs.Raw)/8
		events := len(packet.Events)
		d.describeItem()
		cost = m.budget
		m.joinSnapshots(firstSnapshot)

		switch {
		case formatEvent == formatEnd || (len(items) > 1 && !hasName(&items[i], packet.Events[formatEvent].Name)):
		case len(packet.Events) > events:
			// The call is one event, which the description tells better.
			packet.Events = slices.Delete(packet.Events, formatEvent, formatEvent+1)
			formatEnd--
		default:
			formatEvent++
		}
	}
	m.value = nil
}

func hasName(item *decode.Value, name string) bool {
	member := cmp.Or(item.Member("label"), item.Member("name"))
	return member != nil && member.Text == name
}

func (d *overlayDecoder) describeItem() {
	m, packet, tree := &d.machine, d.packet, d.Tree
	stateBefore, packetBefore := m.state, *packet
	mark, nodes := tree.Mark(), nodeCount(tree)
	tree.Open(Selected, 0)
	// Without a subject of its own, bandwidth would count the call again.
	tree.MarkSubject(decode.Subject{})
	ok := m.program.layout(m) && (m.work <= maxWork || m.fail(wholeMessage, 0, tooManyItems))
	tree.Close(0)
	if nodeCount(tree) == nodes+1 {
		tree.Rewind(mark)
	}
	switch {
	case m.unreadable != "":
		packet.Unreadable = m.unreadable
		m.memory.commit()
	case ok:
		m.memory.commit()
	default:
		d.undo(&stateBefore)
		*packet = packetBefore
		packet.Rejected = cmp.Or(packet.Rejected, m.contentError())
	}
	m.finishInputs()
}

// contentError leaves out the bit offset, which only a field in bytes has.
func (m *machine) contentError() error {
	if at, ok := errors.AsType[*decode.Error](m.Err()); ok && at.Buffer == "" {
		return fmt.Errorf("%s: %s", at.Field, at.Reason)
	}
	return m.Err()
}

// joinSnapshots makes one snapshot of the last two from first on, if they are of one
// tick, as when each call of a batch tells of one entity.
func (m *machine) joinSnapshots(first int) {
	all := m.packet.Snapshots
	if len(all) < first+2 {
		return
	}
	a, b := &all[len(all)-2], &all[len(all)-1]
	sameHeader := a.Tick == b.Tick && a.Baseline == b.Baseline && a.BaselineBy == b.BaselineBy
	if !sameHeader || a.Split || b.Split || (a.HasPlayer && b.HasPlayer) {
		return
	}
	a.Entities = append(a.Entities, b.Entities...)
	if b.HasPlayer {
		a.Player, a.HasPlayer = b.Player, true
	}
	if b.HasLastInput {
		a.LastInput, a.HasLastInput = b.LastInput, true
	}
	m.packet.Snapshots = all[:len(all)-1]
}

// setAside keeps the format's snapshots apart from those of the description.
func (d *overlayDecoder) setAside(snapshots []decode.Snapshot, tree *decode.Tree, firstNode int) {
	for i := range snapshots {
		s := &snapshots[i]
		s.Secondary = d.program.roles.holds(roleSnapshot)
		for j := range s.Entities {
			s.Entities[j].ID = d.formatEntity(s.Entities[j].ID)
		}
	}
	for i := firstNode; i < nodeCount(tree); i++ {
		tree.Nodes[i].Entity = d.formatEntity(tree.Nodes[i].Entity)
	}
}

// formatEntity makes the id of one of the format's entities negative, if the description has ids too.
func (d *overlayDecoder) formatEntity(id int64) int64 {
	if d.program.roles.holds(roleEntity) {
		return -id
	}
	return id
}

// joinedSettings returns the description's settings, and the format's where it has none.
func (d *overlayDecoder) joinedSettings() *decode.Settings {
	joined, format := *d.state.settings, d.formatSettings
	if format == nil {
		return &joined
	}
	joined.Player = cmp.Or(joined.Player, format.Player)
	joined.Map = cmp.Or(joined.Map, format.Map)
	joined.TickRate = cmp.Or(joined.TickRate, format.TickRate)
	joined.Setup = format.Setup
	if !joined.HasPlayerEntity {
		joined.PlayerEntity, joined.HasPlayerEntity = d.formatEntity(format.PlayerEntity), format.HasPlayerEntity
	}
	return &joined
}
