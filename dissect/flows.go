package dissect

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/connection"
	"github.com/tickscope/tickscope/dissect/internal/snapshots"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/ends"
	"github.com/tickscope/tickscope/internal/stream/infer"
)

const (
	// idleTimeout ends a flow. It is long, because an engineer may hold a game
	// at a breakpoint, and some protocols cannot be picked up mid-game.
	idleTimeout = 2 * time.Minute
	maxFlows    = 1 << 15
)

// flow is the traffic between two addresses.
type flow struct {
	conn                int
	known               []ends.Pair
	firstSeen, lastSeen time.Duration
	// clientHeard is the time of the client's last datagram, even one that still waits.
	clientHeard time.Duration
	// recognised counts its datagrams, if it is a game's.
	recognised int64
	// quiet says that its timeouts have been run since lastSeen.
	quiet, ended bool

	// early holds its datagrams until the protocol is decided; then it has a lane.
	early      []decode.Datagram
	earlyBytes int
	lane       *lane
	game       *Game
	server     netip.AddrPort
	sampling   snapshots.Sampling

	// schedule says when an unrecognised flow is sampled, to infer its header.
	schedule infer.Schedule

	roamer  decode.Roamer
	roamKey roamKey
}

// flowTable sorts datagrams into flows, and ends flows. It decides by the
// datagrams alone, so that batching cannot change a result.
type flowTable struct {
	*Dissector
	claimants   claimants
	byAddresses map[ends.Pair]*flow
	roaming     map[roamKey]*flow
	// movable holds the recognised flows that are long enough to be followed to a
	// new address, and clients counts those of each server.
	movable []*flow
	clients map[netip.AddrPort]int
	// ordered holds the flows that have not ended, by number.
	ordered   []*flow
	lastConn  int
	now       time.Duration
	nextSweep time.Duration

	// clockFaults wait for a connection to report them.
	clockFaults []*connection.ClockFault

	sample     snapshots.Sample
	headers    headerSampler
	earlyBytes int
}

func newFlowTable(d *Dissector) flowTable {
	return flowTable{
		Dissector: d, claimants: newClaimants(d.options.Games),
		byAddresses: map[ends.Pair]*flow{}, roaming: map[roamKey]*flow{}, clients: map[netip.AddrPort]int{},
	}
}

// of returns the flow that a datagram belongs to, or nil if it would begin one.
func (t *flowTable) of(datagram *decode.Datagram) *flow {
	return t.byAddresses[ends.PairOf(datagram)]
}

// add takes a datagram and its flow, which is nil if it has none.
func (t *flowTable) add(datagram *decode.Datagram, f *flow) {
	t.now = max(t.now, datagram.Elapsed)
	if f != nil {
		t.age(f)
	}
	if t.now >= t.nextSweep {
		t.sweep()
	}
	if f == nil || f.ended {
		f = t.begin(datagram)
	}
	f.lastSeen, f.quiet = t.now, false

	if t.wantsDatagrams && t.detailed(f.conn) {
		t.batch.addRecord(&record.Datagram{
			Header: record.Header{Type: record.TypeDatagram, Conn: f.conn, Frame: datagram.Frame, Time: record.Seconds(datagram.Elapsed)},
			Src:    datagram.Src, Dst: datagram.Dst, Length: datagram.Length, Truncated: datagram.Truncated(),
			Sighting: connection.SightingRecord(datagram.Sighting),
			Payload:  string(datagram.Payload),
		})
	}
	if f.lane == nil {
		t.holdEarly(f, datagram)
	} else {
		t.dispatch(f, datagram)
	}
}

// begin returns the flow for a pair of addresses that has none.
func (t *flowTable) begin(datagram *decode.Datagram) *flow {
	f := t.roamedFrom(datagram)
	if f == nil {
		if len(t.ordered) >= maxFlows {
			t.evict()
		}
		t.lastConn++
		f = &flow{conn: t.lastConn, firstSeen: t.now}
		t.ordered = append(t.ordered, f)
	}
	t.addAddresses(f, datagram)
	return f
}

