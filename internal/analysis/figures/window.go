package figures

import (
	"cmp"
	"math"
	"net/netip"
	"regexp"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// maxSamples bounds the round trips kept for a connection. Beyond it they are thinned evenly.
const maxSamples = 1 << 13

// Window works out the connections' figures for a range of time, from the
// records of the types that [WindowTypes] lists.
type Window struct {
	Times  inspect.TimeRange
	byConn map[int]*tally
}

// WindowTypes lists the records that a [Window] takes.
func WindowTypes() []record.Type {
	return append(inspect.SummaryTypes(), record.TypeDatagram, record.TypePacket, record.TypeInput, record.TypeReplay)
}

// NewWindow returns a window that has seen no record.
func NewWindow(times inspect.TimeRange) *Window {
	return &Window{Times: times, byConn: map[int]*tally{}}
}

// tally is what one connection had within the window.
type tally struct {
	packets [2]sent
	// datagrams stand in for the packets of an unrecognised flow.
	datagrams map[netip.AddrPort]*sent
	inputs    record.InputCounts
	// lostInputs are those that findings count, captured or not.
	lostInputs int64
	ticks      Coverage
	roundTrips samples
	spikes     []inspect.TimeRange
}

// sent adds up one direction.
type sent struct {
	count, bytes, truncated, malformed int64
	sizes                              record.Sizes
	first, last                        float64
	fates                              record.PacketCounts
}

// Add takes the next record, whatever its time.
func (w *Window) Add(rec record.Record) {
	located, ok := rec.(record.Located)
	if !ok || !w.Times.Overlaps(inspect.TimesOf(rec)) {
		return
	}
	conn := located.Head().Conn
	t := w.byConn[conn]
	if t == nil {
		t = &tally{datagrams: map[netip.AddrPort]*sent{}}
		w.byConn[conn] = t
	}
	t.add(rec, w.Times)
}

func (t *tally) add(rec record.Record, times inspect.TimeRange) {
	switch rec := rec.(type) {
	case *record.Datagram:
		if t.datagrams[rec.Src] == nil {
			t.datagrams[rec.Src] = &sent{}
		}
		t.datagrams[rec.Src].add(rec.Time, rec.Length)
	case *record.Packet:
		t.packets[rec.Dir].addPacket(rec)
		if rec.RTT != nil {
			t.roundTrips.add(rec.Time, *rec.RTT)
		}
	case *record.Input:
		t.inputs.Add(rec.Fate, 1)
	case *record.Replay:
		t.ticks.Total++
		if rec.Status != record.ReplayUnverified {
			t.ticks.Checked++
		}
		if rec.Status == record.ReplayDesync {
			t.ticks.Differing++
		}
	case *record.Finding:
		if rec.Kind == record.KindLatencySpike {
			t.spikes = append(t.spikes, inspect.TimesOf(rec))
		}
		if rec.Kind == record.KindInputLost && rec.Time >= times.From {
			t.lostInputs += rec.Count
		}
	}
}

func (s *sent) add(time float64, size int) {
	if s.count == 0 {
		s.first = time
		s.sizes.Min = size
	}
	s.count++
	s.bytes += int64(size)
	s.first, s.last = min(s.first, time), max(s.last, time)
	s.sizes.Min, s.sizes.Max = min(s.sizes.Min, size), max(s.sizes.Max, size)
}

func (s *sent) addPacket(p *record.Packet) {
	if p.Captured {
		s.add(p.Time, p.Size)
	}
	if p.Seq != nil && p.Part == 0 {
		s.fates.Add(p.Fate)
	}
	switch p.Kind {
	case "truncated":
		s.truncated++
	case "malformed":
		s.malformed++
	}
}

// Narrow returns a copy of a connection's record that has the window's figures.
// It leaves out those that the records do not give.
func (w *Window) Narrow(whole *record.Connection) *record.Connection {
	if w.Times.From <= whole.Time && whole.EndTime <= w.Times.To {
		return whole
	}
	t := cmp.Or(w.byConn[whole.Conn], &tally{})
	c := *whole
	c.Time, c.EndTime = max(c.Time, w.Times.From), min(c.EndTime, w.Times.To)
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		*c.Traffic(dir) = t.sentIn(whole, dir).traffic(whole.Traffic(dir))
	}
	c.Packets = c.C2S.Packets + c.S2C.Packets
	c.Bytes = c.C2S.Bytes + c.S2C.Bytes
	c.Inputs = nil
	if inputs := t.inputs; inputs.Total() > 0 || t.lostInputs > 0 {
		inputs.Lost = max(inputs.Lost, t.lostInputs)
		c.Inputs = &inputs
	}
	c.VerifiedTicks = t.ticks.Checked
	c.DesyncTicks = t.ticks.Differing
	c.UnverifiedTicks = t.ticks.Total - t.ticks.Checked
	c.RTT = t.roundTrips.record(whole.RTT, t.spikes)
	c.TamperScore = nil
	c.Analyses = narrowAnalyses(c)
	return &c
}

