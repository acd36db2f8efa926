package enet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
)

func TestHandshakeAndGoodbye(t *testing.T) {
	l := bare(t)
	if p := l.expect(c2s, opening(7), "event 255/1"); p.Kind != "connect" || p.Restarts {
		t.Errorf("%+v", p)
	}
	l.expect(s2c, timed(9, verifyOf(7)), "event 255/1 ack 255/1")
	l.expect(c2s, plain(ackOf(255, 1, 9)), "ack 255/1 confirms 0")
	l.expect(c2s, timed(1, encode(0x8A, 255, 2, u32(1), u32(2)), encode(0x8B, 255, 3, make([]byte, 12))), "event 255/2 event 255/3")
	if p := l.expect(c2s, plain(encode(0x44, 255, 0, u32(0))), ""); !p.Closes || p.Seq != 3 {
		t.Errorf("%+v", p)
	}
}

func TestAckNamesTheCopyByItsTime(t *testing.T) {
	l := bare(t)
	l.expect(c2s, timed(10, reliableOf(1, 1, "a"), reliableOf(2, 1, "b")), "event 1/1 event 2/1")
	if p := l.expect(c2s, timed(20, reliableOf(1, 1, "a")), "event 1/1"); p.Kind != "resend" {
		t.Error(p.Kind)
	}
	l.expect(s2c, plain(ackOf(1, 1, 20)), "ack 1/1 confirms 1")
	l.expect(s2c, plain(ackOf(1, 1, 10)), "confirms 0")
	l.expect(s2c, plain(ackOf(2, 1, 15)), "ack 2/1") // a copy that is not in the capture
	l.expect(s2c, plain(ackOf(3, 1, 10)), "")

	for range 2 {
		l.expect(c2s, timed(30, reliableOf(1, 2, "c")), "event 1/2")
	}
	l.expect(s2c, plain(ackOf(1, 2, 30)), "ack 1/2")
}

func TestCountersWrap(t *testing.T) {
	l := bare(t)
	l.expect(c2s, timed(1, reliableOf(0, 65535, "a"), reliableOf(0, 1, "c")), "event 0/65535 event 0/65537")
	l.expect(c2s, timed(2, reliableOf(0, 0, "b")), "event 0/65536")
	l.expect(s2c, plain(ackOf(0, 0, 2)), "ack 0/65536 confirms 1")
	l.expect(c2s, plain(unreliableOf(0, 1, 65535, "x"), unreliableOf(0, 1, 0, "y")), "count 0/65537/65535 count 0/65537/65536")
	l.expect(c2s, plain(unreliableOf(0, 2, 1, "z"), unreliableOf(0, 2, 1, "z")), "count 0/65538/1")
	l.expect(c2s, plain(unsequencedOf(0, 65535, "u"), unsequencedOf(1, 0, "v"), unsequencedOf(0, 65535, "u")), "count 256/0/65535 count 256/0/65536")
}

func TestNewConnectIDRestarts(t *testing.T) {
	l := bare(t)
	for i, step := range []struct {
		dir      decode.Direction
		payload  []byte
		restarts bool
		events   int
	}{
		{c2s, timed(1, reliableOf(0, 1, "mid-game")), false, 1},
		{c2s, opening(1), true, 1},
		{c2s, opening(1), false, 1},
		{c2s, opening(2), true, 1},
		{c2s, opening(1), false, 0}, // a straggler
		{s2c, timed(1, verifyOf(3)), true, 1},
		{c2s, timed(1, reliableOf(0, 1, "anew")), false, 1},
		// The next handshake is not in the capture, but the session number changes.
		{c2s, withHeader(0x1000, timed(1, pingOf(2))), false, 0},
		{c2s, withHeader(0x1000, timed(2, pingOf(3))), false, 0},
		{c2s, withHeader(0x1000, timed(3, pingOf(4))), false, 0},
		{c2s, withHeader(0x1000, timed(4, pingOf(5))), true, 1},
	} {
		if p := l.send(step.dir, step.payload); p.Restarts != step.restarts || len(p.Events) != step.events {
			t.Errorf("step %d: %+v", i, p)
		}
	}
}