// addAddresses gives a flow the traffic between a datagram's two ends.
func (t *flowTable) addAddresses(f *flow, datagram *decode.Datagram) {
	forward := ends.PairOf(datagram)
	for _, pair := range []ends.Pair{forward, forward.Reverse()} {
		t.byAddresses[pair] = f
		f.known = append(f.known, pair)
	}
}

// dispatch queues a datagram of a flow whose protocol is decided.
func (t *flowTable) dispatch(f *flow, datagram *decode.Datagram) {
	dir := ends.Direction(datagram, f.server)
	if dir == decode.ClientToServer {
		f.clientHeard = max(f.clientHeard, datagram.Elapsed)
	}
	if f.roamer != nil && dir == decode.ClientToServer {
		t.noteClientID(f, datagram)
	}
	if t.options.Observe != nil {
		t.options.Observe(f.conn, f.game, dir, datagram)
	}
	for len(t.clockFaults) > 0 && t.clockFaults[0].At.Frame <= datagram.Frame {
		t.batch.add(f.lane, jobClockFault).fault = t.clockFaults[0]
		t.clockFaults = t.clockFaults[1:]
	}
	var sampling infer.Step
	if f.game == nil {
		sampling = t.headers.next(f)
	} else {
		t.countRecognised(f)
	}
	t.batch.addDatagram(f.lane, dir, datagram, sampling)
}

func (t *flowTable) countRecognised(f *flow) {
	f.recognised++
	if f.recognised == leastToMove {
		t.movable = append(t.movable, f)
		t.clients[f.server]++
	}
}

// age applies the timeouts to one flow.
func (t *flowTable) age(f *flow) {
	switch idle := t.now - f.lastSeen; {
	case idle < connection.QuietAfter || f.ended:
	case idle >= idleTimeout:
		t.end(f)
	case !f.quiet && f.lane != nil:
		f.quiet = true
		t.batch.add(f.lane, jobQuiet)
	}
}

func (t *flowTable) sweep() {
	t.nextSweep = t.now + time.Second
	for _, f := range t.ordered {
		t.age(f)
	}
	t.dropEnded()
}

func (t *flowTable) dropEnded() {
	ended := func(f *flow) bool { return f.ended }
	t.ordered = slices.DeleteFunc(t.ordered, ended)
	t.movable = slices.DeleteFunc(t.movable, ended)
}

// evict ends as many flows as one batch may begin: the unrecognised first, and the longest idle of those.
func (t *flowTable) evict() {
	if !t.claimants.flooded {
		t.claimants.flooded = true
		t.warn(fmt.Sprintf("more than %d UDP flows at once: the longest idle are ended early, unrecognised ones first, "+
			"and get a new number if they go on; capture with a port filter to avoid this", maxFlows))
	}
	worth := func(f *flow) int {
		if f.game == nil {
			return 0
		}
		return 1
	}
	victims := slices.Clone(t.ordered)
	slices.SortStableFunc(victims, func(a, b *flow) int {
		return cmp.Or(cmp.Compare(worth(a), worth(b)), cmp.Compare(a.lastSeen, b.lastSeen))
	})
	victims = victims[:batchBegun]
	slices.SortFunc(victims, func(a, b *flow) int { return cmp.Compare(a.conn, b.conn) })
	for _, f := range victims {
		t.end(f)
	}
	t.dropEnded()
}

func (t *flowTable) end(f *flow) {
	if f.ended {
		return
	}
	if f.lane == nil {
		t.decide(f, true)
	}
	t.batch.add(f.lane, jobEnd)
	t.sample.Leave(f.sampling)
	t.headers.end(f)
	for _, pair := range f.known {
		delete(t.byAddresses, pair)
	}
	if t.roaming[f.roamKey] == f {
		delete(t.roaming, f.roamKey)
	}
	if f.recognised >= leastToMove {
		t.clients[f.server]--
	}
	if t.clients[f.server] == 0 {
		delete(t.clients, f.server)
	}
	f.ended = true
	// The table may list the flow for a while yet, and must not keep its analysis alive.
	f.lane = nil
}

// endAll ends every flow, and calls afterEach after each.
func (t *flowTable) endAll(afterEach func()) {
	for _, f := range t.ordered {
		t.end(f)
		afterEach()
	}
	t.ordered = nil
}
