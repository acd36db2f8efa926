package smoothing

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// firstPass is what must be known of the whole capture before anything is
// measured: each connection's timing, and the fates of its snapshots.
type firstPass struct {
	options Options
	// A connection's survey is open until its record comes.
	open   map[int]*openSurvey
	closed map[int]surveyed
	fates  fates
}

type openSurvey struct {
	Survey
	ownKnown bool
}

type surveyed struct {
	timing Timing
	// err says why there is no timing.
	err error
	// ownKnown says that the snapshots show which entity is the client's own.
	ownKnown bool
}

func newFirstPass(options Options) firstPass {
	return firstPass{options: options, open: map[int]*openSurvey{}, closed: map[int]surveyed{}, fates: fates{}}
}

// Wants is part of [inspect.Watcher].
func (*firstPass) Wants() []record.Type { return []record.Type{record.TypeSnapshot, record.TypePacket} }

// Watch is part of [inspect.Watcher].
func (p *firstPass) Watch(rec record.Record) {
	switch rec := rec.(type) {
	case *record.Packet:
		if rec.Captured && rec.Dir == decode.ServerToClient {
			p.fates.set(rec.Frame, fateOf(rec.Fate))
		}
	case *record.Snapshot:
		survey := p.open[rec.Conn]
		if survey == nil {
			survey = &openSurvey{}
			p.open[rec.Conn] = survey
		}
		survey.Add(rec)
		survey.ownKnown = survey.ownKnown || rec.Player != nil
	case *record.Connection:
		if p.open[rec.Conn] != nil {
			p.closed[rec.Conn] = p.surveyOf(rec)
			delete(p.open, rec.Conn)
		}
	}
}

func (p *firstPass) surveyOf(conn *record.Connection) surveyed {
	survey := p.open[conn.Conn]
	if survey != nil {
		timing, err := survey.Timing(p.options.roundTrip(conn.RTT))
		return surveyed{timing: timing, err: err, ownKnown: survey.ownKnown}
	}
	if result, found := p.closed[conn.Conn]; found {
		return result
	}
	return surveyed{err: ErrNoSnapshots}
}

// Fate says whether a snapshot reached the client.
type Fate uint8

// The fates. A snapshot that no ack covers is unconfirmed.
const (
	Unconfirmed Fate = iota
	Arrived
	Lost
)

func fateOf(packet record.PacketFate) Fate {
	switch {
	case packet.Lost():
		return Lost
	case packet == record.PacketUnknown:
		return Unconfirmed
	}
	return Arrived
}

const pageFrames = 256

// fates holds a byte for each frame, in pages.
type fates map[int64]*[pageFrames]Fate

func (f fates) set(frame int64, fate Fate) {
	page := f[frame/pageFrames]
	if page == nil {
		page = &[pageFrames]Fate{}
		f[frame/pageFrames] = page
	}
	page[uint64(frame)%pageFrames] = fate
}

func (f fates) of(frame int64) Fate {
	if page := f[frame/pageFrames]; page != nil {
		return page[uint64(frame)%pageFrames]
	}
	return Unconfirmed
}
