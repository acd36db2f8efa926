package decode_test

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

// sealed is AES-GCM after a nonce, which holds the direction and a counter.
type sealed struct{ cipher.AEAD }

func newSealed(t *testing.T) sealed {
	t.Helper()
	block, _ := aes.NewCipher([]byte("a key for a test"))
	aead, err := cipher.NewGCM(block)
	if err != nil {
		t.Fatal(err)
	}
	return sealed{aead}
}

func (sealed) Name() string               { return "decrypted" }
func (s sealed) NewOpener() decode.Opener { return s }
func (s sealed) Clone() decode.Opener     { return s }

func (s sealed) seal(counter int64, content []byte) []byte {
	nonce := binary.BigEndian.AppendUint64(make([]byte, 4), uint64(counter))
	return s.Seal(nonce, nonce, content, nil)
}

func (s sealed) Open(dst []byte, _ decode.Direction, data []byte, packet *decode.Packet, tree *decode.Tree) ([]byte, error) {
	if string(data) == "hello" {
		packet.Kind = "hello"
		packet.Restarts = true
		return dst, nil
	}
	r := decode.NewReader(data, tree)
	nonce := r.Bytes("nonce", s.NonceSize())
	box := r.Bytes("ciphertext", r.Left()/8)
	if !r.OK() {
		return nil, r.Err()
	}
	content, err := s.AEAD.Open(dst, nonce, box, nil)
	if err != nil {
		r.Reject("%v", err)
	}
	return content, r.Err()
}

func (s sealed) sealFlow(flow decodetest.Flow) decodetest.Flow {
	flow = slices.Clone(flow)
	for i := range flow {
		flow[i].Payload = s.seal(flow[i].Frame, flow[i].Payload)
		flow[i].Length = len(flow[i].Payload)
	}
	return flow
}

