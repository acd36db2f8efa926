package enet

import (
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/internal/corpustest"
	"github.com/tickscope/tickscope/internal/stream/ends"
)

var forkRecordings = []string{"zpl-more-peers", "csharp", "csharp-crc64"}

// checkFork analyses a recording from its start and from several later frames.
func checkFork(t *testing.T, path string) {
	t.Helper()
	whole := load(t, path)
	for start := 0; start < len(whole)-20; start += len(whole) / 12 {
		a := analyse(t, New(), new(whole[start:]))
		if len(a.connections) != 1 {
			t.Fatalf("from frame %d: %d connections", start+1, len(a.connections))
		}
		c := a.connections[0]
		if c.Protocol != "enet" || c.Server.Port() != 27600 || c.Errors > 0 || len(c.Notes) > 0 {
			t.Errorf("from frame %d: %+v", start+1, c)
		}
	}
	decodetest.Check(t, New(), decodetest.Flow(whole))
}

func TestForks(t *testing.T) {
	for _, name := range forkRecordings {
		t.Run(name, func(t *testing.T) { checkFork(t, "testdata/"+name+".pcap") })
		t.Run(name+" in full", func(t *testing.T) { checkFork(t, corpustest.Path(t, "cases/enet-"+name+".pcap")) })
	}
}

func TestCRC64IsVerified(t *testing.T) {
	l := bare(t)
	whole := load(t, "testdata/csharp-crc64.pcap")
	for i := range whole {
		dir := ends.Direction(&whole[i], whole[0].Dst)
		if i == 30 {
			damaged := slices.Clone(whole[i].Payload)
			damaged[len(damaged)-1] ^= 4
			if _, err := l.Decode(dir, damaged); err == nil || !strings.HasPrefix(err.Error(), "checksum at bit") {
				t.Errorf("damage gives %v", err)
			}
		}
		l.send(dir, whole[i].Payload)
		if value := l.node("checksum").Value; !strings.HasSuffix(value, "(correct)") {
			t.Errorf("frame %d: %s", i+1, value)
		}
	}
}

func TestAForkMayShowLate(t *testing.T) {
	headers := map[string][]byte{
		"peer 7, session 1":    {0x50, 7, 0, 9},
		"peer 4103, session 1": {0xA8, 7, 0, 9, 2},
	}
	for want, header := range headers {
		l := bare(t)
		for i := range 2 * proofs {
			l.send(s2c, plain(unsequencedOf(0, i+1, "state")))
		}
		l.expect(c2s, slices.Concat(header, reliableOf(0, 1, "hello")), "event 0/1")
		if got := l.node("enet header").Value; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
