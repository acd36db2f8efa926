// Package payload shows a game's messages as named trees: MessagePack as it is, and
// protobuf and FlatBuffers by the game's schema. Give a format to a transport's
// Carry, or to [OverUDP]. To give its values roles, write a description instead.
package payload

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/formats"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/internal/values/msgpack"
)

// MaxSchemaSize is the most bytes that a schema may have, with all that it includes.
const MaxSchemaSize = formats.MaxBytes

// MessagePack returns the format whose messages are MessagePack values. It is a [decode.Recognizer].
func MessagePack() decode.Payloads { return payloads{msgpack.Format{}} }

// Load returns the format of a .proto, .binpb, .fbs or .bfbs file, which is a [decode.Recognizer].
//
// readFile is asked for that file and for those that it includes, by paths with
// forward slashes. root is the type of the messages, or "CLIENT,SERVER" if each end
// sends its own. It may be empty if the schema leaves no doubt.
func Load(readFile func(name string) ([]byte, error), name, root string) (decode.Payloads, error) {
	client, server, differ := strings.Cut(strings.ReplaceAll(root, " ", ""), ",")
	if !differ {
		server = client
	}
	format, err := formats.Load(readFile, name, values.Roots{client, server})
	if err != nil {
		return nil, err
	}
	return payloads{format}, nil
}

type payloads struct{ format values.Format }

func (p payloads) Layers() []string { return []string{p.format.Name()} }

func (p payloads) hasSchema() bool { return p.format.Name() != msgpack.Name }

// Traits have no name, so that a protocol keeps that of its transport.
func (p payloads) Traits() decode.Traits {
	return decode.Traits{
		OwnKinds: p.hasSchema(), OwnEventNames: p.hasSchema(),
		NoReplay: "nothing says which values are the inputs and the state; give them roles with --protocol FILE.yaml",
	}
}

func (p payloads) NewMessageDecoder() decode.MessageDecoder { return &decoder{format: p.format} }

type decoder struct {
	format   values.Format
	builder  values.Builder
	contents []values.Content
}

func (d *decoder) Clone() decode.MessageDecoder { return &decoder{format: d.format} }

func (d *decoder) DecodeMessage(message decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	if message.First {
		d.contents = d.contents[:0]
	}
	size, err := d.builder.Read(d.format, message.Dir, message.Data, tree)
	if err != nil {
		return err
	}
	if left := len(message.Data) - size; left > 0 {
		return &decode.Error{Field: "message", Bit: 8 * size, Reason: fmt.Sprintf("%d of its bytes follow the value", left)}
	}
	packet.Kind = cmp.Or(d.builder.Name, "message")
	if len(packet.Messages) == 0 {
		return nil
	}
	carried := &packet.Messages[len(packet.Messages)-1]
	d.contents = append(d.contents, values.Content{Format: d.format, Dir: message.Dir, Data: message.Data})
	carried.Content = &d.contents[len(d.contents)-1]
	if carried.Reliable {
		packet.Events = append(packet.Events, decode.Event{ID: decode.Unnumbered, Name: packet.Kind})
	}
	return nil
}

// Recognize asks more of MessagePack, which is tried on every flow, than of a schema that the user named.
func (p payloads) Recognize(messages []decode.Message) decode.Recognition {
	leastMessages, leastBytes := 4, 48
	if p.hasSchema() {
		leastMessages, leastBytes = 2, 8
	}
	var b values.Builder
	good, bad, bytes := 0, 0, 0
	distinct := map[string]bool{}
	for _, message := range messages {
		if len(message.Data) == 0 {
			continue
		}
		size, err := b.Read(p.format, message.Dir, message.Data, nil)
		if err != nil || b.Evidence(size) == 0 {
			bad++
			continue
		}
		good++
		// Copies of one message are no more evidence than the first.
		if !distinct[string(message.Data)] {
			distinct[string(message.Data)] = true
			bytes += size
		}
	}
	switch {
	case good >= 3*bad && len(distinct) >= leastMessages && bytes >= leastBytes:
		return decode.Recognized
	case bad > good+1:
		return decode.NotRecognized
	}
	return decode.Undecided
}