func TestDamageIsLocatedAndChangesNothing(t *testing.T) {
	beyond := fragmentsOf(2, "12345678")[1]
	beyond[23]++
	for _, c := range []struct {
		payload []byte
		field   string
		bit     int
	}{
		{[]byte{0}, "peer id", 0},
		{[]byte{0x80, 0, 0}, "sent time", 16},
		{plain(), "command", 16},
		{timed(1, reliableOf(0, 1, "a"), encode(13, 0, 0)), "command", 88},
		{timed(1, reliableOf(0, 1, "abc"))[:11], "length", 64},
		{plain(ackOf(0, 1, 1))[:9], "ack", 16},
		{timed(1, beyond), "fragment offset", 192},
		{timed(1, slices.Repeat(pingOf(1), 2*maxCommands)), "command", 32 + 32*maxCommands},
	} {
		l := carried(t)
		_, err := l.Decode(c2s, c.payload)
		if e, ok := errors.AsType[*decode.Error](err); !ok || e.Field != c.field || e.Bit != c.bit {
			t.Errorf("%x: %v, want %s at bit %d", c.payload, err, c.field, c.bit)
		}
		if p := l.expect(c2s, timed(1, reliableOf(0, 1, "e!")), "event 0/1!"); p.Seq != 0 {
			t.Errorf("%x was counted", c.payload)
		}
	}
}

func TestChecksums(t *testing.T) {
	l := bare(t)
	l.expect(c2s, summed(0, opening(7)), "event 255/1")
	l.expect(s2c, summed(7, timed(1, verifyOf(7))), "event 255/1 ack 255/1")
	damaged := summed(7, timed(1, reliableOf(0, 1, "a")))
	damaged[len(damaged)-1]++
	if _, err := l.Decode(c2s, damaged); err == nil || !strings.HasPrefix(err.Error(), "checksum at bit 32") {
		t.Errorf("damage gives %v", err)
	}
	l.expect(c2s, summed(7, timed(1, reliableOf(0, 1, "a"))), "event 0/1")
	if value := l.node("checksum").Value; !strings.HasSuffix(value, "(correct)") {
		t.Error(value)
	}

	midGame := bare(t)
	if p := midGame.expect(c2s, damaged, "event 0/1"); p.Unreadable != "" || !strings.HasSuffix(midGame.node("checksum").Value, "(not verified)") {
		t.Errorf("%+v", p)
	}
	bare(t).expect(c2s, timed(1, pingOf(2), reliableOf(0, 1, "a")), "event 255/2 event 0/1")

	foreign := bare(t)
	if p := foreign.expect(c2s, summed(99, opening(7)), "event 255/1"); p.Unreadable != foreignChecksum {
		t.Errorf("%+v", p)
	}
	foreign.expect(c2s, damaged, "event 0/1")
}

func TestCompression(t *testing.T) {
	v := vectors(t)["capture-frame-1"] // a connect
	head := slices.Concat(u16(flagSentTime|flagCompressed|noPeer), u16(5))
	sum := u32(int(crc32.ChecksumIEEE(slices.Concat(head, u32(0), v.plain))))
	for _, payload := range [][]byte{slices.Concat(head, v.compressed), slices.Concat(head, sum, v.compressed)} {
		l := bare(t)
		if p := l.expect(c2s, payload, "event 255/1"); p.Unreadable != "" {
			t.Error(p.Unreadable)
		}
		if n := l.node("mtu"); n.Value != "1400" || n.Start != 64 || l.Tree.Buffers[n.Buffer].Name != "expanded" {
			t.Errorf("%+v", n)
		}
		for range proofs {
			l.send(c2s, payload)
		}
		if _, err := l.Decode(c2s, payload[:len(payload)-12]); err == nil {
			t.Error("damage passes once the range coder is known to be in use")
		}
	}

	l, random := bare(t), rand.NewChaCha8([32]byte{})
	for range 500 {
		noise := make([]byte, 40)
		_, _ = random.Read(noise)
		if p := l.expect(s2c, withHeader(flagCompressed, plain(noise)), ""); p.Unreadable != foreignCompressor || !p.HasSeq {
			t.Fatalf("%+v", p)
		}
	}
	l.expect(s2c, timed(1, pingOf(2)), "event 255/2")
}

