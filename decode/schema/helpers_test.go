package schema_test

import (
	"encoding/hex"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/godot"
	"github.com/tickscope/tickscope/decode/kcp"
	"github.com/tickscope/tickscope/decode/kcp2k"
	"github.com/tickscope/tickscope/decode/litenetlib"
	"github.com/tickscope/tickscope/decode/mirror"
	"github.com/tickscope/tickscope/decode/raknet"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
)

const (
	kartYAML    = "../../examples/kart/kart.yaml"
	kartPcap    = "../../examples/kart/kart.pcap"
	dungeonYAML = "../../examples/dungeon/dungeon.yaml"
	dungeonPcap = "../../examples/dungeon/dungeon.pcap"
)

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

var layers = schema.Layers{
	Transports: []decode.Transport{enet.Transport(), kcp.Transport(), kcp2k.Transport(), litenetlib.Transport(), raknet.Transport()},
	Payloads:   []decode.Payloads{godot.Version4(nil), godot.Version3(), mirror.New(nil)},
}

func parse(t testing.TB, text string) *schema.Description {
	t.Helper()
	d, err := layers.Parse("game.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return d
}

// described makes a description of a flow list of fields, after optional top-level keys and a "|" line.
func described(short string) string {
	top, fields, found := strings.Cut(short, "\n|\n")
	if !found {
		top, fields = "", short
	}
	return "version: 1\n" + top + "\nlayout: [" + strings.ReplaceAll(fields, "\n", " ") + "]\n"
}

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readCapture(t testing.TB, path string) (datagrams []decode.Datagram) {
	t.Helper()
	reader, err := capture.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for {
		var d decode.Datagram
		if err := reader.Next(&d); errors.Is(err, io.EOF) {
			return datagrams
		} else if err != nil {
			t.Fatal(err)
		}
		d.Payload = append([]byte(nil), d.Payload...)
		datagrams = append(datagrams, d)
	}
}

// flowOf returns the datagrams to and from one port.
func flowOf(datagrams []decode.Datagram, port uint16) (flow []decode.Datagram) {
	for _, d := range datagrams {
		if d.Src.Port() == port || d.Dst.Port() == port {
			flow = append(flow, d)
		}
	}
	return flow
}

// direction relies on every test's server having the lower port.
func direction(d *decode.Datagram) decode.Direction {
	if d.Src.Port() < d.Dst.Port() {
		return decode.ServerToClient
	}
	return decode.ClientToServer
}

type replayed []decode.Datagram

func (r *replayed) Next(datagram *decode.Datagram) error {
	if len(*r) == 0 {
		return io.EOF
	}
	*datagram, *r = (*r)[0], (*r)[1:]
	return nil
}

func analyse(t testing.TB, protocol decode.Protocol, datagrams replayed, types ...record.Type) (records []record.Record) {
	t.Helper()
	options := dissect.Options{Games: []dissect.Game{{Protocol: protocol}}, Types: types}
	err := dissect.Run(t.Context(), &datagrams, options, func(r record.Record) error {
		records = append(records, r)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func only[R record.Record](records []record.Record) (found []R) {
	for _, r := range records {
		if r, ok := r.(R); ok {
			found = append(found, r)
		}
	}
	return found
}

// checkTiling fails unless the leaves cover the payload once, in order, and all have names.
func checkTiling(t testing.TB, tree *decode.Tree) {
	t.Helper()
	end := 0
	for _, node := range tree.Nodes {
		if node.Name == "" || node.Start != end || node.End < node.Start {
			t.Fatalf("node %+v does not start at bit %d", node, end)
		}
		if !node.Group {
			end = node.End
		}
	}
	if size := 8 * len(tree.Buffers[0].Data); end != size {
		t.Fatalf("the leaves end at bit %d of %d", end, size)
	}
}
