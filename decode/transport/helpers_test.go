package transport_test

import (
	"io"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/kcp"
	"github.com/tickscope/tickscope/decode/kcp2k"
	"github.com/tickscope/tickscope/decode/litenetlib"
	"github.com/tickscope/tickscope/decode/raknet"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
)

const c2s, s2c = decode.ClientToServer, decode.ServerToClient

// protocols are all those on the kit.
var protocols = map[string]decode.Protocol{
	"enet": enet.New(), "kcp": kcp.New(), "kcp2k": kcp2k.New(), "litenetlib": litenetlib.New(), "raknet": raknet.New(),
}

// recording is a capture in memory.
type recording []decode.Datagram

func (r *recording) Next(datagram *decode.Datagram) error {
	if len(*r) == 0 {
		return io.EOF
	}
	*datagram, *r = (*r)[0], (*r)[1:]
	return nil
}

// load returns what can be read of a capture, which may be nothing.
func load(path string) (r recording) {
	reader, err := capture.Open(path)
	if err != nil {
		return nil
	}
	defer reader.Close()
	for datagram := (decode.Datagram{}); reader.Next(&datagram) == nil; {
		r = append(r, datagram)
		r[len(r)-1].Payload = slices.Clone(datagram.Payload)
	}
	return r
}

// cut returns the recording as a snap length would leave it, with so many bytes of each payload.
func (r *recording) cut(size int) recording {
	cut := slices.Clone(*r)
	for i := range cut {
		cut[i].Payload = cut[i].Payload[:min(size, len(cut[i].Payload))]
	}
	return cut
}

type analysis struct {
	findings    []*record.Finding
	events      []*record.Event
	messages    []*record.Message
	packets     []*record.Packet
	connections []*record.Connection
}

func analyse(t *testing.T, r recording, protocols ...decode.Protocol) (a analysis) {
	t.Helper()
	options := dissect.Options{Types: []record.Type{
		record.TypeFinding, record.TypeEvent, record.TypeMessage, record.TypePacket, record.TypeConnection,
	}}
	for _, protocol := range protocols {
		options.Games = append(options.Games, dissect.Game{Protocol: protocol})
	}
	err := dissect.Run(t.Context(), &r, options, func(r record.Record) error {
		switch r := r.(type) {
		case *record.Finding:
			a.findings = append(a.findings, r)
		case *record.Event:
			a.events = append(a.events, r)
		case *record.Message:
			a.messages = append(a.messages, r)
		case *record.Packet:
			a.packets = append(a.packets, r)
		case *record.Connection:
			a.connections = append(a.connections, r)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// detect analyses a recording with all the protocols, in the program's order.
func detect(t *testing.T, r recording) analysis {
	t.Helper()
	return analyse(t, r, enet.New(), raknet.New(), kcp2k.New(), kcp.New(), litenetlib.New())
}

func (a *analysis) client(conn int) string {
	i := slices.IndexFunc(a.connections, func(c *record.Connection) bool { return c.Conn == conn })
	return a.connections[i].Client.String()
}
