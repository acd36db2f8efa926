package enet

import (
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// load returns what can be read of a capture.
func load(t *testing.T, path string) (r recording) {
	t.Helper()
	reader, err := capture.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for datagram := (decode.Datagram{}); reader.Next(&datagram) == nil; {
		r = append(r, datagram)
		r[len(r)-1].Payload = slices.Clone(datagram.Payload)
	}
	return r
}

// fact is one line of what the game's programs logged.
type fact struct {
	Type, Client   string
	Dir            decode.Direction
	Sent, Captured int64
}

func TestLibenetRecordings(t *testing.T) {
	for _, name := range []string{"dungeon", "dungeon-compressed"} {
		t.Run(name, func(t *testing.T) {
			name := "own-protocols/dungeon/" + name
			whole := load(t, corpustest.Path(t, name+".pcap"))
			a := analyse(t, New(), new(whole))
			checkHealthy(t, a, 0)

			events := 0
			for _, f := range corpustest.Lines[fact](t, corpustest.Path(t, name+".expected.jsonl.gz")) {
				i := slices.IndexFunc(a.connections, func(c *record.Connection) bool { return c.Client.String() == f.Client })
				if got := a.connections[i].Traffic(f.Dir); f.Type == "totals" && (got.Packets != f.Captured || got.Messages.Missing > 2*(f.Sent-f.Captured)) {
					t.Errorf("%+v: got %+v", f, got)
				}
				events += score(f.Type == "event")
			}
			for _, e := range a.events {
				events -= score(e.Name == "message" && e.AckFrame != 0)
			}
			if events != 0 {
				t.Errorf("%d events are not there, or not acked", events)
			}

			for start := 20; start < len(whole)-200; start += len(whole) / 20 {
				checkHealthy(t, analyse(t, New(), new(whole[start:start+200])), start)
			}
		})
	}
}

func checkHealthy(t *testing.T, a analysis, start int) {
	t.Helper()
	for _, c := range a.connections {
		if c.Protocol != "enet" || c.Server.Port() != 40200 || c.Errors > 0 || len(c.Notes) > 0 {
			t.Errorf("from frame %d: %+v", start, c)
		}
	}
}

func TestTheSamplesAreNotClaimed(t *testing.T) {
	for _, name := range []string{"demo.pcapng", "outage.pcapng", "quake3.pcap"} {
		checkNotClaimed(t, "../../captures/"+name)
	}
}

func TestOtherRecordingsAreNotClaimed(t *testing.T) {
	for _, path := range corpustest.Captures(t, "capture-files", "quake3", "own-protocols/kart") {
		checkNotClaimed(t, path)
	}
}

func checkNotClaimed(t *testing.T, path string) {
	t.Helper()
	whole := load(t, path)
	for _, start := range []int{0, len(whole) / 2} {
		for _, c := range analyse(t, New(), new(whole[start:])).connections {
			// One of them has a War Thunder connection, which is ENet from its handshake on.
			isENet := start == 0 && c.Server.String() == "185.253.20.249:20021"
			if (c.Protocol != record.UnknownProtocol) != isENet || c.Errors > 0 {
				t.Errorf("%s: %v to %v is %s, with %d errors", path, c.Client, c.Server, c.Protocol, c.Errors)
			}
		}
	}
}
