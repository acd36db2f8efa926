package mirror

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

const fire = "System.Void Arena.Player::CmdFire(System.Single)"

func u16(n uint16) []byte { return binary.LittleEndian.AppendUint16(nil, n) }

func messageOf(h hashing, name string, fields ...[]byte) []byte {
	return append(u16(h.of(name)), slices.Concat(fields...)...)
}

// bareBatch and batchOf make a batch with the time 2.5.
func bareBatch(messages ...[]byte) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, math.Float64bits(2.5)), slices.Concat(messages...)...)
}

func batchOf(messages ...[]byte) []byte {
	batch := bareBatch()
	for _, m := range messages {
		batch = append(append(batch, byte(len(m))), m...)
	}
	return batch
}

func signaturesOf(tb testing.TB, text string) *Signatures {
	tb.Helper()
	signatures, err := ReadSignatures("list.txt", strings.NewReader(text))
	if err != nil {
		tb.Fatal(err)
	}
	return signatures
}

func decodeBatch(d decode.MessageDecoder, batch []byte) (packet *decode.Packet, content string, err error) {
	packet = &decode.Packet{Messages: []decode.Carried{{Reliable: true, Data: batch}}}
	if err := d.DecodeMessage(decode.Message{Data: batch, First: true}, packet, decode.NewTree(batch)); err != nil {
		return nil, "", err
	}
	value := packet.Messages[0].Content.Value()
	return packet, string(value.AppendJSON(nil)), nil
}

func TestIDs(t *testing.T) {
	for id, name := range map[uint16]string{
		43378: "NotReady", 4267: "ChangeOwner", 32753: "ObjectHide", 18275: "EntityStateUnreliableBaseline", 13817: "EntityStateUnreliableDelta",
	} {
		if k := kindsByID[hashFNV][id]; k == nil || k.label != name {
			t.Errorf("id %d is %+v, want %s", id, k, name)
		}
	}
	// ((23 × 31 + 'a') × 31 + 'b') × 31 + 'c', in 16 bits.
	if got := hashTimes31.of("abc"); got != 781547%65536 {
		t.Errorf("the old hash of abc is %d", got)
	}
}

func TestVarint(t *testing.T) {
	for want, data := range map[uint64][]byte{
		240: {240}, 241: {241, 1}, 2287: {248, 255}, 2288: {249, 0, 0}, 67823: {249, 255, 255},
		0x030201: {250, 1, 2, 3}, math.MaxUint64: bytes.Repeat([]byte{255}, 9),
	} {
		c := cursor{data: data}
		if got := c.varint(); got != want || c.failed || c.at != len(data) {
			t.Errorf("%x gives %d after %d bytes, want %d", data, got, c.at, want)
		}
	}
}

func TestVersions(t *testing.T) {
	place := make([]byte, 40)
	binary.LittleEndian.PutUint32(place, math.Float32bits(1.5))
	fixedSpawn := slices.Concat([]byte{5, 0, 0, 0, 0, 1, 7, 0, 0, 0, 0, 0, 0, 0, 9, 0, 0, 0}, place, []byte{2, 0, 0, 0, 0xaa})
	fixedCall := func(h hashing) []byte {
		return slices.Concat([]byte{5, 0, 0, 0, 3}, u16(h.of(fire)), []byte{3, 0, 0, 0, 1, 2})
	}
	call := slices.Concat([]byte{5, 3}, u16(hashFNV.of(fire)), []byte{3, 1, 2})
	for name, version := range map[string]struct {
		hashing     hashing
		spawn, call []byte
		batch       func(...[]byte) []byte
	}{
		"today":        {hashFNV, slices.Concat([]byte{5, 1, 7, 9}, place, []byte{2, 0xaa}), call, batchOf},
		"two bools":    {hashFNV, slices.Concat([]byte{5, 0, 1, 7, 9}, place, []byte{2, 0xaa}), call, batchOf},
		"fixed widths": {hashFNV, fixedSpawn, fixedCall(hashFNV), batchOf},
		"old hash":     {hashTimes31, fixedSpawn, fixedCall(hashTimes31), batchOf},
		"no sizes":     {hashTimes31, fixedSpawn, fixedCall(hashTimes31), bareBatch},
	} {
		t.Run(name, func(t *testing.T) {
			h := version.hashing
			batch := version.batch(
				messageOf(h, "Mirror.TimeSnapshotMessage"), messageOf(h, "Mirror.SpawnMessage", version.spawn),
				messageOf(h, "Mirror.CommandMessage", version.call), messageOf(h, "Arena.Chat", []byte("hi")),
			)
			payloads := New(signaturesOf(t, fire+"\nArena.Chat"))
			if got := payloads.(decode.Recognizer).Recognize([]decode.Message{{Data: batch}}); got != decode.Recognized {
				t.Errorf("recognition %d", got)
			}
			packet, content, err := decodeBatch(payloads.NewMessageDecoder(), batch)
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range []string{
				`"name":"Mirror.TimeSnapshotMessage"`,
				`"net_id":5,"flags":1,"scene_id":7,"asset_id":9,"position":[1.5,0,0]`, `"state":"aa"`,
				`"net_id":5,"component":3`, `"arguments":"0102","function":"` + fire,
				`"name":"Arena.Chat","label":"Chat","size":4,"time":2.5,"data":"6869"`,
			} {
				if !strings.Contains(content, want) {
					t.Errorf("%s lacks %s", content, want)
				}
			}
			if packet.Kind != "CmdFire" || len(packet.Events) != 1 || packet.Events[0].Name != "CmdFire" {
				t.Errorf("kind %q, events %+v", packet.Kind, packet.Events)
			}
		})
	}
}

