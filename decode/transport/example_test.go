package transport_test

import (
	"fmt"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/transport"
)

// tinyParser reads a library whose datagrams are a letter and a 16-bit number. An M
// is a reliable message, whose bytes follow, and an A is its ack.
type tinyParser struct{}

func (p tinyParser) Clone() transport.Parser     { return p }
func (tinyParser) Commit(decode.Direction, bool) {}

func (tinyParser) Parse(_ decode.Direction, payload []byte, d *transport.Datagram, tree *decode.Tree) error {
	r := decode.NewReader(payload, tree)
	var part *transport.Part
	switch letter := r.Big("letter", 8); letter {
	case 'M':
		part = d.Add(transport.Reliable, "message")
	case 'A':
		part = d.Add(transport.Ack, "ack")
	default:
		r.Reject("is %q, and not M or A", rune(letter))
		d.Unusual = true
		return r.Err()
	}
	part.Bits = 16
	part.Number = r.Big("number", part.Bits)
	if part.Kind == transport.Reliable {
		part.Data = r.Bytes("payload", r.Left()/8)
		part.Place = transport.PlaceOf(&r, part.Data)
	}
	return r.Err()
}

func Example() {
	tiny := transport.New(transport.Format{
		Name: "tiny", Title: "Tiny",
		NewParser: func() transport.Parser { return tinyParser{} },
	})
	decoder := tiny.Carry(nil).NewDecoder()

	show := func(dir decode.Direction, payload string) {
		var packet decode.Packet
		if err := decoder.Decode(dir, []byte(payload), &packet, nil); err != nil {
			fmt.Println(err)
		}
		for _, message := range packet.Messages {
			if message.Resend {
				fmt.Println("message", message.ID, "is resent")
			} else {
				fmt.Printf("message %d is %q\n", message.ID, message.Data)
			}
		}
		for _, id := range packet.MessageAcks {
			fmt.Println("message", id, "is acked")
		}
	}
	show(decode.ClientToServer, "M\x00\x07hello")
	show(decode.ClientToServer, "M\x00\x07hello")
	show(decode.ServerToClient, "A\x00\x07")
	show(decode.ServerToClient, "?")
	// Output:
	// message 1 is "hello"
	// message 1 is resent
	// message 1 is acked
	// letter at bit 0: is '?', and not M or A
}
