package dissect

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/connection"
	"github.com/tickscope/tickscope/dissect/internal/feed"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/internal/load"
	"github.com/tickscope/tickscope/dissect/internal/shots"
	"github.com/tickscope/tickscope/dissect/internal/twins"
	"github.com/tickscope/tickscope/dissect/internal/worlds"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/stream/infer"
	"github.com/tickscope/tickscope/internal/stream/world"
)

const (
	// batchJobs leaves room for a full buffer of datagrams and a record of each.
	batchJobs = 2 * feed.MaxDatagrams
	// batchWeight is what the records of one batch should take at most.
	batchWeight = 12 << 20
	// batchBegun bounds the new analyses that a flood of flows makes a batch hold.
	batchBegun = 2048
	// Below parallelJobs, starting goroutines costs more than it saves.
	parallelJobs = 256
	// leastJobs is the size of the first batch, and of those whose records are heaviest.
	leastJobs = 16
	// The datagrams of prefetchJobs fit in the processor's nearest cache.
	prefetchJobs = 64
)

// prefetches is a variable only for the benchmark.
var prefetches = true

type jobKind uint8

const (
	jobDatagram jobKind = iota
	jobClockFault
	jobQuiet
	jobEnd
	jobRecord
)

// job is one step for one connection, or a finished record that keeps its place.
type job struct {
	kind     jobKind
	dir      decode.Direction
	sampling infer.Step
	lane     *lane
	datagram *decode.Datagram
	fault    *connection.ClockFault
	record   record.Record
	// entriesEnd is how many entries its connection had written once it was done, or 0 if it wrote none.
	entriesEnd int
	err        error
}

// lane is a connection's analysis and its jobs in the current batch.
type lane struct {
	analysis *connection.Connection
	jobs     []int32
	// drained is how many of its entries have been passed on.
	drained int
	// prefetched only keeps the compiler from dropping the reads.
	prefetched byte
}

// batch runs jobs connection by connection, and gives their output in job order.
type batch struct {
	jobs  []job
	lanes []*lane
	// copies holds the datagrams that their caller may overwrite.
	copies  feed.Buffer
	scratch []*decode.Packet
	cover   shots.Cover
	floods  load.Floods
	worlds  worlds.Comparer
	twins   twins.Index
	// extraJobs are allowed beyond leastJobs, as far as the last batch's records were light.
	extraJobs int
	// begun counts the analyses that began in this batch.
	begun int
	// abandoned says to analyse no more datagrams, and skipped that this left one out.
	abandoned, skipped atomic.Bool
}

// skips reports whether the next step of the analysis is to be left out.
func (b *batch) skips() bool {
	if !b.abandoned.Load() {
		return false
	}
	b.skipped.Store(true)
	return true
}

func (b *batch) limit() int { return leastJobs + b.extraJobs }

func (b *batch) full() bool {
	return len(b.jobs) >= b.limit() || b.begun >= batchBegun || b.copies.Full()
}

// resize takes the weight of the records that the current jobs made.
func (b *batch) resize(weight int64) {
	if weight > batchWeight || len(b.jobs) >= b.limit() {
		jobs := int64(len(b.jobs))
		b.extraJobs = int(max(min(jobs*batchWeight/max(weight, 1), 2*jobs, batchJobs)-leastJobs, 0))
	}
}

func (b *batch) add(l *lane, kind jobKind) *job {
	if len(l.jobs) == 0 {
		b.lanes = append(b.lanes, l)
	}
	l.jobs = append(l.jobs, int32(len(b.jobs)))
	j := b.push(kind)
	j.lane = l
	return j
}

func (b *batch) push(kind jobKind) *job {
	// Doubling leaves a quarter of the garbage that the small steps of append do.
	if len(b.jobs) == cap(b.jobs) {
		b.jobs = append(make([]job, 0, max(2*len(b.jobs), parallelJobs)), b.jobs...)
	}
	// The storage is clear, since drain leaves it so.
	b.jobs = b.jobs[:len(b.jobs)+1]
	j := &b.jobs[len(b.jobs)-1]
	j.kind = kind
	return j
}

func (b *batch) addDatagram(l *lane, dir decode.Direction, datagram *decode.Datagram, sampling infer.Step) {
	j := b.add(l, jobDatagram)
	j.sampling = sampling
	j.dir, j.datagram = dir, datagram
}

func (b *batch) addRecord(rec record.Record) {
	b.push(jobRecord).record = rec
}

