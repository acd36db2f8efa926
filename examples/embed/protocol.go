package main

import (
	"bytes"
	"net/netip"

	"github.com/tickscope/tickscope/decode"
)

// A datagram is a magic word, a sequence, an ack and 32 ack bits, all big-endian.
// The client's then has a tick and its buttons. The server's has its own tick,
// the last input that it applied, and the player's x in centimetres.
const (
	clientMagic = "SLDC"
	serverMagic = "SLDS"
)

var (
	inputLayout  = &decode.Layout{Fields: []decode.Field{{Name: "buttons", Role: decode.RoleButtons, BitNames: []string{"Left", "Right"}}}}
	playerLayout = &decode.Layout{Fields: []decode.Field{{Name: "x", Role: decode.RoleX, Scale: 0.01, Unit: "m"}}}
)

type protocol struct{}

func (protocol) Traits() decode.Traits {
	return decode.Traits{Name: "slider", SeqBits: 16, MissingInput: decode.MissingSkip, OwnKinds: true}
}

func (protocol) Detect(flow []decode.Datagram) (server netip.AddrPort, ok bool) {
	for _, datagram := range flow {
		if bytes.HasPrefix(datagram.Payload, []byte(serverMagic)) {
			return datagram.Src, true
		}
	}
	return netip.AddrPort{}, false
}

func (protocol) NewDecoder() decode.Decoder { return decoder{} }

// decoder needs no state, since each datagram stands alone.
type decoder struct{}

func (d decoder) Clone() decode.Decoder { return d }

func (decoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	r := decode.NewReader(payload, tree)
	if dir == decode.ClientToServer {
		readHeader(&r, clientMagic, packet)
		readInput(&r, packet)
	} else {
		readHeader(&r, serverMagic, packet)
		readSnapshot(&r, packet)
	}
	// The reader keeps its first error, so one check is enough.
	return r.Err()
}

func readHeader(r *decode.Reader, magic string, packet *decode.Packet) {
	r.Open("header")
	defer r.Close()
	if string(r.Bytes("magic", len(magic))) != magic {
		r.Reject("is not %q", magic)
	}
	packet.Seq, packet.HasSeq = r.Big("sequence", 16), true
	packet.Ack.Seq, packet.HasAck = r.Big("ack", 16), true
	packet.Ack.Bits, packet.Ack.Width = r.Big("ack_bits", 32), 32
}

func readInput(r *decode.Reader, packet *decode.Packet) {
	packet.Kind = "input"
	in := &packet.Inputs
	in.Layout = inputLayout
	in.IDs = append(in.IDs, decode.InputID{Tick: int64(r.Big("tick", 32))})
	in.Raw = append(in.Raw, int64(r.Big("buttons", 8)))
}

func readSnapshot(r *decode.Reader, packet *decode.Packet) {
	packet.Kind = "snapshot"
	snapshot := decode.Snapshot{Tick: int64(r.Big("tick", 32))}
	snapshot.LastInput.Tick, snapshot.HasLastInput = int64(r.Big("last_input", 32)), true
	x := decode.Change{Raw: int64(r.Big("x", 32))}
	snapshot.Player, snapshot.HasPlayer = decode.EntityDelta{Layout: playerLayout, Changes: []decode.Change{x}}, true
	packet.Snapshots = append(packet.Snapshots, snapshot)
}
