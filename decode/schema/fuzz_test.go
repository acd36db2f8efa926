package schema_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema"
)

// exercise decodes data both ways, with and without a tree. The two must agree,
// and a failure must leave the decoder like a clone that never saw it.
func exercise(t *testing.T, protocol decode.Protocol, first, second []byte) {
	// Only plain fields cover their datagram in order.
	wrapped := protocol.Traits().Encrypted || decode.Layers(protocol)[0] != protocol.Traits().Name
	carried := protocol.Traits().ImplicitSeq || wrapped
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		decoder := protocol.NewDecoder()
		untouched := decoder.Clone()
		if decoder.Decode(dir, first, &decode.Packet{}, nil) == nil {
			untouched = decoder.Clone()
		}
		tree := decode.NewTree(second)
		if decoder.Clone().Decode(dir, second, &decode.Packet{}, tree) == nil && !carried && len(tree.Buffers) == 1 {
			checkTiling(t, tree)
		}
		if got, want := says(decoder, dir, second, nil), says(untouched, dir, second, decode.NewTree(second)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range []string{kartYAML, dungeonYAML, skirmishYAML} {
		f.Add(readFile(f, path), []byte("TRAK\x01\x00\x01\x00\x00\x00\x00\x00\x04\x00\x00\x00\x00\x00"))
	}
	for _, text := range referenceExamples(f) {
		f.Add(text, []byte{1, 0, 2, 1, 3, 0x81, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0})
	}
	for _, test := range layouts {
		f.Add(described(test.fields), unhex(f, test.data))
	}
	for _, test := range meanings {
		f.Add(described(test[0]), unhex(f, test[1][1:]))
	}
	for _, text := range []string{godotRunner, mirrorRunner, readFile(f, orchardYAML)} {
		f.Add(text, unreliable(1, godotInput(1, 2, 3)))
	}
	for _, test := range faults {
		f.Add(strings.ReplaceAll(test[0], "»", ""), []byte{1, 2, 3})
	}
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		d, err := layers.Parse("game.yaml", []byte(text))
		if err == nil {
			d.Analyses()
			exercise(t, d, data[:len(data)/2], data)
		} else if fault, ok := errors.AsType[*schema.Error](err); !ok || fault.Line < 1 || fault.Column < 1 {
			t.Fatalf("%v has no place", err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	protocols := []decode.Protocol{parse(f, readFile(f, kartYAML)), parse(f, readFile(f, dungeonYAML)), parse(f, readFile(f, skirmishYAML))}
	for i, datagrams := range [][]decode.Datagram{readCapture(f, kartPcap), readCapture(f, dungeonPcap), playSkirmish().datagrams} {
		for at := 1; at < len(datagrams); at += 1 + at/3 {
			f.Add(uint8(i), datagrams[at-1].Payload, datagrams[at].Payload)
		}
	}
	for _, engine := range engines {
		for _, message := range [][]byte{engine.input(1, 2, 3), engine.state(true, 1, 2, 3)} {
			f.Add(uint8(len(protocols)), unreliable(1, engine.input(0, 1, 1)), unreliable(2, message))
		}
		protocols = append(protocols, parse(f, engine.description))
	}
	for _, test := range meanings {
		f.Add(uint8(len(protocols)), unhex(f, test[1][1:]), unhex(f, test[len(test)-2][1:]))
		protocols = append(protocols, parse(f, described(test[0])))
	}
	f.Fuzz(func(t *testing.T, which uint8, first, second []byte) {
		exercise(t, protocols[int(which)%len(protocols)], first, second)
	})
}