func (b *batch) run(workers int) {
	if len(b.jobs) < min(parallelJobs, b.limit()) {
		workers = 1
	}
	workers = min(workers, len(b.lanes))
	for len(b.scratch) < workers {
		b.scratch = append(b.scratch, &decode.Packet{})
	}
	var next atomic.Int64
	work := func(packet *decode.Packet) {
		for i := next.Add(1); i <= int64(len(b.lanes)); i = next.Add(1) {
			b.runLane(b.lanes[i-1], packet)
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { work(b.scratch[worker]) })
	}
	if workers > 0 {
		work(b.scratch[0])
	}
	others.Wait()
}

// prefetch reads a byte of each of the next jobs' datagrams, which lie far apart. The
// processor then waits for all of them at once, rather than for each in turn;
// see BenchmarkPrefetch.
func (b *batch) prefetch(jobs []int32) (sum byte) {
	const cacheLine = 64
	for _, index := range jobs {
		if datagram := b.jobs[index].datagram; datagram != nil {
			sum += byte(datagram.Frame) + byte(datagram.Src.Port()) + byte(datagram.WireLength)
			for i := 0; i < len(datagram.Payload); i += cacheLine {
				sum += datagram.Payload[i]
			}
		}
	}
	return sum
}

func (b *batch) runLane(l *lane, packet *decode.Packet) {
	for jobs := range slices.Chunk(l.jobs, prefetchJobs) {
		if prefetches {
			l.prefetched = b.prefetch(jobs)
		}
		b.runJobs(l, jobs, packet)
	}
}

// runJobs writes to a job only if it has a result, since the jobs beside it are another core's.
func (b *batch) runJobs(l *lane, jobs []int32, packet *decode.Packet) {
	for _, index := range jobs {
		j := &b.jobs[index]
		if j.kind != jobEnd && b.skips() {
			continue
		}
		before := len(l.analysis.Ledger.Entries)
		if err := j.run(l.analysis, packet); err != nil {
			j.err = err
		}
		if after := len(l.analysis.Ledger.Entries); after > before {
			j.entriesEnd = after
		}
	}
}

func (j *job) run(analysis *connection.Connection, packet *decode.Packet) error {
	switch j.kind {
	case jobDatagram:
		analysis.Sampling = j.sampling
		return analysis.Add(j.dir, j.datagram, packet)
	case jobClockFault:
		analysis.AddClockFault(j.fault)
	case jobQuiet:
		analysis.Quiet()
	case jobEnd:
		analysis.Finish()
	case jobRecord:
	}
	return nil
}

// drain passes on the output of the jobs that have run, and empties the batch.
func (b *batch) drain(write func(ledger.Entry), fail func(error)) {
	var weight int64
	for i := range b.jobs {
		j := &b.jobs[i]
		if j.kind == jobRecord {
			write(ledger.Entry{Record: j.record})
			continue
		}
		if j.err != nil {
			fail(j.err)
		}
		if j.entriesEnd == 0 {
			continue
		}
		for l := j.lane; l.drained < j.entriesEnd; l.drained++ {
			entry := l.analysis.Ledger.Entries[l.drained]
			weight += int64(world.Weight(entry.Record) + entry.View.Weight())
			b.join(l.analysis, entry, write)
		}
	}
	b.resize(weight)
	for _, l := range b.lanes {
		clear(l.analysis.Ledger.Entries)
		l.analysis.Ledger.Entries = l.analysis.Ledger.Entries[:0]
		l.jobs = l.jobs[:0]
		l.drained = 0
	}
	clear(b.jobs)
	clear(b.lanes)
	b.jobs = b.jobs[:0]
	b.lanes = b.lanes[:0]
	b.begun = 0
	b.copies.Reset()
}

// join passes on a connection's entry, and makes the findings that need several connections.
func (b *batch) join(from *connection.Connection, entry ledger.Entry, write func(ledger.Entry)) {
	if b.floods.Join(&from.Ledger, entry, write) {
		return
	}
	if entry.View != nil {
		writeFindings(b.worlds.Add(&from.Ledger, entry.View), write)
		return
	}
	if entry.Fact != nil {
		if finding := b.cover.Add(entry.Fact); finding != nil {
			write(ledger.Entry{Finding: finding})
		}
		return
	}
	if summary, ok := entry.Record.(*record.Connection); ok {
		findings, compared := b.worlds.End(summary.Conn)
		writeFindings(findings, write)
		connection.JudgeWorlds(summary, compared)
		summary.Warnings += from.Ledger.JointWarnings
		summary.SameAs = b.twins.Add(summary.Conn, &from.Sketch)
		connection.JudgeCover(summary, b.cover.TakeHits(summary.Conn))
	}
	write(entry)
}

func writeFindings(findings []*ledger.Finding, write func(ledger.Entry)) {
	for _, finding := range findings {
		write(ledger.Entry{Finding: finding})
	}
}
