// Package dtls decodes DTLS 1.2, and decrypts it with the secrets of a TLS key log.
package dtls

import (
	"net/netip"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/tunnel"
	"github.com/tickscope/tickscope/decode/keys"
)

// Tunnel returns DTLS as a layer beneath a game's messages or another transport. Each
// record of application data is one packet. Its Carry also takes nil, for opaque
// messages. The ring may be nil.
func Tunnel(ring *keys.Ring) decode.Tunnel {
	return tunnel.New(tunnel.Format{
		Name: "dtls", Title: "DTLS", Detect: detect,
		NewOpener: func() decode.Opener { return &opener{ring: ring} },
	})
}

type contentType uint8

const (
	changeCipherSpec contentType = 20 + iota
	alert
	handshake
	applicationData
	heartbeat
	withConnectionID
)

func (t contentType) String() string {
	return [...]string{"change cipher spec", "alert", "handshake", "application data", "heartbeat", "connection id"}[t-changeCipherSpec]
}

const (
	headerSize = 13
	// A ClientHello's record may have the version of DTLS 1.0.
	version10, version12 = 0xfeff, 0xfefd
)

// record is the header of one.
type record struct {
	kind    contentType
	version uint16
	epoch   uint16
	number  uint64
	length  int
}

func (rec *record) isEncrypted() bool { return rec.epoch > 0 }

// readRecord leaves the reader at the record's body.
func readRecord(r *decode.Reader) (rec record) {
	rec.kind = contentType(r.Big("type", 8))
	if rec.kind < changeCipherSpec || rec.kind > withConnectionID {
		r.Reject("is %d, which no DTLS record has", rec.kind)
		return rec
	}
	if r.Showing() {
		r.Tree.Describe(rec.kind.String())
	}
	rec.version = uint16(r.Big("version", 16))
	if rec.version != version10 && rec.version != version12 {
		r.Reject("is %#04x, which is not DTLS", rec.version)
	}
	rec.epoch = uint16(r.Big("epoch", 16))
	rec.number = r.Big("record number", 48)
	if rec.kind == withConnectionID {
		// An id of unknown size comes before the length.
		rec.length = r.Left() / 8
	} else {
		rec.length = int(r.Big("length", 16))
	}
	return rec
}

// divide checks the records of a datagram. If several are encrypted it returns
// the sizes of pieces that have one each, since each has a number of its own.
func divide(data []byte) (sizes []int, err error) {
	r := decode.NewReader(data, nil)
	pieceStart := 0
	hasEncrypted := false
	for first := true; first || r.Left() > 0; first = false {
		start := r.Pos() / 8
		rec := readRecord(&r)
		r.Raw("body", rec.length)
		if rec.isEncrypted() && hasEncrypted {
			sizes = append(sizes, start-pieceStart)
			pieceStart = start
		}
		hasEncrypted = hasEncrypted || rec.isEncrypted()
	}
	if len(sizes) > 0 {
		sizes = append(sizes, len(data)-pieceStart)
	}
	return sizes, r.Err()
}

// detect claims only a flow that is DTLS nearly throughout. A game may also send
// a few records from its own socket, as to a relay, and those stay other traffic.
func detect(flow []decode.Datagram) tunnel.Claim {
	var server netip.AddrPort
	var records, data int
	for i := range flow {
		datagram := &flow[i]
		r := decode.NewReader(datagram.Payload, nil)
		rec := readRecord(&r)
		if !r.OK() || headerSize+rec.length > datagram.Length {
			continue
		}
		records++
		if rec.isEncrypted() && rec.kind >= applicationData {
			data++
		}
		if rec.kind == handshake && !rec.isEncrypted() {
			switch r.Big("message", 8) {
			case clientHello, clientKeyExchange:
				server = datagram.Dst
			case serverHello, helloVerifyRequest:
				server = datagram.Src
			}
		}
	}
	// Hole punching sends a few datagrams of its own.
	const mostStrays = 7
	others := len(flow) - records
	if 10*others > len(flow) && others > min(data, mostStrays) {
		return tunnel.Claim{}
	}
	const leastData, enoughData = 4, 16
	claim := tunnel.Claim{Server: server, OK: server.IsValid() || data >= leastData, Waits: data < enoughData}
	if !server.IsValid() {
		claim.Server = tunnel.GuessServer(flow)
	}
	return claim
}
