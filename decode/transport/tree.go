package transport

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// showMessage calls read, which records a message's fields from bit 0, and moves
// them to the part in the tree. They replace the leaf for its data, or follow
// that of a last fragment.
func (v *visit) showMessage(p *Part, m *whole, read func()) {
	tree := v.tree
	if tree == nil {
		read()
		return
	}
	place := p.Place.node + v.nodesAdded
	end := len(tree.Nodes)
	defer tree.Resume(tree.Current())

	from, start := place, 0
	if m.joined {
		from++
		tree.Derive(reassembledBuffer, m.data)
	} else {
		tree.Resume(tree.Nodes[place].Buffer)
		start = tree.Nodes[place].Start
	}
	if m.header > 0 {
		tree.Add("message kind", start, start+8*m.header, p.Name)
	}
	tree.Embed(start+8*m.header, read)
	added := slices.Clone(tree.Nodes[end:])
	if len(added) > 0 {
		deeper := p.Place.depth - added[0].Depth
		for i := range added {
			added[i].Depth += deeper
		}
	}
	tree.Nodes = slices.Replace(tree.Nodes[:end], from, place+1, added...)
	v.nodesAdded += len(tree.Nodes) - end
}

// showRepeat marks a part that was seen before, and shows its message. It changes no state.
func (v *visit) showRepeat(p *Part, what string) {
	if v.tree == nil {
		return
	}
	nodes := v.tree.Nodes[:p.Place.node+v.nodesAdded+1]
	for i := len(nodes) - 1; i >= 0; i-- {
		if nodes[i].Depth < nodes[len(nodes)-1].Depth {
			nodes[i].Value += ", " + what
			break
		}
	}
	if v.messages == nil || p.Own || p.Fragment.Joining != Whole {
		return
	}
	// The copy keeps the packet's name from depending on the tree.
	shown := *p
	m := whole{data: p.Data}
	if p.ReadHeader != nil {
		header, err := p.ReadHeader(p.Data)
		if err != nil || header.Own {
			return
		}
		m.header = header.Size
		shown.Name = header.Name
	}
	v.showMessage(&shown, &m, func() {
		message := decode.Message{Dir: v.dir, Channel: p.Channel, Data: m.payload(), First: true}
		// The first send has reported any error.
		_ = decodeAsCall(v.messages.Clone(), message, &decode.Packet{Messages: make([]decode.Carried, 1)}, v.tree)
	})
}

// decodeAsCall decodes a message. If it has a name and content, its fields count
// as one call of that name, unless the decoder has divided them into calls itself.
func decodeAsCall(d decode.MessageDecoder, message decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	if tree == nil {
		return d.DecodeMessage(message, packet, nil)
	}
	first := len(tree.Nodes)
	err := d.DecodeMessage(message, packet, tree)
	nodes := tree.Nodes[first:]
	isCall := func(node decode.Node) bool { return node.Subject != nil && node.Subject.Call != "" }
	if err != nil || packet.Messages[len(packet.Messages)-1].Content == nil || slices.ContainsFunc(nodes, isCall) {
		return err
	}
	// The fields share one subject, so that the call is counted once.
	call := &decode.Subject{Call: packet.Kind}
	for i := range nodes {
		if nodes[i].Depth == nodes[0].Depth && nodes[i].Subject == nil {
			nodes[i].Subject = call
		}
	}
	return nil
}
