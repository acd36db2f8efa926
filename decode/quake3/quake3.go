// Package quake3 decodes the network protocol of Quake III Arena, ioquake3 and
// OpenArena, in both the legacy wire format and that of ioquake3.
package quake3

import (
	"encoding/binary"

	"github.com/tickscope/tickscope/decode"
)

// New returns the protocol, whose name is "quake3".
func New() decode.Protocol { return protocol{} }

type protocol struct{}

var _ decode.Roamer = protocol{}

func (protocol) Traits() decode.Traits {
	return decode.Traits{
		Name:          "quake3",
		SeqBits:       31,
		SparseTicks:   true,
		MissingInput:  decode.MissingSkip,
		RepeatsEvents: true,
		OwnKinds:      true,
		Up:            decode.RoleZ,
		NoReplay:      "Quake III movement needs the map's geometry, which is never sent",
	}
}

func (protocol) NewDecoder() decode.Decoder { return newDecoder() }

// ClientID returns the qport, which a client keeps when its UDP port changes.
func (protocol) ClientID(payload []byte) (id uint64, ok bool) {
	if len(payload) < checksumOffset(decode.ClientToServer) || isConnectionless(payload) {
		return 0, false
	}
	return uint64(binary.LittleEndian.Uint16(payload[sequenceSize:])), true
}
