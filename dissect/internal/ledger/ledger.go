// Package ledger collects what the analysis of one connection produces. It holds
// each finding back until its run has ended and its cause can be known.
package ledger

import (
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
)

// Moment is a place in the capture.
type Moment struct {
	Frame int64
	Time  time.Duration
}

// Wanted says which records to make.
type Wanted struct {
	Packet, Input, Event, Snapshot, Replay, Shot, Message bool
}

// Entry is a settled record, a settled finding that awaits its number, or a fact.
type Entry struct {
	Record  record.Record
	Finding *Finding
	Fact    *Fact
}

// Ledger belongs to one connection.
type Ledger struct {
	Conn           int
	Client, Server netip.AddrPort
	Wants          Wanted
	// Now is the connection's clock: its latest timestamp.
	Now time.Duration
	// Entries grows until the owner takes them.
	Entries []Entry
	// JointWarnings counts the findings made with other connections. Only the
	// stage that makes them uses it, since the connection may be ahead of that.
	JointWarnings int

	errors, warnings int
	held, recent     []*Finding
}

// Header returns the header for a record about the given moment.
func (l *Ledger) Header(t record.Type, at Moment) record.Header {
	return record.Header{Type: t, Conn: l.Conn, Client: l.Client, Frame: at.Frame, Time: record.Seconds(at.Time)}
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
	f.Header, f.Kind, f.Severity = l.Header(record.TypeFinding, at), kind, kind.Severity()
	f.Extend(at)
	return f
}

// Release settles the findings that have been held long enough.
func (l *Ledger) Release() {
	l.release(func(f *Finding) bool { return l.Now-f.touched > f.quiet+causeWait })
}

// ReleaseAll settles every finding.
func (l *Ledger) ReleaseAll() { l.release(func(*Finding) bool { return true }) }

// Retract drops the held errors from the given time on, since they turned out
// to compare two different sessions.
func (l *Ledger) Retract(since time.Duration) {
	for _, f := range l.held {
		if f.Start >= since && f.Severity == record.SeverityError && f.Kind != record.KindMalformed && !f.isCause {
			f.Draft = true
		}
	}
}

func (l *Ledger) release(due func(*Finding) bool) {
	var ready []*Finding
	for i, f := range l.held {
		if due(f) || len(l.held)-i > maxHeld {
			f.released = true
			if !f.Draft {
				f.Cause = l.causeOf(f)
				ready = append(ready, f)
			}
		}
	}
	l.held = slices.DeleteFunc(l.held, func(f *Finding) bool { return f.released })
	slices.SortStableFunc(ready, causesFirst)
	for _, f := range ready {
		l.errors, l.warnings = tally(f, l.errors, l.warnings)
		l.Entries = append(l.Entries, Entry{Finding: f})
	}
	l.recent = append(l.recent, ready...)
	l.recent = slices.Delete(l.recent, 0, max(0, len(l.recent)-maxRecent))
}

// Held returns the findings that are not yet settled, as they stand.
func (l *Ledger) Held() []*record.Finding {
	var held []*record.Finding
	for _, f := range l.held {
		if !f.Draft {
			held = append(held, f.Record())
		}
	}
	return held
}

// Tally counts the errors and warnings so far, settled or not.
func (l *Ledger) Tally() (errors, warnings int) {
	errors, warnings = l.errors, l.warnings
	for _, f := range l.held {
		errors, warnings = tally(f, errors, warnings)
	}
	return errors, warnings
}

func tally(f *Finding, errors, warnings int) (int, int) {
	switch {
	case f.Draft:
	case f.Severity == record.SeverityError:
		errors++
	case f.Severity == record.SeverityWarning:
		warnings++
	}
	return errors, warnings
}