func TestReliableFragments(t *testing.T) {
	l, parts := carried(t), fragmentsOf(65535, "e:long text")
	l.expect(s2c, timed(1, parts[2]), "")
	l.expect(s2c, timed(2, parts[0]), "")
	l.expect(c2s, plain(ackOf(1, 1, 1), ackOf(1, 1, 1)), "confirms 0 confirms 0")
	l.expect(s2c, timed(3, parts[0]), "")
	if p := l.expect(s2c, timed(4, parts[1]), "event 1/1:long text"); p.Events[0].EarlierSends != 1 || p.Kind != "event" {
		t.Errorf("%+v", p)
	}
	if n := l.node("letter"); n.Start != 0 || l.Tree.Buffers[n.Buffer].Name != "reassembled" {
		t.Errorf("%+v", n)
	}
	l.expect(c2s, plain(ackOf(1, 0, 4)), "confirms 3")
	l.expect(s2c, timed(5, parts[0]), "event 1/1")
	l.expect(c2s, plain(ackOf(1, 65535, 5)), "ack 1/1 confirms 4")
}

func TestUnreliableFragments(t *testing.T) {
	l, first, second := carried(t), unreliableFragmentsOf(0, 1, "e:first"), unreliableFragmentsOf(1, 1, "e:second")
	l.expect(s2c, plain(first[1], first[1], second[0]), "")
	l.expect(s2c, plain(second[1]), "event 1/1:second count 1/1/1")
	l.expect(s2c, plain(first[0]), "event 1/2:first count 1/0/1")
	l.expect(s2c, plain(second...), "")
}

func TestFragmentsThatDoNotFit(t *testing.T) {
	for field, damage := range map[string]func(second []byte){
		"fragment count":  func(second []byte) { second[11]++ },
		"message length":  func(second []byte) { second[19]++ },
		"fragment offset": func(second []byte) { second[23]-- },
	} {
		parts := fragmentsOf(1, "e2345678")
		damage(parts[1])
		p := carried(t).expect(s2c, timed(1, parts[0], parts[1], reliableOf(1, 3, "e!")), "event 1/1!")
		if p.Rejected == nil || !strings.HasPrefix(p.Rejected.Error(), field) {
			t.Errorf("%s: %v", field, p.Rejected)
		}
	}
}

func TestFragmentsAreBounded(t *testing.T) {
	const maxMessage = 8 << 20
	d, data := New().NewDecoder(), make([]byte, 60000)
	var packet decode.Packet
	held := decodetest.Held(d, func() {
		for i := range 600 {
			packet.Reset()
			part := encode(0x0C, 0, 0, u16(i/3), u16(len(data)), u32(100), u32(i%3), u32(maxMessage), u32(0), data)
			if err := d.Decode(c2s, plain(part), &packet, nil); err != nil {
				t.Fatal(err)
			}
		}
	})
	if held < maxMessage/2 || held > 3*maxMessage/2 {
		t.Errorf("%d bytes held", held)
	}
	huge := encode(0x0C, 0, 0, u16(1), u16(0), u32(1<<20), u32(0), u32(1<<30), u32(0))
	if p := bare(t).send(c2s, plain(huge)); !strings.Contains(p.Unreadable, "more than 8 MiB") {
		t.Errorf("%+v", p)
	}
}

func TestCarriedEvents(t *testing.T) {
	l := carried(t)
	l.expect(c2s, timed(1, pingOf(2), reliableOf(1, 1, "n\x28"), reliableOf(2, 9, "e!")), "event 1/40 event 2/1!")
	l.expect(c2s, timed(2, reliableOf(2, 9, "e!")), "event 2/1")
	if n := l.node("letter"); n.Start != 80 {
		t.Errorf("a resend's fields are at %+v", n)
	}
	l.expect(s2c, plain(ackOf(255, 2, 1), ackOf(1, 1, 1)), "ack 1/40 confirms 0 confirms 0")
}

