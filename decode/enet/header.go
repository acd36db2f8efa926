package enet

import (
	"fmt"
	"strconv"

	"github.com/tickscope/tickscope/decode"
)

const (
	// noPeer is the peer id while the sender has not been told one.
	noPeer       = 0x0FFF
	checksumSize = 4
)

// header is what comes before the commands.
type header struct {
	timed, compressed bool
	session, peer     uint64
	sentTime          uint64
	checksum          uint32
	// size leaves out the checksum.
	size int
}

// identity is the session and peer id, which one end keeps for a connection.
func (h *header) identity() uint64 { return h.session<<12 | h.peer }

// read reads a header. No flag tells whether it has a checksum.
func (h *header) read(r *decode.Reader, hasChecksum bool, state checksumState) {
	const cutShort = "the datagram ends within the header"
	if r.Left() < 16 {
		r.Fail("peer id", 0, cutShort)
	}
	r.Open("enet header")
	defer r.Close()
	*h = header{}
	h.timed = readFlag(r, "has sent time")
	h.compressed = readFlag(r, "compressed")
	h.session = r.Big("session", 2)
	h.peer = r.Big("peer id", 12)
	if r.Showing() {
		h.summarize(r.Tree)
	}
	if h.timed {
		h.sentTime = r.Big("sent time", 16)
		if r.Showing() {
			r.Tree.Describe(fmt.Sprintf("%d ms", h.sentTime))
		}
	}
	h.size = r.Pos() / 8
	if hasChecksum {
		h.checksum = uint32(r.Big("checksum", 8*checksumSize))
		if r.Showing() {
			r.Tree.Describe(fmt.Sprintf("%#08x (%s)", h.checksum, state))
		}
	}
}

func (h *header) summarize(tree *decode.Tree) {
	if h.peer == noPeer {
		tree.Describe("none yet")
		tree.Summarize("no peer yet")
	} else {
		tree.Summarize(fmt.Sprintf("peer %d, session %d", h.peer, h.session))
	}
}

func readFlag(r *decode.Reader, name string) bool {
	set := r.Big(name, 1) != 0
	if r.Showing() {
		r.Tree.Describe(strconv.FormatBool(set))
	}
	return set
}
