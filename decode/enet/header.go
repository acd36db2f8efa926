package enet

import (
	"fmt"
	"strconv"

	"github.com/tickscope/tickscope/decode"
)

const (
	// noPeer is the peer id while the sender has not been told one, and
	// noPeerOfMany is the same in the morePeers fork.
	noPeer       = 0x0FFF
	noPeerOfMany = 0xFFFF
)

// fork is a version of ENet with a header of its own.
type fork uint8

const (
	original fork = iota
	// cSharp is ENet-CSharp. It has no compression, and its sent-time flag is in the place of that one.
	cSharp
	// morePeers is zpl-c/enet built with ENET_USE_MORE_PEERS. A further byte can extend the peer id.
	morePeers
	forks
)

// checksumSizes lists for each fork the sizes that a checksum can have. Going without
// comes first: a checksum seldom looks like a command, but a leading ping is exactly
// as long as a checksum.
var checksumSizes = [forks][]int{original: {0, crc32Size}, cSharp: {0, crc64Size}, morePeers: {0, crc32Size}}

// header is what comes before the commands.
type header struct {
	timed, compressed bool
	// connecting says that the sender has no peer id yet.
	connecting    bool
	session, peer uint64
	// identity is the bits of the session and peer id, which one end keeps for a
	// connection. It is the same by every fork that can read the header.
	identity uint64
	sentTime uint64
	checksum uint64
	// size leaves out the checksum.
	size int
}

// read reads a header. No flag tells which fork made it, or whether it has a checksum.
func (h *header) read(r *decode.Reader, s setup, state checksumState) {
	*h = header{}
	if r.Left() < 16 {
		r.Fail("peer id", 0, "the datagram ends within the header")
		return
	}
	r.Open("enet header")
	defer r.Close()
	h.identity = uint64(r.Data()[0]&0x3F)<<8 | uint64(r.Data()[1])
	extended := h.readFirstWord(r, s.fork)
	if h.timed {
		h.sentTime = r.Big("sent time", 16)
		if r.Showing() {
			r.Tree.Describe(fmt.Sprintf("%d ms", h.sentTime))
		}
	}
	h.connecting = s.fork != morePeers && h.peer == noPeer
	if extended {
		high := r.Big("peer id, high bits", 8)
		h.peer |= high << 11
		h.identity |= high << 14
		h.connecting = h.peer == noPeerOfMany
	}
	if r.Showing() {
		r.Tree.Summarize(h.summary())
	}
	h.size = r.Pos() / 8
	if s.checksumSize > 0 {
		h.checksum = r.Big("checksum", 8*s.checksumSize)
		if r.Showing() {
			r.Tree.Describe(fmt.Sprintf("%#0*x (%s)", 2*s.checksumSize, h.checksum, state))
		}
	}
}

// readFirstWord reports whether a further byte of the peer id follows.
func (h *header) readFirstWord(r *decode.Reader, f fork) (extended bool) {
	if f == cSharp {
		if readFlag(r, "unused") {
			r.Reject("is set, which ENet-CSharp never does")
		}
		h.timed = readFlag(r, "has sent time")
	} else {
		h.timed = readFlag(r, "has sent time")
		h.compressed = readFlag(r, "compressed")
	}
	peerBits := 12
	if f == morePeers {
		extended = readFlag(r, "has longer peer id")
		peerBits = 11
	}
	h.session = r.Big("session", 2)
	h.peer = r.Big("peer id", peerBits)
	if h.peer == noPeer && r.Showing() {
		r.Tree.Describe("none yet")
	}
	return extended
}

func (h *header) summary() string {
	if h.connecting {
		return "no peer yet"
	}
	return fmt.Sprintf("peer %d, session %d", h.peer, h.session)
}

func readFlag(r *decode.Reader, name string) bool {
	set := r.Big(name, 1) != 0
	if r.Showing() {
		r.Tree.Describe(strconv.FormatBool(set))
	}
	return set
}
