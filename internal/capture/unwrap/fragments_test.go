package unwrap

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gopacket/gopacket/layers"

	"github.com/tickscope/tickscope/decode"
	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

func fragmentsOf(whole []byte, id, size int, ipv6 bool) (frames [][]byte) {
	for offset := 0; offset < len(whole); offset += size {
		part, more := whole[offset:min(offset+size, len(whole))], offset+size < len(whole)
		if !ipv6 {
			frames = append(frames, ct.IPv4Fragment(17, id, offset, more, part))
			continue
		}
		position := offset
		if more {
			position |= 1
		}
		frames = append(frames, ct.IPv6(44, hx("1100", ct.U16(position), hx("0000"), ct.U16(id), part)))
	}
	return frames
}

// feed returns the datagrams that the frames complete.
func feed(d *Decoder, seconds int64, frames ...[]byte) (all []decode.Datagram) {
	for _, frame := range frames {
		var out decode.Datagram
		if d.Decode(layers.LinkTypeRaw, frame, len(frame), time.Unix(seconds, 0), &out) == UDP {
			all = append(all, out)
		}
	}
	return all
}

func TestFragmentsJoinInAnyOrder(t *testing.T) {
	seed := rand.NewChaCha8([32]byte{})
	dice := rand.New(seed)
	for round := range 100 {
		want := make([]byte, 1500+dice.IntN(64000))
		_, _ = seed.Read(want)
		frames := fragmentsOf(ct.UDP(27500, want), round, 8*(20+dice.IntN(160)), round%2 == 0)
		wire := len(slices.Concat(frames...))
		dice.Shuffle(len(frames), func(i, j int) { frames[i], frames[j] = frames[j], frames[i] })
		var d Decoder
		got := feed(&d, 0, slices.Concat(frames[:1], frames)...)
		if len(got) != 1 || !bytes.Equal(got[0].Payload, want) || got[0].WireLength != wire || d.Fragments() != (FragmentStats{}) {
			t.Fatalf("round %d: %d datagrams, %+v", round, len(got), d.Fragments())
		}
	}
}

func TestStaleFragmentsAreNotJoinedToNewOnes(t *testing.T) {
	old := fragmentsOf(ct.UDP(27500, bytes.Repeat([]byte("o"), 40)), 7, 16, false)
	want := bytes.Repeat([]byte("n"), 40)
	fresh := fragmentsOf(ct.UDP(27500, want), 7, 16, false)
	for name, c := range map[string]struct {
		stale [][]byte
		later int64
	}{"too old": {old[1:], 31}, "contradicted": {old[:2], 0}} {
		var d Decoder
		feed(&d, 0, c.stale...)
		if got := feed(&d, c.later, fresh...); len(got) != 1 || !bytes.Equal(got[0].Payload, want) || d.Fragments().Incomplete != 1 {
			t.Errorf("%s: got %+v, %+v", name, got, d.Fragments())
		}
	}
}

func TestFragmentsCutByTheSnapLengthGiveATruncatedDatagram(t *testing.T) {
	var d Decoder
	var out decode.Datagram
	for _, frame := range fragmentsOf(ct.UDP(27500, make([]byte, 2000)), 1, 1480, false) {
		d.Decode(layers.LinkTypeRaw, frame[:68], len(frame), time.Time{}, &out)
	}
	if len(out.Payload) != 40 || out.Length != 2000 || !d.Snapped() {
		t.Errorf("got %d of %d bytes", len(out.Payload), out.Length)
	}
}

func TestEndlessFragmentsStayBounded(t *testing.T) {
	for name, fragment := range map[string]func(i int) []byte{
		"many packets": func(i int) []byte { return ct.IPv4Fragment(17, i, 0, true, make([]byte, 8)) },
		"many bytes":   func(i int) []byte { return ct.IPv4Fragment(17, i, 0, true, make([]byte, 8000)) },
		"many pieces":  func(i int) []byte { return ct.IPv4Fragment(17, 1, 8+8*i, true, make([]byte, 8)) },
	} {
		var d Decoder
		for i := range MaxPartials + 100 {
			feed(&d, 0, fragment(i))
		}
		if r := &d.fragments; len(r.partials) > MaxPartials || r.cost > MaxFragmentBytes || r.stats.Evicted == 0 {
			t.Errorf("%s: holding %d packets in %d bytes, %+v", name, len(r.partials), r.cost, r.stats)
		}
		if got := feed(&d, 0, fragmentsOf(datagram, 60000, 8, false)...); len(got) != 1 {
			t.Errorf("%s: a later packet was not joined", name)
		}
	}
}

func TestTheChecksumSettlesAReusedID(t *testing.T) {
	withChecksum := func(payload, checksum string) [][]byte {
		whole := ct.UDP(27500, []byte(payload))
		copy(whole[6:], hx(checksum))
		return fragmentsOf(whole, 7, 16, false)
	}
	old, fresh := withChecksum("old old old", "d27f"), withChecksum("new new new", "9c94")
	var d Decoder
	feed(&d, 0, old[1])
	if got := feed(&d, 5, fresh...); len(got) != 1 || string(got[0].Payload) != "new new new" || d.Fragments().Incomplete != 1 {
		t.Errorf("got %+v, %+v", got, d.Fragments())
	}
	feed(&d, 10, old[1])
	if got := feed(&d, 15, old[0]); len(got) != 1 {
		t.Error("slow fragments of one packet were not joined")
	}
}

func TestCopiesOfFragmentsAreNotIncompletePackets(t *testing.T) {
	// The order of a packet's three fragments, and how many datagrams it gives.
	// A whole second set is a duplicate datagram, for the analysis to count.
	for order, want := range map[string]int{"001122": 1, "000111222": 1, "010212": 1, "221100": 1, "0121": 1, "012012": 2} {
		for _, ipv6 := range []bool{false, true} {
			var d Decoder
			for i := range MaxPartials + 100 {
				text := fmt.Appendf(nil, "%08d%016d%016d", i, i, i)
				parts := fragmentsOf(ct.UDP(27500, text), i, 16, ipv6)
				var got []decode.Datagram
				for _, digit := range order {
					got = append(got, feed(&d, 0, parts[digit-'0'])...)
				}
				if len(got) != want || !bytes.Equal(got[0].Payload, text) {
					t.Fatalf("order %s, packet %d: got %+v", order, i, got)
				}
			}
			if d.Fragments() != (FragmentStats{}) {
				t.Errorf("order %s: %+v", order, d.Fragments())
			}
		}
	}
}

func TestALeftoverCopyIsNotJoinedToTheNextPacket(t *testing.T) {
	old := fragmentsOf(ct.UDP(27500, []byte("old old old")), 7, 16, false)
	fresh := fragmentsOf(ct.UDP(27500, []byte("new new new")), 7, 16, false)
	var d Decoder
	feed(&d, 0, old[0], old[0], old[1], old[1])
	if got := feed(&d, 0, fresh[0]); len(got) != 0 || d.Fragments().Incomplete != 1 {
		t.Errorf("got %+v, %+v", got, d.Fragments())
	}
}
