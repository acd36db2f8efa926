package capture

import (
	"net/netip"
	"sync"
	"time"

	"github.com/gopacket/gopacket/layers"

	"github.com/tickscope/tickscope/decode"
)

// Tap captures from inside a program: it turns what the program's sockets send
// and receive into numbered, timestamped datagrams, exactly as they read back
// from its recording. It is safe for concurrent use.
type Tap struct {
	recorder *Recorder
	created  time.Time

	mu      sync.Mutex
	builder frameBuilder
	frames  int64
	start   time.Time
}

// NewTap returns a tap that records to recorder, unless that is nil.
func NewTap(recorder *Recorder) (*Tap, error) {
	if recorder != nil {
		if err := recorder.begin(layers.LinkTypeEthernet); err != nil {
			return nil, err
		}
	}
	return &Tap{recorder: recorder, created: time.Now()}, nil
}

// Now reads the tap's clock, which follows the wall clock but never steps.
func (t *Tap) Now() time.Time { return t.created.Add(time.Since(t.created)).UTC() }

// Start returns the time of the first datagram, or zero before there is one.
func (t *Tap) Start() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.start
}

// Observe notes a datagram that is being sent or was just received. Call it
// before sending, so that a reply cannot come first. The result shares payload.
func (t *Tap) Observe(src, dst netip.AddrPort, payload []byte) (decode.Datagram, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.observe(t.Now(), src, dst, payload)
}

// ObserveAt is Observe for a datagram that was queued at a time taken from Now.
func (t *Tap) ObserveAt(at time.Time, src, dst netip.AddrPort, payload []byte) (decode.Datagram, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.observe(at.UTC(), src, dst, payload)
}

// RecordDrops notes in the recording how many datagrams were never observed, if any.
func (t *Tap) RecordDrops(drops int64) {
	if t.recorder != nil && drops > 0 {
		t.recorder.recordDrops(drops)
	}
}

func (t *Tap) observe(at time.Time, src, dst netip.AddrPort, payload []byte) (decode.Datagram, error) {
	datagram := decode.Datagram{Time: at, Src: asRecorded(src), Dst: asRecorded(dst), Payload: payload, Length: len(payload)}
	data, length, err := t.builder.build(&datagram)
	if err == nil && t.recorder != nil {
		err = t.recorder.record(at, data, length)
	}
	if err != nil {
		return decode.Datagram{}, err
	}
	if t.frames++; t.frames == 1 {
		t.start = at
	}
	datagram.Frame, datagram.Elapsed, datagram.WireLength = t.frames, at.Sub(t.start), length
	datagram.Layers = "Ethernet, IPv6"
	if overIPv4(&datagram) {
		datagram.Layers = "Ethernet, IPv4"
	}
	return datagram, nil
}

// asRecorded drops what a socket adds to an address and a packet does not carry.
func asRecorded(a netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(a.Addr().Unmap().WithZone(""), a.Port())
}