func TestRejectedMessageSparesTheRest(t *testing.T) {
	l := carried(t)
	p := l.expect(c2s, timed(1, unreliableOf(0, 0, 1, "i\x03\x04"), reliableOf(1, 1, "??"), unreliableOf(2, 0, 1, "i\x01\x03")), "count 0/0/1 count 2/0/1")
	if got := fmt.Sprint(p.Inputs.IDs, p.Inputs.Raw, p.Rejected); got != "[{0 1 0} {0 3 0} {0 3 0} {0 4 0}] [2 6 6 8] body at bit 176: unknown letter" {
		t.Error(got)
	}
	if last := l.Tree.Nodes[len(l.Tree.Nodes)-1]; last.Depth != 2 {
		t.Errorf("a group was left open: %+v", last)
	}
	l.expect(s2c, plain(ackOf(1, 1, 1)), "confirms 0")
}

// traffic is one tick of a game, as many times as asked.
func traffic(ticks int) (datagrams [][2][]byte) {
	for tick := range ticks {
		n := 3*tick + 1
		parts := fragmentsOf(n, "n2345678")
		datagrams = append(datagrams, [2][]byte{
			summed(7, timed(tick, parts[0], parts[1], reliableOf(1, n+2, "n1"), unreliableOf(0, 0, tick+1, "i\x01\x02"))),
			summed(7, plain(ackOf(1, n, tick), ackOf(1, n+1, tick), ackOf(1, n+2, tick), unsequencedOf(2, tick+1, "s1"))),
		})
	}
	return datagrams
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	for _, protocol := range []decode.Protocol{New(), Transport().Carry(game{})} {
		d, datagrams := protocol.NewDecoder(), traffic(1000)
		var packet decode.Packet
		send := func(dir decode.Direction, payload []byte) {
			packet.Reset()
			if err := errors.Join(d.Decode(dir, payload, &packet, nil), packet.Rejected); err != nil {
				t.Fatal(err)
			}
		}
		send(c2s, summed(0, opening(7)))
		send(s2c, summed(7, timed(0, verifyOf(7))))
		// The first of the two runs warms up.
		allocations := testing.AllocsPerRun(1, func() {
			for _, pair := range datagrams[:500] {
				send(c2s, pair[c2s])
				send(s2c, pair[s2c])
			}
			datagrams = datagrams[500:]
		})
		if allocations > 0 || len(packet.EventAcks) != 2 {
			t.Errorf("%s: %v allocations, acks %v", protocol.Traits().Name, allocations, packet.EventAcks)
		}
	}
}

func FuzzDecode(f *testing.F) {
	parts := unreliableFragmentsOf(0, 1, "e2345678")
	f.Add(opening(1), timed(1, verifyOf(1)), timed(1, fragmentsOf(1, "e2345678")...))
	f.Add(plain(parts[0]), plain(ackOf(1, 1, 1)), plain(parts[1], unsequencedOf(0, 1, "i21")))
	f.Add(summed(0, opening(7)), traffic(1)[0][s2c], traffic(1)[0][c2s])
	f.Add(withHeader(flagCompressed, plain(vectors(f)["capture-frame-29"].compressed)), []byte{}, timed(1, reliableOf(0, 1, "??")))
	f.Fuzz(func(t *testing.T, first, reply, second []byte) {
		for _, l := range []*link{bare(t), carried(t)} {
			var flow recording
			for i, payload := range [][]byte{first, reply, second, reply, first, second} {
				dir := []decode.Direction{c2s, s2c, c2s, s2c, c2s, c2s}[i]
				_, _ = l.Decode(dir, payload)
				flow.add(i, dir, payload)
			}
			Transport().Carry(game{}).Detect(flow)
		}
	})
}