func TestUnknownFieldsAreNoError(t *testing.T) {
	packet, content, err := decodeBatch(New(nil).NewMessageDecoder(), batchOf(messageOf(hashFNV, "Mirror.ReadyMessage", []byte{1})))
	if err != nil || packet.Unreadable != unknownFields || !strings.Contains(content, `"data":"01"`) {
		t.Errorf("content %s, error %v", content, err)
	}
}

func TestBadBatches(t *testing.T) {
	ready := messageOf(hashFNV, "Mirror.ReadyMessage")
	for want, batch := range map[string][]byte{
		"too few":                    bareBatch(),
		"is 1,":                      batchOf(ready, []byte{1}),
		"is 18446744073709551615,":   append(batchOf(ready), bytes.Repeat([]byte{255}, 9)...),
		"has more than 4096 message": batchOf(slices.Repeat([][]byte{ready}, maxMessages+1)...),
	} {
		if _, _, err := decodeBatch(New(nil).NewMessageDecoder(), batch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestNoiseIsNotRecognized(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for i := range 2000 {
		var messages []decode.Message
		for range 8 {
			data := make([]byte, 2+i%40)
			_, _ = random.Read(data)
			// It even has the frame of a batch.
			messages = append(messages, decode.Message{Data: batchOf(data)})
		}
		if New(nil).(decode.Recognizer).Recognize(messages) == decode.Recognized {
			t.Fatalf("%v is taken for Mirror", messages)
		}
	}
}

func TestSignatures(t *testing.T) {
	const aim = "System.Void Arena.Player/Gun::CmdAim(System.Single,System.Int32)"
	s := signaturesOf(t, "\uFEFFversion 1\r\n# calls\r\n\r\n  "+fire+" # shoots\r\n"+fire+"\n"+
		strings.ReplaceAll(aim, ",", ", ")+"\nSystem.Void Turret::CmdFire()")
	for full, label := range map[string]string{fire: "Player.CmdFire", aim: "CmdAim", "System.Void Turret::CmdFire()": "Turret.CmdFire"} {
		if got := s.functions[hashFNV][hashFNV.of(full)]; got != (signature{full, label}) {
			t.Errorf("%s is %+v", full, got)
		}
	}
	if got := signaturesOf(t, "Aa\nBB").types[hashTimes31][hashTimes31.of("Aa")]; got != (signature{}) {
		t.Errorf("two names with one hash give %+v", got)
	}
	for text, want := range map[string]string{
		"version 2\n" + fire:    `list.txt:1: the list has version "2"`,
		"\nvoid CmdFire(float)": "list.txt:2:",
		"Caf\xe9":               "not UTF-8",
		"# nothing":             "lists no signature",
	} {
		if _, err := ReadSignatures("list.txt", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzBatch(f *testing.F) {
	f.Add(batchOf(messageOf(hashFNV, "Mirror.RpcMessage", []byte{5, 3, 1, 1, 2, 9})), bareBatch(messageOf(hashTimes31, "Mirror.ReadyMessage")))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		d := New(nil).NewMessageDecoder()
		for _, batch := range [][]byte{first, second, first} {
			clone := d.Clone()
			_, content, _ := decodeBatch(d, batch)
			if _, again, _ := decodeBatch(clone, batch); again != content {
				t.Fatalf("a clone gives %s instead of %s", again, content)
			}
		}
	})
}

func FuzzSignatures(f *testing.F) {
	f.Add("version 1\n" + fire + "\nArena.Chat # text")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ReadSignatures("list.txt", strings.NewReader(text)); (s == nil) == (err == nil) {
			t.Fatalf("signatures %v with error %v", s, err)
		}
	})
}
