package program

import (
	"github.com/tickscope/tickscope/decode"
)

// maxChecksums bounds the checksums of one datagram. Further ones are left out.
const maxChecksums = 256

// settlePeers decides, once all roles are known, whether both ends send inputs.
func (c *compiler) settlePeers() {
	p := c.program
	p.peers = p.roles.holds(roleChecksum) && !p.roles.holds(roleSnapshot)
	if p.roles.holds(roleInput) && !p.peers {
		p.directed = true
	}
}

// onlyFromPlayers guards inputs, which the server sends only if it is a peer.
func (c *compiler) onlyFromPlayers(l label, body step) step {
	// Whether inputs tell the directions apart is for settlePeers to say.
	directed := c.program.directed
	fromClient := c.onlyFrom(decode.ClientToServer, l, body)
	c.program.directed = directed
	return func(m *machine) bool {
		if m.program.peers {
			return body(m)
		}
		return fromClient(m)
	}
}

// checksumEffect pairs a checksum with its tick. Either may come first, and the
// second completes the pair.
func (c *compiler) checksumEffect(r role, width int) effect {
	const both roleSet = 1<<roleChecksum | 1<<roleChecksumTick
	if c.awaitedInChecksum != r {
		c.awaitedInChecksum = roleChecksum + roleChecksumTick - r
		return func(m *machine, value int64) bool {
			m.note(r, value, width)
			return true
		}
	}
	c.awaitedInChecksum = noChecksumBegun
	return func(m *machine, value int64) bool {
		m.note(r, value, width)
		if m.has&both == both {
			m.addChecksum()
		}
		m.has &^= both
		return true
	}
}

// noChecksumBegun is the zero role, which is neither half of a checksum.
const noChecksumBegun role = 0

func (m *machine) addChecksum() {
	tick, known := m.state.clock(m.dir).mention(m.roles[roleChecksumTick], m.program.inputTickBits)
	if !known || len(m.packet.Checksums) == maxChecksums {
		return
	}
	sum := m.roles[roleChecksum]
	m.packet.Checksums = append(m.packet.Checksums, decode.Checksum{Tick: tick, Value: uint64(sum.value) & lowBits(sum.width)})
}
