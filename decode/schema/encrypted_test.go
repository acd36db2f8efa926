package schema_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/crypto/nacl/secretbox"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect/record"
)

var keyA, keyB = bytes.Repeat([]byte{0xA1}, 32), bytes.Repeat([]byte{0xB2}, 32)

// withKeys parses a description whose schemas lie in a folder. $A, $B and the shorter $a in the key file stand for keys.
func withKeys(t testing.TB, folder, text, keyFile string) *schema.Description {
	t.Helper()
	l := layers
	l.Keys = new(keys.Ring)
	l.ReadFile = func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(folder, name)) }
	keyFile = strings.NewReplacer("$A", hex.EncodeToString(keyA), "$B", hex.EncodeToString(keyB), "$a", hex.EncodeToString(keyA[:16])).Replace(keyFile)
	if err := l.Keys.Add("keys", []byte(keyFile)); err != nil {
		t.Fatal(err)
	}
	d, err := l.Parse("game.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return d
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// outcome words a packet: its kind and messages, why it is locked, or its error.
func outcome(pair *decodetest.Pair, dir decode.Direction, data []byte) string {
	packet, err := pair.Decode(dir, data)
	if err != nil {
		return err.Error()
	}
	if packet.Locked {
		return packet.Unreadable
	}
	text := packet.Kind
	for _, message := range packet.Messages {
		text += " " + string(message.Data)
	}
	return text
}

func TestCiphers(t *testing.T) {
	plain, zeros := []byte("hello"), make([]byte, 24)
	chacha := func(key, nonce, associated []byte) []byte {
		return must(chacha20poly1305.New(key)).Seal(nil, nonce, plain, associated)
	}
	gcm := must(cipher.NewGCM(must(aes.NewCipher(keyA[:16]))))
	short := must(cipher.NewGCMWithTagSize(must(aes.NewCipher(keyA)), 12))
	wide := must(cipher.NewGCMWithNonceSize(must(aes.NewCipher(keyA)), 16))
	box := secretbox.Seal(nil, plain, (*[24]byte)(zeros), (*[32]byte)(keyA))
	bare := chacha(keyA, zeros[:12], nil)
	const simple = "cipher: chacha20-poly1305, nonce: {zeros: 12}"

	for _, test := range []struct {
		header, decrypt, keys string
		data                  [][]byte
		want                  string
	}{
		{"", "cipher: secretbox, nonce: {zeros: 24}", "$A", [][]byte{box}, ""},
		{"", "cipher: secretbox, nonce: {zeros: 24}, tag: last", "$A", [][]byte{box[16:], box[:16]}, ""},
		{"", simple + ", tag: first", "$B\n$A", [][]byte{bare[5:], bare[:5]}, ""},
		{"mac: {type: bytes, length: 16}", simple + ", tag: mac", "$A", [][]byte{bare[5:], bare[:5]}, ""},
		{"n: {type: bytes, length: u8}", "cipher: xchacha20-poly1305, nonce: n, associated: preceding", "$A",
			[][]byte{{24}, zeros, must(chacha20poly1305.NewX(keyA)).Seal(nil, zeros, plain, append([]byte{24}, zeros...))}, ""},
		{"h: [id: u8, n: u16be]", `cipher: aes-gcm, key_id: h.id, nonce: [{text: ab}, h.n, {type: u64le, value: h.n + sender}], associated: [{hex: "ff"}, h]`,
			"6 $B\n7 $a", [][]byte{{7, 1, 2}, gcm.Seal(nil, []byte{'a', 'b', 1, 2, 3, 1, 0, 0, 0, 0, 0, 0}, plain, []byte{255, 7, 1, 2})}, ""},
		{"", "cipher: aes-gcm, nonce: {zeros: 12}, tag_size: 12", "$A", [][]byte{short.Seal(nil, zeros[:12], plain, nil)}, ""},
		{"", "cipher: aes-gcm, nonce: {zeros: 16}", "$A", [][]byte{wide.Seal(nil, zeros[:16], plain, nil)}, ""},
		{"", "cipher: chacha20-poly1305, trailer: 2, nonce: [{zeros: 10}, trailer]", "$A",
			[][]byte{chacha(keyA, append(zeros[:10:10], 8, 9), nil), {8, 9}}, ""},
		{"", "cipher: chacha20-poly1305, nonce: {client: {zeros: 1}, server: {zeros: 12}}", "$A", [][]byte{bare}, ""},
		{"id: u8", simple + ", key_id: id", "7 $B $A", [][]byte{{7}, bare}, ""},
		{"id: u8", simple + `, key_id: {client: "up", server: "down-{id + 1}"}`, "down-8 $A", [][]byte{{7}, bare}, ""},
		{"id: {type: bytes, length: 2}", simple + ", key_id: id", "0AFF $A", [][]byte{{10, 255}, bare}, ""},
		{"id: {type: string, length: 3}", simple + ", key_id: id", "ada $A", [][]byte{[]byte("ada"), bare}, ""},

		{"id: u8", simple + ", key_id: id", "6 $A", [][]byte{{7}, bare}, `the key with the id "7" is missing`},
		{"id: u8", simple + ", key_id: id", "7 c2s $A", [][]byte{{7}, bare}, `the s2c key with the id "7" is missing`},
		{"id: u8", simple + ", key_id: id", "7 $A $B", [][]byte{{7}, bare}, `key with the id "7" does not open`},
		{"", simple, "$a", [][]byte{bare}, "key without an id does not open"},
		{"id: {type: u8, if: sender == client}", simple + ", key_id: id", "7 $A", [][]byte{bare}, "the id of their key"},
		{"", "cipher: secretbox, nonce: {zeros: 12}", "$A", [][]byte{box}, "b nonce at bit 0: has 12 bytes, and secretbox takes 24"},
		{"", simple, "$A", [][]byte{plain}, "b at bit 0: has 5 bytes, too few"},
	} {
		fields := strings.TrimPrefix(test.header+", b: {decrypt: {"+test.decrypt+"}, fields: [word: {type: string, const: hello}]}", ", ")
		pair := decodetest.NewPair(t, withKeys(t, "", described(fields), test.keys))
		got := outcome(pair, decode.ServerToClient, slices.Concat(test.data...))
		if (test.want == "" && got != "packet hello") || !strings.Contains(got, test.want) {
			t.Errorf("%s gives %q, want %q", fields, got, test.want)
		}
	}
}

func TestKeyIDHoldsForMessagesWithoutOne(t *testing.T) {
	const fields = "hello: bool, _: u7, id: {type: u8, if: hello}, b: {if: not hello, decrypt: {cipher: chacha20-poly1305, nonce: {zeros: 12}, key_id: id}}"
	pair := decodetest.NewPair(t, withKeys(t, "", described(fields), "7 $A"))
	outcome(pair, decode.ClientToServer, []byte{1, 7})
	sealed := must(chacha20poly1305.New(keyA)).Seal([]byte{0}, make([]byte, 12), []byte("hi"), nil)
	if got := outcome(pair, decode.ServerToClient, sealed); got != "packet hi" {
		t.Errorf("got %q", got)
	}
}

func TestFragments(t *testing.T) {
	const counted = "s: {type: u8, role: sequence}, m: {fragments: {index: u8, count: u8}}"
	var between []string
	for i := range 255 {
		between = append(between, string([]byte{byte(2 + i), 0, 1}))
	}
	for name, test := range map[string]struct {
		fields string
		sent   []string
		want   string
	}{
		"whole":              {counted, []string{"\x01\x00\x00a"}, "packet a"},
		"any order":          {counted, []string{"\x01\x02\x03c", "\x02\x00\x02x", "\x01\x00\x03a", "\x01\x00\x03a", "\x01\x01\x03b"}, "packet abc"},
		"one is lost":        {counted, []string{"\x01\x00\x03a", "\x01\x02\x03c"}, "fragment"},
		"counts differ":      {counted, []string{"\x01\x00\x03a", "\x01\x01\x02b"}, "fragment"},
		"the sequence wraps": {counted, slices.Concat([]string{"\x01\x00\x02a"}, between, []string{"\x01\x01\x02b"}), "fragment"},
		"beyond the count":   {counted, []string{"\x01\x02\x02a"}, "m at bit 24: cannot be fragment 2 of 2; the first is 0, and there may be 256"},
		"last flag":          {"m: {fragments: {id: u8, index: u8, last: u8}}", []string{"\x09\x01\x01b", "\x09\x00\x00a"}, "packet ab"},
	} {
		pair := decodetest.NewPair(t, parse(t, described(test.fields)))
		var got string
		for _, data := range test.sent {
			got = outcome(pair, decode.ClientToServer, []byte(data))
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestFragmentsOfOneCiphertext(t *testing.T) {
	const fields = "m: {fragments: {id: u8, index: u8, count: u8}, fields: [n: {type: bytes, length: 12}, b: {decrypt: {cipher: chacha20-poly1305, nonce: n}}]}"
	pair := decodetest.NewPair(t, withKeys(t, "", described(fields), "$A"))
	sealed := must(chacha20poly1305.New(keyA)).Seal(make([]byte, 12), make([]byte, 12), []byte("hello"), nil)
	outcome(pair, decode.ClientToServer, append([]byte{1, 0, 2}, sealed[:14]...))
	if got := outcome(pair, decode.ClientToServer, append([]byte{1, 1, 2}, sealed[14:]...)); got != "packet hello" {
		t.Errorf("got %q", got)
	}
}

func TestFragmentsThatNeverCompleteAreBounded(t *testing.T) {
	decoder := parse(t, described("m: {fragments: {id: u16, index: u8, count: 256}}")).NewDecoder()
	data := make([]byte, 60000)
	held := decodetest.Held(decoder, func() {
		for i := range 500 {
			data[0], data[2] = byte(i/200), byte(i%200)
			if err := decoder.Decode(decode.ClientToServer, data, &decode.Packet{}, nil); err != nil {
				t.Fatal(err)
			}
		}
	})
	if held > 2<<20 {
		t.Errorf("it holds %d bytes", held)
	}
}

func TestRolesInPayloads(t *testing.T) {
	const folder = "../payload/testdata"
	for _, test := range []struct{ fields, data, want string }{
		// A protobuf default is a value, and a oneof tells its member.
		{"payload: sink.proto\n|\nc: {type: u8, role: sequence}, e: {role: event, fields: [mood: u8, name: {at: mood, type: string}, body: string]}",
			"d80100", `{"mood":0,"name":"CALM","body":"ping"}`},
		{"payload: sink.proto\n|\ne: {at: scores, repeat: to_end, role: event, fields: [key: string, value: i8]}", "c201050a01611007", `{"key":"a","value":7}`},
		{"payload: sink.proto\n|\ne: {where: {mood: 1, body: NONE}, role: event, fields: [blob: {type: u8, repeat: 2}]}", "7a020506 800101", `{"blob[0]":5,"blob[1]":6}`},
		{"payload: sink.proto\n|\ne: {bytes_at: blob, payload: msgpack, role: event, fields: [n: {at: 1}]}", "7a03920506", `{"n":6}`},
		{"payload: sink.proto\n|\ne: {bytes_at: blob, role: event, fields: [n: u16]}", "7a0105", "e.n at bit 16: needs 16 bits, and 8 are left"},
		{"h: u8, e: {payload: msgpack, repeat: to_end, role: event, fields: [n: {at: a}]}", "00 81a16101 81a16102", `{"n":1}{"n":2}`},
		{"h: u8, e: {payload: msgpack, fields: [n: u8]}", "00 81a16101", `e.n at bit 0: the value has no member "n"`},
		{"h: u8, e: {payload: msgpack}", "00 81a161", `"a" at bit 32: is cut short`},
		{"payload: msgpack\n|\ne: {bytes_at: 0, role: event, fields: [n: u16]}", "91 9201ff", `{"n":65281}`},
		{"payload: msgpack\n|\ne: {bytes_at: 0, role: event, fields: [n: u16]}", "91 a101", "e.n at bit 0 of the 0 bytes: needs 16 bits"},
	} {
		pair := decodetest.NewPair(t, withKeys(t, folder, described(test.fields), ""))
		packet, err := pair.Decode(decode.ClientToServer, unhex(t, test.data))
		got := fmt.Sprint(err)
		if err == nil {
			got = ""
			for _, event := range packet.Events {
				got += string(must(event.Fields.MarshalJSON()))
			}
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%s gives %s, want %s", test.fields, got, test.want)
		}
	}
}

func TestPayloadInATransport(t *testing.T) {
	const fields = "transport: enet\n|\nb: {decrypt: {cipher: chacha20-poly1305, nonce: {zeros: 12}}, payload: msgpack, role: input, fields: [tick: {role: input_tick}, keys: u8]}"
	d := withKeys(t, "", described(fields), "$A")
	plain := []byte("\x82\xa4tick\x09\xa4keys\x03")
	packet, err := decodetest.NewPair(t, d).Decode(decode.ClientToServer, unreliable(1, must(chacha20poly1305.New(keyA)).Seal(nil, make([]byte, 12), plain, nil)))
	if err != nil || len(packet.Messages) != 1 || len(packet.Inputs.IDs) != 1 {
		t.Fatalf("%+v, %v", packet, err)
	}
	got := fmt.Sprint(d.Layers(), d.Traits().Encrypted, packet.Inputs.IDs[0].Tick, " ", string(must(packet.Messages[0].Content.Value().MarshalJSON())))
	if want := `[enet chacha20-poly1305 msgpack] true 9 {"tick":9,"keys":3}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAKeyInADescriptionIsRefusedAndNotRepeated(t *testing.T) {
	key := hex.EncodeToString(keyA)
	for _, keyword := range []string{"key", "key_id"} {
		_, err := layers.Parse("game.yaml", []byte(described("b: {decrypt: {cipher: secretbox, nonce: {zeros: 24}, "+keyword+": "+key+"}}")))
		if err == nil || !strings.Contains(err.Error(), "a key never goes in a description") || strings.Contains(err.Error(), key[:8]) {
			t.Errorf("%s: %v", keyword, err)
		}
	}
}

// stack returns one of the encrypted examples with its keys, or with those given.
func stack(t testing.TB, name string, keyFile ...string) *schema.Description {
	folder := "../../examples/" + name + "/"
	keyFile = append(keyFile, readFile(t, folder+name+".keys"))
	return withKeys(t, folder, readFile(t, folder+name+".yaml"), keyFile[0])
}

func stackSample(name string) string { return "../../examples/" + name + "/" + name + ".pcap" }

var stacks = []string{"mmo", "mmo-secretbox"}

func TestWithoutItsKeyAFlowIsNamedAndNotMalformed(t *testing.T) {
	for _, name := range stacks {
		datagrams := readCapture(t, stackSample(name))
		open := only[*record.Connection](analyse(t, stack(t, name), datagrams))[0]
		for keyFile, want := range map[string]string{"": `"1001" is missing`, "1001 $A": `"1001" does not open`} {
			records := analyse(t, stack(t, name, keyFile), datagrams)
			c := only[*record.Connection](records)[0]
			if c.Protocol != name || c.Server != open.Server || !strings.Contains(fmt.Sprint(c.Notes), want) {
				t.Errorf("%s with %q: %s at %s, %q", name, keyFile, c.Protocol, c.Server, c.Notes)
			}
			if name == "mmo" && (*c.C2S.Fates != *open.C2S.Fates || *c.S2C.Fates != *open.S2C.Fates) {
				t.Errorf("the clear envelope gives %v and %v", c.C2S.Fates, c.S2C.Fates)
			}
			for _, f := range only[*record.Finding](records) {
				if f.Kind != record.KindPacketLoss {
					t.Errorf("%s with %q: %s", name, keyFile, f.Message)
				}
			}
		}
	}
}

func TestOtherTrafficIsNotTakenForALockedFlow(t *testing.T) {
	for _, name := range stacks {
		for _, path := range []string{dungeonPcap, "../../examples/godot/orchard.pcap"} {
			for _, c := range only[*record.Connection](analyse(t, stack(t, name, ""), readCapture(t, path))) {
				if c.Protocol != record.UnknownProtocol {
					t.Errorf("%s is taken for %s", path, c.Protocol)
				}
			}
		}
	}
}

func TestStacksKeepTheContract(t *testing.T) {
	for _, name := range stacks {
		decodetest.Check(t, stack(t, name), decodetest.Load(t, stackSample(name))[0][:200])
	}
}

func FuzzEnvelope(f *testing.F) {
	decodetest.Fuzz(f, stack(f, "mmo"), decodetest.Load(f, stackSample("mmo"))[0][:200])
}

// FuzzWrapped reaches what a cipher would keep a fuzzer from: fragments, and formats inside each other.
func FuzzWrapped(f *testing.F) {
	d := withKeys(f, "../payload/testdata", described(`m: {fragments: {id: u8, index: u8, count: u8}, payload: sink.proto, fields: [
		e: {at: scores, repeat: to_end, role: event, fields: [key: string]},
		inner: {where: {m: true}, bytes_at: blob, payload: msgpack, fields: [tick: {at: 0, role: input_tick}, k: {at: 2, history: {depth: 8, order: newest_first, key: {at: 1}}}]}]}`), "")
	f.Add(unhex(f, "010002 6801 7a06 9309"), unhex(f, "010102 03920102 c201050a01611007"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		pair := decodetest.NewPair(t, d)
		for _, data := range [][]byte{first, second, first} {
			outcome(pair, decode.ClientToServer, data)
		}
	})
}