// narrowed matches the numbers of a connection that [Window.Narrow] works out, or that hold at any time.
var narrowed = regexp.MustCompile(`^(conn|same_as|tick_rate|time|end_time|packets|bytes|\w+_ticks|inputs\.\w+` +
	`|rtt\.(mean_ms|min_ms|max_ms|jitter_ms|p95_ms|samples)` +
	`|(c2s|s2c)\.(packets|bytes|wire_bytes|truncated|malformed|loss_percent|kbit_per_s|rate|sizes\.(min|max)|fates\.\w+))$`)

// WindowGives reports whether a range of time has a figure, such as "rtt.p95_ms", of its own.
func WindowGives(name string) bool { return narrowed.MatchString(name) }

func (t *tally) sentIn(c *record.Connection, dir decode.Direction) sent {
	if c.Protocol != record.UnknownProtocol {
		return t.packets[dir]
	}
	sender := c.Client
	if dir == decode.ServerToClient {
		sender = c.Server
	}
	s := *cmp.Or(t.datagrams[sender], &sent{})
	// Datagram records include the copies, which count once.
	if whole := c.Traffic(dir); whole.Duplicates > 0 {
		s.count = s.count * whole.Packets / (whole.Packets + whole.Duplicates)
		s.bytes = s.bytes * whole.Packets / (whole.Packets + whole.Duplicates)
	}
	return s
}

func (s sent) traffic(whole *record.Traffic) record.Traffic {
	t := record.Traffic{Packets: s.count, Bytes: s.bytes, Truncated: s.truncated, Malformed: s.malformed}
	if whole.Fates != nil {
		// The records do not say which missing packets the capture is to blame for.
		s.fates.CaptureFault = min(s.fates.Missing, whole.Fates.CaptureFault)
		t.Fates = &s.fates
	}
	if s.count == 0 {
		return t
	}
	headerBytes := (whole.WireBytes - whole.Bytes) * s.count / max(whole.Packets, 1)
	t.WireBytes = s.bytes + headerBytes
	t.Sizes = &s.sizes
	if seconds := s.last - s.first; record.GivesRate(s.count, seconds) {
		t.Rate = float64(s.count-1) / seconds
		t.KbitPerSecond = 8 * float64(t.WireBytes) / 1000 / seconds
	}
	return t
}

// narrowAnalyses takes back what held for the whole connection, where the
// window's own counts do not bear it out.
func narrowAnalyses(c record.Connection) []record.Analysis {
	counted := []record.Kind{record.KindMalformed, record.KindPacketLoss, record.KindLatencySpike, record.KindInputLost, record.KindDesync}
	analyses := slices.Clone(c.Analyses)
	c.Analyses = nil
	for i := range analyses {
		analysis := &analyses[i]
		unproven := func(kind record.Kind) bool { return slices.Contains(counted, kind) && !c.AnalysisOf(kind).Conclusive() }
		if analysis.Conclusive() && (c.Packets == 0 || slices.ContainsFunc(analysis.Kinds, unproven)) {
			analysis.Status = record.AnalysisInsufficient
			analysis.Reason = "too little could be checked in this range of time"
		}
	}
	return analyses
}

// samples holds one in every 2^thinned of a connection's round trips.
type samples struct {
	kept    []sample
	seen    int64
	thinned int
	last    float64
}

// sample is a round trip, and its difference from the one before, in milliseconds.
type sample struct{ time, value, variation float64 }

func (s *samples) add(time, value float64) {
	if s.seen == 0 {
		s.last = value
	}
	if s.seen%(1<<s.thinned) == 0 {
		s.kept = append(s.kept, sample{time, value, math.Abs(value - s.last)})
	}
	s.seen++
	s.last = value
	if len(s.kept) == maxSamples {
		for i := range maxSamples / 2 {
			s.kept[i] = s.kept[2*i]
		}
		s.kept = s.kept[:maxSamples/2]
		s.thinned++
	}
}

// record leaves the spikes out of the mean and the jitter, unless they are all there is.
func (s *samples) record(whole *record.RoundTrip, spikes []inspect.TimeRange) *record.RoundTrip {
	if whole == nil || len(s.kept) == 0 {
		return nil
	}
	calm := slices.DeleteFunc(slices.Clone(s.kept), func(one sample) bool {
		return slices.ContainsFunc(spikes, func(spike inspect.TimeRange) bool { return spike.From <= one.time && one.time <= spike.To })
	})
	if len(calm) == 0 {
		calm = s.kept
	}
	rtt := &record.RoundTrip{Samples: s.seen, IncludesWait: whole.IncludesWait, Resolution: whole.Resolution}
	for _, one := range calm {
		rtt.Mean += one.value / float64(len(calm))
		rtt.Jitter += one.variation / float64(max(len(calm)-1, 1))
	}
	sorted := slices.SortedFunc(slices.Values(s.kept), func(a, b sample) int { return cmp.Compare(a.value, b.value) })
	rtt.Min = sorted[0].value
	rtt.Max = sorted[len(sorted)-1].value
	rtt.P95 = sorted[(95*len(sorted)-1)/100].value
	return rtt
}
