package compare

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/inspect"
)

// ErrNoPlayers is returned for a capture that has nothing to compare.
var ErrNoPlayers = errors.New("there is no connection to compare")

// Run is what is kept of one capture, so that the capture can be closed before the other is read.
type Run struct {
	Capture       *record.Capture `json:"capture"`
	Protocols     []string        `json:"protocols"`
	Players       int             `json:"players"`
	PlayerSeconds float64         `json:"player_seconds"`

	figures  [len(measures)]*estimate
	findings map[record.Kind]findingRate
	// breakdown is nil if the packets cannot be read.
	breakdown *breakdown
	slices    int
}

// player is a connection and its seconds.
type player struct {
	*record.Connection
	history *history
	whole   *stretch
}

// Recorder follows the first pass over a capture, as an [inspect.Watcher].
type Recorder struct {
	times     inspect.TimeRange
	histories map[int]*history
}

// NewRecorder returns a recorder of the whole seconds within a range of time.
func NewRecorder(times inspect.TimeRange) *Recorder {
	return &Recorder{times: upTo(math.Ceil(times.From), math.Floor(times.To)), histories: map[int]*history{}}
}

// Wants is part of [inspect.Watcher].
func (*Recorder) Wants() []record.Type { return []record.Type{record.TypeSeries} }

// Watch is part of [inspect.Watcher].
func (r *Recorder) Watch(rec record.Record) {
	switch rec := rec.(type) {
	case *record.Series:
		if !r.times.Holds(rec.Time) {
			return
		}
		if r.histories[rec.Conn] == nil {
			r.histories[rec.Conn] = newHistory(0)
		}
		r.histories[rec.Conn].add(int64(rec.Time), stretchOf(rec))
	case *record.Connection:
		// A copy from behind a NAT would count its player twice.
		isStray := rec.Protocol == record.UnknownProtocol && figures.Brief(rec)
		if isStray || rec.SameAs != 0 {
			delete(r.histories, rec.Conn)
		}
	}
}

// Finish sums up some of the connections and findings of the capture that was watched.
func (r *Recorder) Finish(ctx context.Context, capture *inspect.Capture, connections []*record.Connection, findings []*record.Finding) (*Run, error) {
	if !capture.HasBytes() {
		return nil, errors.New("a comparison needs the packets, and this bug report is shown from its stored records")
	}
	players := r.playersOf(connections)
	if len(players) == 0 {
		return nil, ErrNoPlayers
	}
	all := newHistory(0)
	for _, p := range players {
		all.merge(p.history)
	}
	run := &Run{Capture: capture.Overview().Capture, Players: len(players), PlayerSeconds: *rounded(all.whole().playerSeconds), slices: len(all.slices)}
	for _, p := range players {
		p.history.widen(all.shift)
		if stack := figures.Stack(p.Connection); !slices.Contains(run.Protocols, stack) {
			run.Protocols = append(run.Protocols, stack)
		}
	}
	slices.Sort(run.Protocols)
	for i := range measures {
		run.figures[i] = estimateFigure(i, players, all.keys())
	}
	run.findings = rateFindings(findings, players, all)
	var err error
	run.breakdown, err = measureBreakdown(ctx, capture, players, all, r.times)
	return run, err
}

// playersOf leaves out brief connections, such as status queries, unless they are all there is.
func (r *Recorder) playersOf(connections []*record.Connection) []player {
	var all []player
	for _, c := range figures.Players(connections) {
		if h := r.histories[c.Conn]; h != nil && h.whole().playerSeconds > 0 {
			all = append(all, player{c, h, h.whole()})
		}
	}
	lasting := slices.DeleteFunc(slices.Clone(all), func(p player) bool { return figures.Brief(p.Connection) })
	if len(lasting) > 0 {
		return lasting
	}
	return all
}

// mostly reports whether a test holds for nine tenths of the time played, so that
// one odd connection among hundreds does not put a run's figure in doubt.
func mostly(players []player, test func(*record.Connection) bool) bool {
	var passing, all float64
	for _, p := range players {
		all += p.whole.playerSeconds
		if test(p.Connection) {
			passing += p.whole.playerSeconds
		}
	}
	return passing >= 0.9*all
}
