// Package ledger collects what the analysis of one connection produces. It holds
// each finding back until its run has ended and its cause can be known.
package ledger

import (
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/seconds"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// causeWait is how long a finding is held after its run, for its cause to turn
	// up. It outlasts the slowest verdict: a lost input is known only once the ack
	// bits have moved past every packet that carried it.
	causeWait = 5 * time.Second
	// Beyond maxHeld held findings, the oldest are released early.
	maxHeld = 256
	// maxRecent released findings are kept, as possible causes of later ones.
	maxRecent = 32
)

// Never is later than any time in a capture.
const Never = time.Duration(math.MaxInt64)

// Moment is a place in the capture.
type Moment struct {
	Frame int64
	Time  time.Duration
}

// Wanted says which records to make.
type Wanted struct {
	Packet, Input, Event, Snapshot, Replay, Shot, Message, Series bool
	// Entities says that snapshot records have them.
	Entities bool
}

// Entry is a settled record, a settled finding that awaits its number, a fact or a view.
type Entry struct {
	Record  record.Record
	Finding *Finding
	Fact    *Fact
	View    *View
}

// Ledger belongs to one connection.
type Ledger struct {
	Conn           int
	Client, Server netip.AddrPort
	Wants          Wanted
	// Seconds is nil unless series records are wanted.
	Seconds *seconds.Tally
	// Now is the connection's clock: its latest timestamp.
	Now time.Duration
	// CoarseStep is the step of a clock that is too coarse to time a game, or 0.
	CoarseStep time.Duration
	// Entries grows until the owner takes them.
	Entries []Entry
	// JointWarnings counts the warnings made by [Ledger.Joint]. Only the stage
	// that sees all connections may use it: the connection's own analysis can be
	// further on in the capture, in another goroutine.
	JointWarnings int

	// held has the findings that may still change, and recent the last ones released.
	held, recent []*Finding
	released     severityCounts
}

// Header returns the header for a record about the given moment.
func (l *Ledger) Header(t record.Type, at Moment) record.Header {
	return record.Header{Type: t, Conn: l.Conn, Client: l.Client, Frame: at.Frame, Time: record.Seconds(at.Time)}
}

// TimeOf returns the time that [Ledger.Header] gave a record.
func TimeOf(header *record.Header) time.Duration {
	return time.Duration(header.Time * float64(time.Second))
}

// Emit adds a settled record.
func (l *Ledger) Emit(r record.Record) { l.Entries = append(l.Entries, Entry{Record: r}) }

// Open starts a finding that later trouble of its kind joins, until there has
// been none for the quiet time.
func (l *Ledger) Open(kind record.Kind, at Moment, quiet time.Duration) *Finding {
	f := l.newFinding(kind, at, quiet)
	l.held = append(l.held, f)
	return f
}

func (l *Ledger) newFinding(kind record.Kind, at Moment, quiet time.Duration) *Finding {
	f := &Finding{Start: at.Time, End: at.Time, quiet: quiet, ledger: l}
	f.Header = l.Header(record.TypeFinding, at)
	f.Kind = kind
	f.Severity = kind.Severity()
	f.Extend(at)
	return f
}

// Release settles the findings that have been held long enough.
func (l *Ledger) Release() {
	l.release(func(f *Finding) bool { return l.Now-f.extendedAt > f.quiet+causeWait })
}

// ReleaseAll settles every finding.
func (l *Ledger) ReleaseAll() { l.release(func(*Finding) bool { return true }) }

// Retract drops the held errors from the given time on, since they turned out
// to compare two different sessions.
func (l *Ledger) Retract(since time.Duration) {
	for _, f := range l.held {
		// A datagram is malformed whichever session it belongs to.
		comparesPackets := f.Severity == record.SeverityError && f.Kind != record.KindMalformed
		// A finding that is already named as a cause has to stay.
		if f.Start >= since && comparesPackets && !f.isCause {
			f.Draft = true
		}
	}
}

func (l *Ledger) release(due func(*Finding) bool) {
	var ready []*Finding
	for i, f := range l.held {
		crowdedOut := len(l.held)-i > maxHeld
		if !due(f) && !crowdedOut {
			continue
		}
		f.released = true
		f.Draft = !f.stands()
		f.Stands = nil
		if !f.Draft {
			l.linkCause(f)
			f.Explains = nil
			ready = append(ready, f)
		}
	}
	l.held = slices.DeleteFunc(l.held, (*Finding).Released)

	slices.SortStableFunc(ready, causesFirst)
	for _, f := range ready {
		l.released.add(f)
		l.Entries = append(l.Entries, Entry{Finding: f})
	}
	l.recent = append(l.recent, ready...)
	l.recent = slices.Delete(l.recent, 0, max(0, len(l.recent)-maxRecent))
}

// Held returns the findings that are not yet settled, as they stand.
func (l *Ledger) Held() []*record.Finding {
	var held []*record.Finding
	for _, f := range l.held {
		if f.stands() {
			held = append(held, f.Record())
		}
	}
	return held
}

// Tally counts the errors and warnings so far, settled or not.
func (l *Ledger) Tally() (errors, warnings int) {
	counts := l.released
	for _, f := range l.held {
		if f.stands() {
			counts.add(f)
		}
	}
	return counts.errors, counts.warnings
}

type severityCounts struct {
	errors, warnings int
}

func (c *severityCounts) add(f *Finding) {
	switch f.Severity {
	case record.SeverityError:
		c.errors++
	case record.SeverityWarning:
		c.warnings++
	case record.SeverityInfo:
	}
}
