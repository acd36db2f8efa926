package raknet

import (
	"bytes"
	"net/netip"

	"github.com/tickscope/tickscope/decode/transport"
)

var magic = []byte("\x00\xff\xff\x00\xfe\xfe\xfe\xfe\xfd\xfd\xfd\xfd\x12\x34\x56\x78")

// field is one of the things that offline messages are made of.
type field uint8

const (
	fieldMagic field = iota
	fieldTime
	fieldGUID
	fieldVersion
	fieldSecurity
	fieldAddress
	fieldMTU
	fieldEncryption
)

// offline is a message outside a connection. Any bytes after its fields are shown as they are.
type offline struct {
	name      string
	magicAt   int
	fields    []field
	handshake transport.Handshake
	// fromClient is for those outside the handshake.
	fromClient, refuses bool
	// probes says that it may be padded to the MTU that is being tried.
	probes bool
}

var (
	offlinePing = offline{name: "offline ping", magicAt: 9, fields: []field{fieldTime, fieldMagic}, fromClient: true}

	offlines = [flagConnected]offline{
		0x01: offlinePing,
		0x02: offlinePing,
		0x1C: {name: "offline pong", magicAt: 17, fields: []field{fieldTime, fieldGUID, fieldMagic}},
		0x05: {name: "open request 1", magicAt: 1, fields: []field{fieldMagic, fieldVersion}, handshake: transport.Request, probes: true},
		0x06: {name: "open reply 1", magicAt: 1, fields: []field{fieldMagic, fieldGUID, fieldSecurity}, handshake: transport.Accept, probes: true},
		0x07: {name: "open request 2", magicAt: 1, fields: []field{fieldMagic}, handshake: transport.Request},
		0x08: {
			name: "open reply 2", magicAt: 1, handshake: transport.Accept,
			fields: []field{fieldMagic, fieldGUID, fieldAddress, fieldMTU, fieldEncryption},
		},
		0x0D: {name: "out of band", magicAt: 9, fields: []field{fieldGUID, fieldMagic}},
		0x19: {name: "wrong version", magicAt: 2, fields: []field{fieldVersion, fieldMagic, fieldGUID}, refuses: true},
		0x12: refusal("already connected"),
		0x14: refusal("server full"),
		0x17: refusal("banned"),
		0x1A: refusal("connected too recently"),
	}
)

func refusal(name string) offline {
	return offline{name: name, magicAt: 1, fields: []field{fieldMagic, fieldGUID}, refuses: true}
}

func isOffline(payload []byte) bool {
	if len(payload) == 0 || payload[0] >= flagConnected {
		return false
	}
	at := offlines[payload[0]].magicAt
	return at > 0 && at < len(payload) && bytes.HasPrefix(payload[at:], magic)
}

// readOffline reports whether the message turns encryption on.
func (r *reader) readOffline() (encrypts bool) {
	message := &offlines[r.Data()[0]]
	r.out.Add(transport.Plain, message.name).Own = true
	r.out.Likeness = transport.Conclusive
	r.out.Handshake = message.handshake
	r.out.Connecting = message.fromClient
	r.out.Probe = message.probes
	if message.refuses {
		r.out.Note = "The server refused a request to connect: " + message.name + "."
	}

	r.Open(message.name)
	defer r.Close()
	r.Big("id", 8)
	for _, f := range message.fields {
		switch f {
		case fieldMagic:
			r.Bytes("magic", len(magic))
		case fieldTime:
			r.Big("time", 64)
		case fieldGUID:
			r.Big("guid", 64)
		case fieldVersion:
			r.Big("protocol version", 8)
		case fieldSecurity:
			r.Big("security", 8)
		case fieldAddress:
			r.readAddress()
		case fieldMTU:
			r.Big("mtu", 16)
		case fieldEncryption:
			encrypts = r.Big("encryption", 8) != 0
		}
	}
	if r.Left() > 0 {
		r.Bytes("rest", r.Left()/8)
	}
	return encrypts
}

func (r *reader) readAddress() {
	const ipv6Size = 28
	switch version := r.Big("ip version", 8); version {
	case 4:
		bits := ^r.Big("address", 32)
		if r.Showing() {
			r.Tree.Describe(netip.AddrFrom4([4]byte{byte(bits >> 24), byte(bits >> 16), byte(bits >> 8), byte(bits)}).String())
		}
		r.Big("port", 16)
	case 6:
		r.Bytes("address", ipv6Size)
	default:
		r.refuse("is %d, and not 4 or 6", version)
	}
}
