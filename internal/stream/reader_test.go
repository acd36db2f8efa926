package stream

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// script is a protocol whose decoder is a function.
type script func(payload string, packet *decode.Packet) error

func (script) Traits() decode.Traits                           { return decode.Traits{Name: "script", SeqBits: 16} }
func (script) Detect([]decode.Datagram) (netip.AddrPort, bool) { return netip.AddrPort{}, false }
func (s script) NewDecoder() decode.Decoder                    { return s }
func (s script) Clone() decode.Decoder                         { return s }

func (s script) Decode(_ decode.Direction, payload []byte, packet *decode.Packet, _ *decode.Tree) error {
	return s(string(payload), packet)
}

// numbered reads "7" as a sequence, "7.1" as a further part of it, and "hi" as a packet with none.
func numbered(payload string, packet *decode.Packet) (err error) {
	if payload == "hi" {
		return nil
	}
	seq, part, _ := strings.Cut(payload, ".")
	packet.Part, _ = strconv.Atoi(part)
	packet.Seq, err = strconv.ParseUint(seq, 10, 16)
	packet.HasSeq = true
	return err
}

func run(first, last int) (payloads string) {
	for seq := first; seq <= last; seq++ {
		payloads += strconv.Itoa(seq) + " "
	}
	return payloads
}

func TestDuplicatesAndNewSessions(t *testing.T) {
	letters := map[Outcome]string{Decoded: ".", Duplicate: "d", Malformed: "x"}
	for _, test := range []struct{ rule, payloads, wantAtEnd string }{
		{"a sequence counts once", "1 2 2 1 3", "..dd."},
		{"reordering is no duplicate, however deep", "1 " + run(3, 300) + "2 2", "..d"},
		{"the sequence wraps", "65534 0 65535 65535 1", "...d."},
		{"the parts of a sequence each count once", "1 2.1 2 2.1 2.2 2", "...d.d"},
		{"without a sequence, the same bytes at once are a duplicate", "hi hi 1 bäd bäd", ".d.xd"},
		{"but not after a pause", "hi pause hi", ".."},
		{"a leap starts a session", "1 2 5000 5001", "..R."},
		{"unless there was time for it", "1 2 pause 1000", "..."},
		{"so does a leap back", run(2000, 2010) + "1 2", ".R."},
		{"and 32 old sequences in a row", run(1, 100) + run(1, 34), "." + strings.Repeat("d", 32) + "R."},
	} {
		reader := NewReader(script(numbered))
		var got string
		var now time.Duration
		for payload := range strings.FieldsSeq(test.payloads) {
			if payload == "pause" {
				now += time.Second
				continue
			}
			// A clone must go on as its original would have.
			reader = reader.Clone()
			reading := reader.Read(decode.ClientToServer, &decode.Datagram{Elapsed: now, Payload: []byte(payload)}, &decode.Packet{}, nil)
			if reading.Restarts {
				got += "R"
			} else {
				got += letters[reading.Outcome]
			}
		}
		if !strings.HasSuffix(got, test.wantAtEnd) {
			t.Errorf("%s: got %s, want it to end in %s", test.rule, got, test.wantAtEnd)
		}
	}
}

func TestASlipIsNamed(t *testing.T) {
	layout := &decode.Layout{Fields: []decode.Field{{Name: "x"}, {Name: "y"}}}
	ids := []decode.InputID{{Tick: 1}}
	entity := func(delta decode.EntityDelta) decode.Packet {
		return decode.Packet{Snapshots: []decode.Snapshot{{Entities: []decode.EntityDelta{delta}}}}
	}
	for want, packet := range map[string]decode.Packet{
		"Inputs.Layout is nil":          {Inputs: decode.Inputs{IDs: ids}},
		"Inputs.Raw has 1 values":       {Inputs: decode.Inputs{IDs: ids, Layout: layout, Raw: []int64{1}}},
		"Inputs.Missing has 1 entries":  {Inputs: decode.Inputs{IDs: ids, Layout: layout, Raw: []int64{1, 2}, Missing: []bool{true}}},
		"Keys[0].Columns names field 2": {Inputs: decode.Inputs{IDs: ids, Layout: layout, Raw: []int64{1, 2}, Keys: []decode.CompressionKey{{Columns: []int{2}}}}},
		"Ack.Width is -1":               {HasAck: true, Ack: decode.Ack{Width: -1}},

		"Events[0].Fields has values but no Layout":      {Events: []decode.Event{{Fields: decode.Fields{Raw: []int64{1}}}}},
		"Prediction.State has 3 values":                  {HasPrediction: true, Prediction: decode.Prediction{State: decode.Fields{Layout: layout, Raw: []int64{1, 2, 3}}}},
		"Snapshots[0].Player.Layout is nil":              {Snapshots: []decode.Snapshot{{HasPlayer: true}}},
		"Snapshots[0].Entities[0].Layout is nil":         entity(decode.EntityDelta{}),
		"Snapshots[0].Entities[0].Changes[0].Field is 2": entity(decode.EntityDelta{Layout: layout, Changes: []decode.Change{{Field: 2}}}),
		"it panicked: out of cheese":                     {Rejected: errors.New("out of cheese")},
	} {
		reader := NewReader(script(func(_ string, out *decode.Packet) error {
			if packet.Rejected != nil {
				panic(packet.Rejected)
			}
			*out = packet
			return nil
		}))
		got := reader.Read(decode.ServerToClient, &decode.Datagram{Frame: 7}, &decode.Packet{}, nil)
		if got.Outcome != Broken || !strings.Contains(got.Err.Error(), `"script" has a bug, which frame 7 shows`) || !strings.Contains(got.Err.Error(), want) {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