func described(t testing.TB, game string, transport decode.Transport) decode.Protocol {
	t.Helper()
	text, err := os.ReadFile("../examples/" + game + "/" + game + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	description, err := schema.Parse(game, text, transport)
	if err != nil {
		t.Fatal(err)
	}
	return description
}

type traffic struct {
	protocol decode.Protocol
	flow     decodetest.Flow
}

func samples(t testing.TB) map[string]traffic {
	first := func(path string) decodetest.Flow { return decodetest.Load(t, path)[0] }
	return map[string]traffic{
		"reference": {reference.New(), first("../captures/outage.pcapng")},
		"quake3":    {quake3.New(), first("../captures/quake3.pcap")},
		"enet":      {enet.New(), first("../examples/dungeon/dungeon.pcap")},
		"kart":      {described(t, "kart", enet.Transport()), first("../examples/kart/kart.pcap")},
		"dungeon":   {described(t, "dungeon", enet.Transport()), first("../examples/dungeon/dungeon.pcap")},
	}
}

func analyse(t *testing.T, protocol decode.Protocol, flow decodetest.Flow, types ...record.Type) (records []record.Record) {
	t.Helper()
	d := dissect.New(dissect.Options{Games: []dissect.Game{{Protocol: protocol}}, Types: types}, func(rec record.Record) error {
		records = append(records, rec)
		return nil
	})
	for i := range flow {
		if err := d.Add(&flow[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}
	return records
}

func TestEverySampleKeepsTheContract(t *testing.T) {
	for name, s := range samples(t) {
		t.Run(name, func(t *testing.T) { decodetest.Check(t, s.protocol, s.flow) })
	}
}

func FuzzReference(f *testing.F) {
	s := samples(f)["reference"]
	decodetest.Fuzz(f, s.protocol, s.flow)
}

func FuzzDungeon(f *testing.F) {
	s := samples(f)["dungeon"]
	decodetest.Fuzz(f, s.protocol, s.flow)
}

func TestAnEnvelopeChangesNoResult(t *testing.T) {
	envelope := newSealed(t)
	types := []record.Type{record.TypeInput, record.TypeEvent, record.TypeSnapshot, record.TypeMessage}
	for name, s := range samples(t) {
		t.Run(name, func(t *testing.T) {
			enclosed, flow := decode.Enclose(envelope, s.protocol), envelope.sealFlow(s.flow)
			decodetest.Check(t, enclosed, flow[:200])
			want := analyse(t, s.protocol, s.flow, types...)
			if got := analyse(t, enclosed, flow, types...); len(want) == 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("%d records within the envelope differ from the %d without", len(got), len(want))
			}
			if _, ok := enclosed.Detect(s.flow); ok {
				t.Error("traffic that is not in the envelope is claimed")
			}
		})
	}
}

func TestEnvelopesStackAndKeepARoamer(t *testing.T) {
	envelope, s := newSealed(t), samples(t)["quake3"]
	twice := decode.Enclose(envelope, decode.Enclose(envelope, s.protocol))
	flow := envelope.sealFlow(envelope.sealFlow(s.flow))
	decodetest.Check(t, twice, flow[:100])

	want, _ := s.protocol.(decode.Roamer).ClientID(s.flow[50].Payload)
	if got, ok := twice.(decode.Roamer).ClientID(flow[50].Payload); !ok || got != want {
		t.Errorf("the client's id is %d, want %d", got, want)
	}
	if _, roams := decode.Enclose(envelope, reference.New()).(decode.Roamer); roams {
		t.Error("an envelope makes a roamer")
	}
}

func TestAnEnvelopesHandshakeAndErrors(t *testing.T) {
	envelope := newSealed(t)
	pair := decodetest.NewPair(t, decode.Enclose(envelope, reference.New()))
	if p, err := pair.Decode(decode.ClientToServer, []byte("hello")); err != nil || p.Kind != "hello" || !p.Restarts {
		t.Errorf("%+v, %v", p, err)
	}
	for want, payload := range map[string][]byte{
		"ciphertext at bit 96: cipher":            make([]byte, 40),
		"magic at bit 0 of the decrypted bytes: ": envelope.seal(1, []byte("not the game")),
	} {
		if _, err := pair.Decode(decode.ClientToServer, payload); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// reversed is an envelope whose content is its bytes backwards.
type reversed struct{}

func (reversed) Name() string             { return "reversed" }
func (reversed) NewOpener() decode.Opener { return reversed{} }
func (reversed) Clone() decode.Opener     { return reversed{} }

func (reversed) Open(dst []byte, _ decode.Direction, data []byte, _ *decode.Packet, _ *decode.Tree) ([]byte, error) {
	dst = append(dst, data...)
	slices.Reverse(dst[len(dst)-len(data):])
	return dst, nil
}

// enclosing is a transport whose messages lie in envelopes.
type enclosing struct {
	decode.Transport
	envelopes int
}

func (e enclosing) Carry(payloads decode.Payloads) decode.Protocol {
	for range e.envelopes {
		payloads = decode.EnclosePayloads(reversed{}, payloads)
	}
	return e.Transport.Carry(payloads)
}

func TestEnvelopesAroundMessages(t *testing.T) {
	s := samples(t)["dungeon"]
	twice := described(t, "dungeon", enclosing{enet.Transport(), 2})
	decodetest.Check(t, twice, s.flow[:200])
	types := []record.Type{record.TypeInput, record.TypeEvent, record.TypeSnapshot, record.TypeMessage}
	if got, want := analyse(t, twice, s.flow, types...), analyse(t, s.protocol, s.flow, types...); !reflect.DeepEqual(got, want) {
		t.Error("two envelopes that undo each other change the records")
	}

	// A message record holds the opened bytes, even if the game cannot read them.
	plain := analyse(t, s.protocol, s.flow, record.TypeMessage)
	once := analyse(t, described(t, "dungeon", enclosing{enet.Transport(), 1}), s.flow, record.TypeMessage)
	wire, opened := plain[0].(*record.Message).Data, once[0].(*record.Message).Data
	if len(once) != len(plain) || wire == opened || wire[:2] != opened[len(opened)-2:] {
		t.Errorf("%s is opened to %s", wire, opened)
	}
}
