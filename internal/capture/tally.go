package capture

import (
	"fmt"
	"io"
	"maps"
	"sync"
	"time"

	"github.com/gopacket/gopacket/layers"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture/container"
	"github.com/tickscope/tickscope/internal/capture/unwrap"
)

// Stats count what a capture has held so far.
type Stats struct {
	Frames    int64
	Datagrams int64
	// Truncated datagrams were cut by the snap length.
	Truncated int64
	// Incomplete counts the fragmented IP packets that lack a fragment.
	Incomplete int64
	// Other counts the frames that gave no datagram by what they held, such as
	// "TCP", "ARP", "broken headers" or "unsupported link type SLIP (8)".
	Other map[string]int64
}

const (
	cutHeaders unwrap.Content = "headers cut by the snap length"
	nonPacket  unwrap.Content = "non-packet block"

	// maxNotes keeps a long list of bad files from flooding the terminal.
	maxNotes = 20
)

// tally numbers frames, unwraps them and keeps count. Files and interfaces
// share it, so a recording reads back as it was seen live.
type tally struct {
	name string
	// portFiltered sources see stray fragments of flows that were filtered out.
	portFiltered bool
	// filter is nil if all traffic is wanted.
	filter *trafficFilter

	mu                           sync.Mutex
	decoder                      unwrap.Decoder
	start, last                  time.Time
	frames, datagrams, truncated int64
	overlong, untimed            int64
	other                        map[unwrap.Content]int64
	unknownLinks                 map[layers.LinkType]int64
	notes                        []string
	ended                        bool
}

// add takes the next frame, and reports whether it filled datagram.
func (t *tally) add(frame *container.Frame, datagram *decode.Datagram) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.frames++
	at := frame.Time
	if !plausible(at) {
		t.untimed++
		at = t.last
	} else if t.last = at; t.start.IsZero() {
		t.start = at
	}
	content := t.decoder.Decode(frame.Link, frame.Data, frame.Length, at, datagram)
	if content != unwrap.UDP {
		t.countOther(content, frame.Link)
		return false
	}
	datagram.Frame, datagram.Time, datagram.Elapsed = t.frames, at, at.Sub(t.start)
	datagram.LeftOut = 0
	datagram.Offset = 0
	if inFrame := t.decoder.PayloadOffset(); frame.Offset > 0 && inFrame > 0 {
		datagram.Offset = frame.Offset + int64(inFrame)
	}
	if t.filter != nil && !t.filter.keeps(datagram) {
		return false
	}
	t.datagrams++
	if at.IsZero() {
		datagram.Time = epoch
	}
	if datagram.Truncated() {
		if t.decoder.Snapped() {
			t.truncated++
		} else {
			t.overlong++
		}
	}
	return true
}

func (t *tally) countOther(content unwrap.Content, link layers.LinkType) {
	switch {
	case content == unwrap.UnknownLink:
		increase(&t.unknownLinks, link, 1)
	case content == unwrap.Broken && t.decoder.Snapped():
		increase(&t.other, cutHeaders, 1)
	default:
		increase(&t.other, content, 1)
	}
}

func (t *tally) addNonPackets(n int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.frames += n
	increase(&t.other, nonPacket, n)
}

func increase[K comparable](counts *map[K]int64, key K, n int64) {
	if *counts == nil {
		*counts = map[K]int64{}
	}
	(*counts)[key] += n
}

func (t *tally) warn(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.notes) < maxNotes {
		t.notes = append(t.notes, fmt.Sprintf(format, args...))
	} else if len(t.notes) == maxNotes {
		t.notes = append(t.notes, "More files have warnings; open them one at a time to see those.")
	}
}

// finish returns [io.EOF], or an error if no frame could be looked into, or none was wanted.
func (t *tally) finish() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
	readable := t.frames - t.other[nonPacket]
	for n := range maps.Values(t.unknownLinks) {
		readable -= n
	}
	if readable == 0 && len(t.unknownLinks) > 0 {
		return fmt.Errorf("%s has the unsupported link type %s; %s", t.name, t.unknownLinkNames(), linkAdvice)
	}
	if t.filter != nil && t.datagrams == 0 {
		return t.filter.noMatch(t.name)
	}
	return io.EOF
}

// Start returns the time of the first frame, or zero before it is read.
func (t *tally) Start() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.start.IsZero() && t.untimed > 0 {
		return epoch
	}
	return t.start
}

// Stats returns the counts so far.
func (t *tally) Stats() Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Stats{
		Frames: t.frames, Datagrams: t.datagrams, Truncated: t.truncated,
		Incomplete: t.decoder.Fragments().Incomplete, Other: t.otherByName(),
	}
}

func (t *tally) otherByName() map[string]int64 {
	counts := map[string]int64{}
	for content, n := range t.other {
		counts[string(content)] = n
	}
	for link, n := range t.unknownLinks {
		counts[string(unwrap.UnknownLink)+" "+unwrap.LinkName(link)] = n
	}
	return counts
}
