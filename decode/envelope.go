package decode

import (
	"bytes"
	"cmp"
	"errors"
	"net/netip"
)

// Envelope turns bytes into other bytes, one for one: a cipher or a compressor.
// Its methods may be called concurrently.
type Envelope interface {
	// Name also names the opened bytes, in a field tree and in errors.
	Name() string
	// NewOpener returns an opener for one connection.
	NewOpener() Opener
}

// Cipher is an [Envelope] that may need the user's keys. What it encloses is [Traits.Encrypted].
type Cipher interface {
	Envelope
	Decrypts() bool
}

// traitsWithin returns the traits of a layer once it is inside an envelope.
func traitsWithin(e Envelope, traits Traits) Traits {
	if cipher, ok := e.(Cipher); ok && cipher.Decrypts() {
		traits.Encrypted = true
	}
	return traits
}

// Opener opens the envelopes of one connection, in capture order.
type Opener interface {
	// Open appends the content of data to dst, and records its own fields in tree.
	// It appends nothing for a handshake or for lack of a key, and says so in the
	// packet's Kind, or in Unreadable and Locked. It may also set Restarts, Closes and Reason.
	// After an error, it goes on as if it had not seen the data.
	Open(dst []byte, dir Direction, data []byte, packet *Packet, tree *Tree) ([]byte, error)
	// Clone returns an opener that goes on independently from the same state.
	Clone() Opener
}

// Enclose returns the protocol whose datagrams are those of inner, each in an
// envelope. It has the traits of inner, and is a [Roamer] if inner is.
func Enclose(e Envelope, inner Protocol) Protocol {
	protocol := enclosed{Protocol: inner, envelope: e}
	if roamer, ok := inner.(Roamer); ok {
		return enclosedRoamer{protocol, roamer}
	}
	return protocol
}

type enclosed struct {
	Protocol
	envelope Envelope
}

func (p enclosed) Traits() Traits { return traitsWithin(p.envelope, p.Protocol.Traits()) }

func (p enclosed) Layers() []string {
	return append([]string{p.envelope.Name()}, Layers(p.Protocol)...)
}

// Detect tries each end as the server, since the keys may differ by direction.
func (p enclosed) Detect(flow []Datagram) (netip.AddrPort, bool) {
	if len(flow) == 0 {
		return netip.AddrPort{}, false
	}
	for _, supposed := range []netip.AddrPort{flow[0].Dst, flow[0].Src} {
		opened := p.openFlow(flow, supposed)
		if len(opened) == 0 {
			continue
		}
		if server, ok := p.Protocol.Detect(opened); ok && server == supposed {
			return server, true
		}
	}
	return netip.AddrPort{}, false
}

// openFlow returns the datagrams that have content, or none if most do not open.
func (p enclosed) openFlow(flow []Datagram, server netip.AddrPort) (opened []Datagram) {
	opener := p.envelope.NewOpener()
	failed := 0
	for _, datagram := range flow {
		if datagram.Truncated() {
			continue
		}
		dir := ServerToClient
		if datagram.Dst == server {
			dir = ClientToServer
		}
		content, err := opener.Open(nil, dir, datagram.Payload, &Packet{}, nil)
		if err != nil {
			failed++
		} else if len(content) > 0 {
			datagram.Payload, datagram.Length = content, len(content)
			opened = append(opened, datagram)
		}
	}
	if failed > len(opened) {
		return nil
	}
	return opened
}

func (p enclosed) NewDecoder() Decoder {
	return &enclosedDecoder{protocol: p, opener: p.envelope.NewOpener(), inner: p.Protocol.NewDecoder()}
}

type enclosedRoamer struct {
	enclosed
	inner Roamer
}

// ClientID works where an envelope can be opened without the ones before it.
func (p enclosedRoamer) ClientID(payload []byte) (id uint64, ok bool) {
	content, err := p.envelope.NewOpener().Open(nil, ClientToServer, payload, &Packet{}, nil)
	if err != nil || len(content) == 0 {
		return 0, false
	}
	return p.inner.ClientID(content)
}

