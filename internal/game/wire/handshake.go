package wire

import "encoding/binary"

// MaxName is the most bytes in the name of a player or a map.
const MaxName = 32

const cookieSize = 8

// A connect is padded to the size of the challenge that answers it, so a forged
// source address gains nothing.
func parseConnect(r *reader) { r.Bytes("padding", cookieSize) }

// AppendConnect appends the body of a client's first message.
func AppendConnect(out []byte) []byte { return append(out, make([]byte, cookieSize)...) }

// Challenge asks a client to prove that it receives at its address.
type Challenge struct {
	Cookie uint64
}

func (c *Challenge) parse(r *reader) { c.Cookie = r.hex("cookie", cookieSize) }

// Append appends the message's body.
func (c *Challenge) Append(out []byte) []byte { return binary.BigEndian.AppendUint64(out, c.Cookie) }

// Response returns a challenge's cookie and asks to play.
type Response struct {
	Cookie uint64
	Name   []byte
}

func (m *Response) parse(r *reader) {
	m.Cookie = r.hex("cookie", cookieSize)
	m.Name = r.text("name", MaxName)
}

// Append appends the message's body.
func (m *Response) Append(out []byte) []byte {
	return appendText(binary.BigEndian.AppendUint64(out, m.Cookie), m.Name, MaxName)
}
