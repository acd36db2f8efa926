package enet

import (
	"fmt"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

// showHeader records the header, and makes the commands' bytes the current buffer.
func (d *datagram) showHeader(tree *decode.Tree, checksum checksumState) {
	if tree == nil {
		return
	}
	h := d.header
	tree.Open("enet header", 0)
	tree.Summarize(fmt.Sprintf("peer %d, session %d", h.peer(), h.session()))
	tree.Add("has sent time", 0, 1, strconv.FormatBool(h.timed()))
	tree.Add("compressed", 1, 2, strconv.FormatBool(h.compressed()))
	tree.Add("session", 2, 4, strconv.Itoa(h.session()))
	tree.Add("peer id", 4, 16, strconv.Itoa(h.peer()))
	if h.peer() == noPeer {
		tree.Describe("none yet")
		tree.Summarize("no peer yet")
	}
	if h.timed() {
		tree.Add("sent time", 16, 32, fmt.Sprintf("%d ms", d.sentTime))
	}
	start := d.bodyStart()
	if d.hasChecksum {
		tree.Add("checksum", 8*h.size(), 8*start, fmt.Sprintf("%#08x (%s)", d.checksum(), checksum))
	}
	tree.Close(8 * start)
	if !h.compressed() {
		return
	}
	showBytes(tree, "compressed commands", start, d.payload[start:])
	if d.body != nil {
		tree.Describe(fmt.Sprintf("%s, %d expanded", words.Count(len(d.payload)-start, "byte"), len(d.body)))
		tree.Derive(expandedBuffer, d.body)
	}
}

// showCommands records commands that are not applied.
func (d *datagram) showCommands(tree *decode.Tree) {
	for _, c := range d.commands {
		c.open(tree)
		c.showPayload(tree)
		c.close(tree)
	}
}

// open starts a command's group, and records all but its payload.
func (c command) open(tree *decode.Tree) {
	if tree == nil {
		return
	}
	start := 8 * c.at
	tree.Open(c.format().name, start)
	tree.Summarize(c.summary())
	tree.Add("wants ack", start, start+1, strconv.FormatBool(c.wantsAck()))
	tree.Add("unsequenced", start+1, start+2, strconv.FormatBool(c.bytes[0]&flagUnsequenced != 0))
	tree.Add("command", start+2, start+8, fmt.Sprintf("%d (%s)", c.kind(), c.format().name))
	for _, f := range append([]field{channelField, sequenceField}, c.format().fields...) {
		tree.Add(f.name, start+8*f.offset, start+8*(f.offset+f.size), strconv.FormatUint(uint64(c.get(f)), 10))
		if f == connectID {
			tree.Describe(fmt.Sprintf("%#08x", c.get(f)))
		}
	}
}

func (c command) close(tree *decode.Tree) { tree.Close(8 * (c.at + len(c.bytes))) }

func (c command) showPayload(tree *decode.Tree) {
	if c.isMessage() {
		showBytes(tree, "payload", c.at+c.format().size, c.payload())
	}
}

func (c command) summary() string {
	number := sequenceField
	switch c.kind() {
	case acknowledge:
		number = ackedSequence
	case unreliable, unreliableFragment:
		number = unreliableSeq
	case unsequenced:
		number = group
	default:
	}
	text := fmt.Sprintf("channel %d, number %d", c.channel(), c.get(number))
	if c.isFragment() {
		text += fmt.Sprintf(", part %d of %d", c.get(fragmentIndex)+1, c.get(fragmentCount))
	}
	return text
}

func showBytes(tree *decode.Tree, name string, offset int, data []byte) {
	if tree != nil {
		tree.Add(name, 8*offset, 8*(offset+len(data)), words.Count(len(data), "byte"))
	}
}
