// Package dissect turns a capture into records: the fate of every packet and
// input, each event from send to ack, the state that snapshots add up to, the
// replay of the inputs, and the findings that follow.
//
// It streams. Each connection keeps a bounded window, and a record is written
// as soon as its subject is settled. Records come in the order of the frames
// that settled them, and time comes from the capture alone, so the same
// datagrams always give the same records.
package dissect

import (
	"runtime"
	"slices"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/connection"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
)

// Dissector analyses datagrams that are handed to it. It is not safe for
// concurrent use. [Run] drives one from a [Source].
type Dissector struct {
	options        Options
	sink           Sink
	wants          ledger.Wanted
	types          []record.Type
	wantsDatagrams bool

	// running keeps Progress out while Run works on a batch.
	running     sync.Mutex
	clock       restamper
	moves       mover
	flows       flowTable
	batch       batch
	lastFinding int
	// saidOfCapture has the messages of the findings that every connection would repeat.
	saidOfCapture map[string]bool
	err           error
}

// DefaultTypes returns the records that are made unless [Options.Types] says
// otherwise: all but datagram, replay, message and series records.
func DefaultTypes() []record.Type {
	return slices.DeleteFunc(record.Types(), func(t record.Type) bool {
		return t == record.TypeDatagram || t == record.TypeReplay || t == record.TypeMessage || t == record.TypeSeries
	})
}

// New returns a dissector that writes its records to sink.
func New(options Options, sink Sink) *Dissector {
	d := &Dissector{options: options, sink: sink, types: options.Types, saidOfCapture: map[string]bool{}}
	if d.types == nil {
		d.types = DefaultTypes()
	}
	if d.options.Workers <= 0 {
		d.options.Workers = runtime.GOMAXPROCS(0)
	}
	d.wants = ledger.Wanted{
		Packet: d.wanted(record.TypePacket), Input: d.wanted(record.TypeInput), Event: d.wanted(record.TypeEvent),
		Snapshot: d.wanted(record.TypeSnapshot), Replay: d.wanted(record.TypeReplay), Shot: d.wanted(record.TypeShot),
		Message: d.wanted(record.TypeMessage), Series: d.wanted(record.TypeSeries),
	}
	d.wants.Entities = d.wants.Snapshot && !options.OmitEntities
	d.wantsDatagrams = d.wanted(record.TypeDatagram)
	d.flows = newFlowTable(d)
	d.clock.flows = &d.flows
	d.moves.flows = &d.flows
	return d
}

func (d *Dissector) wanted(t record.Type) bool { return slices.Contains(d.types, t) }

// detailed reports whether a connection gets more than its connection and finding records.
func (d *Dissector) detailed(conn int) bool {
	return len(d.options.Conns) == 0 || slices.Contains(d.options.Conns, conn)
}

// Add takes the next datagram, and copies it. The work is done in batches, so
// its records may come out of a later call. An error is the sink's, or names a
// bug in a decoder.
func (d *Dissector) Add(datagram *decode.Datagram) error { return d.add(d.batch.copies.Add(datagram)) }

// add takes a datagram that stays as it is until the next Flush.
func (d *Dissector) add(datagram *decode.Datagram) error {
	if d.err != nil {
		return d.err
	}
	if d.options.TrustClock {
		d.moves.add(datagram)
	} else {
		d.clock.add(datagram)
	}
	return d.flushIfDue()
}

func (d *Dissector) flushIfDue() error {
	if !d.batch.full() && !d.flows.headers.agreementDue() {
		return nil
	}
	err := d.Flush()
	d.flows.headers.agree()
	return err
}

// Flush writes every record that the datagrams so far have settled. When it is
// called makes no difference to the records or their order.
func (d *Dissector) Flush() error {
	d.batch.run(d.options.Workers)
	d.batch.drain(d.write, d.fail)
	return d.err
}

// Close ends every connection and writes the remaining records.
func (d *Dissector) Close() error {
	d.clock.flush()
	d.moves.release(true)
	d.flows.endAll(func() {
		_ = d.flushIfDue() // The error stays, and is returned below.
	})
	return d.Flush()
}

// Progress returns, as of the last Flush, the connections that have not ended
// and the findings that are not yet settled and so have no id.
func (d *Dissector) Progress() (connections []*record.Connection, findings []*record.Finding) {
	d.running.Lock()
	defer d.running.Unlock()
	for _, f := range d.flows.ordered {
		if analysis := f.progress(); analysis != nil {
			summary := analysis.Record()
			summary.Warnings += analysis.Ledger.JointWarnings
			connection.JudgeWorlds(summary, d.batch.worlds.Compared(summary.Conn))
			if mismatch := d.batch.worlds.Held(summary.Conn); mismatch != nil {
				summary.Warnings++
				findings = append(findings, mismatch)
			}
			connections = append(connections, summary)
			findings = append(findings, analysis.Ledger.Held()...)
		}
	}
	return connections, findings
}

// write numbers findings, all of them whichever types are wanted, and passes records on.
func (d *Dissector) write(entry ledger.Entry) {
	rec := entry.Record
	if f := entry.Finding; f != nil {
		if f.OfWholeCapture && d.saidOfCapture[f.Message] {
			return
		}
		if f.OfWholeCapture {
			d.saidOfCapture[f.Message] = true
		}
		d.number(f.Cause)
		d.number(f)
		rec = f.Record()
	}
	if d.err == nil && d.wanted(rec.RecordType()) {
		d.err = d.sink(rec)
	}
}

// number gives a finding its id. A cause gets one when first named, even if it
// is still going on.
func (d *Dissector) number(f *ledger.Finding) {
	if f != nil && f.ID == 0 {
		d.lastFinding++
		f.ID = d.lastFinding
	}
}

// fail ends the analysis with its first error.
func (d *Dissector) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *Dissector) warn(message string) {
	if d.options.Warn != nil {
		d.options.Warn(message)
	}
}