type enclosedDecoder struct {
	protocol enclosed
	opener   Opener
	inner    Decoder
	content  []byte
	// restarts waits for a packet that decodes, to tell of the opener's new session.
	restarts bool
}

func (d *enclosedDecoder) Clone() Decoder {
	return &enclosedDecoder{protocol: d.protocol, opener: d.opener.Clone(), inner: d.inner.Clone(), restarts: d.restarts}
}

func (d *enclosedDecoder) Decode(dir Direction, payload []byte, packet *Packet, tree *Tree) error {
	content, err := d.opener.Open(d.content[:0], dir, payload, packet, tree)
	if err != nil {
		return err
	}
	if packet.Restarts {
		d.inner, d.restarts = d.protocol.Protocol.NewDecoder(), true
	}
	if len(content) > 0 {
		d.content = content
		if err := d.decodeContent(dir, packet, tree); err != nil {
			return err
		}
	}
	packet.Restarts = packet.Restarts || d.restarts
	d.restarts = false
	return nil
}

func (d *enclosedDecoder) decodeContent(dir Direction, packet *Packet, tree *Tree) error {
	name := d.protocol.envelope.Name()
	defer tree.Resume(tree.Derive(name, d.content))
	outer := *packet
	packet.Reset()
	if err := d.inner.Decode(dir, d.content, packet, tree); err != nil {
		return Relocate(err, name, 0)
	}
	packet.Rejected = Relocate(packet.Rejected, name, 0)
	packet.Closes = packet.Closes || outer.Closes
	packet.Reason = cmp.Or(packet.Reason, outer.Reason)
	packet.Unreadable = cmp.Or(packet.Unreadable, outer.Unreadable)
	return nil
}

// EnclosePayloads returns the format whose messages are those of inner, each in an envelope.
func EnclosePayloads(e Envelope, inner Payloads) Payloads {
	return enclosedPayloads{Payloads: inner, envelope: e}
}

type enclosedPayloads struct {
	Payloads
	envelope Envelope
}

func (p enclosedPayloads) Traits() Traits { return traitsWithin(p.envelope, p.Payloads.Traits()) }

func (p enclosedPayloads) Layers() []string {
	return append([]string{p.envelope.Name()}, Layers(p.Payloads)...)
}

func (p enclosedPayloads) NewMessageDecoder() MessageDecoder {
	return &enclosedMessages{name: p.envelope.Name(), opener: p.envelope.NewOpener(), inner: p.Payloads.NewMessageDecoder()}
}

type enclosedMessages struct {
	name   string
	opener Opener
	inner  MessageDecoder
	// first says that inner has had no message of the current packet.
	first bool
}

func (d *enclosedMessages) Clone() MessageDecoder {
	return &enclosedMessages{name: d.name, opener: d.opener.Clone(), inner: d.inner.Clone()}
}

func (d *enclosedMessages) DecodeMessage(message Message, packet *Packet, tree *Tree) error {
	d.first = d.first || message.First
	// Each message gets storage of its own, since the packet points to all of them.
	content, err := d.opener.Open(nil, message.Dir, message.Data, packet, tree)
	if err != nil || len(content) == 0 {
		return err
	}
	// The transport has just listed the message as it was on the wire.
	if last := len(packet.Messages) - 1; last >= 0 && bytes.Equal(packet.Messages[last].Data, message.Data) {
		packet.Messages[last].Data = content
	}
	message.Data, message.First = content, d.first
	d.first = false
	defer tree.Resume(tree.Derive(d.name, content))
	return Relocate(d.inner.DecodeMessage(message, packet, tree), d.name, 0)
}

// Relocate takes the error of an inner layer, whose bytes start at a bit of the
// named buffer, and moves it there. An error that names a buffer stays as it is.
func Relocate(err error, buffer string, start int) error {
	located, ok := errors.AsType[*Error](err)
	if !ok || located.Buffer != "" {
		return err
	}
	moved := *located
	moved.Buffer = buffer
	moved.Bit += start
	return &moved
}
