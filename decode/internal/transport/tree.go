package transport

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
)

// showMessage calls read, which records a message's fields from bit 0, and moves
// them to the part in the tree. They replace the leaf for its data, or follow
// that of a last fragment.
func (v *visit) showMessage(p *Part, data []byte, read func()) {
	tree := v.tree
	if tree == nil {
		read()
		return
	}
	place := p.Place.node + v.nodesAdded
	leaf := tree.Nodes[place]
	end := len(tree.Nodes)
	defer tree.Resume(tree.Current())

	from := place
	if p.IsFragment {
		from++
		tree.Derive(reassembledBuffer, data)
		tree.Embed(0, read)
	} else {
		tree.Resume(leaf.Buffer)
		tree.Embed(leaf.Start, read)
	}
	added := slices.Clone(tree.Nodes[end:])
	if len(added) > 0 {
		deeper := leaf.Depth - added[0].Depth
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
	if v.messages == nil || p.Own || p.IsFragment {
		return
	}
	v.showMessage(p, p.Data, func() {
		message := decode.Message{Dir: v.dir, Channel: p.Channel, Data: p.Data, First: true}
		// The first send has reported any error.
		_ = v.messages.Clone().DecodeMessage(message, &decode.Packet{}, v.tree)
	})
}
