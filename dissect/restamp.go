package dissect

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/connection"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/internal/stream/ends"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A timestamp is in doubt if it is backLeap before the last, or forwardLeap after.
	backLeap    = 100 * time.Millisecond
	forwardLeap = time.Second
	// Interfaces that share a file are out of order by far less than largeLeap.
	largeLeap = 10 * time.Second
	// The datagrams after a leap are held for lookAhead, to see how they go on.
	lookAhead = 250 * time.Millisecond
	maxHeld   = 4096
	// busyRun datagrams in a row, each within lookAhead of the last, make a pause odd.
	busyRun = 16
	// Up to maxStrays frames in a row have wrong timestamps of their own.
	maxStrays      = 8
	maxClockFaults = 10
)

// restamper takes the leaps out of the capture's clock, before the datagrams are
// sorted into flows. It changes Elapsed, and leaves Time as it was captured.
type restamper struct {
	flows *flowTable
	// offset is added to every timestamp.
	offset time.Duration
	// previous is the time of the datagram passed on last, and latest the highest so far.
	previous, latest time.Duration
	busy             int
	// held starts with a datagram whose timestamp is in doubt.
	held []decode.Datagram
	// nextProbe keeps a file that is forever out of order from being slow.
	nextProbe time.Duration
	faults    int
}

func (r *restamper) add(datagram *decode.Datagram) {
	datagram.Elapsed += r.offset
	r.take(datagram)
}

func (r *restamper) take(datagram *decode.Datagram) {
	if len(r.held) == 0 && !r.inDoubt(datagram) {
		r.pass(datagram)
		return
	}
	held := *datagram
	held.Payload = bytes.Clone(datagram.Payload)
	r.held = append(r.held, held)
	ahead := (held.Elapsed - r.held[0].Elapsed).Abs()
	if ahead >= lookAhead || len(r.held) == maxHeld || r.returns(len(r.held)-1) {
		r.decide()
	}
}

func (r *restamper) inDoubt(datagram *decode.Datagram) bool {
	at := datagram.Elapsed
	pause := at - r.latest - datagram.LeftOut
	return r.previous-at >= backLeap || pause >= largeLeap || (pause >= forwardLeap && r.busy >= busyRun)
}

func (r *restamper) pass(datagram *decode.Datagram) {
	r.busy++
	if datagram.Elapsed-r.latest > lookAhead {
		r.busy = 0
	}
	r.previous = datagram.Elapsed
	r.latest = max(r.latest, datagram.Elapsed)
	r.flows.moves.add(datagram)
}

// flush passes on whatever is held, at the end of the capture.
func (r *restamper) flush() {
	for len(r.held) > 0 {
		r.decide()
	}
}

// returns reports whether a held datagram undoes most of the leap.
func (r *restamper) returns(i int) bool {
	if i == 0 {
		return false
	}
	leap := r.held[0].Elapsed - r.previous
	undone := r.held[i-1].Elapsed - r.held[i].Elapsed
	return (leap - undone).Abs() < leap.Abs()/2
}

// decide corrects the held datagrams if the clock is at fault, and passes them on.
func (r *restamper) decide() {
	r.flows.moves.release(true)
	held := r.held
	last := len(held) - 1
	returned := r.returns(last)
	r.held = nil
	// The last may have ended the wait with a leap of its own.
	after := held
	if returned || (held[last].Elapsed-held[0].Elapsed).Abs() > 2*lookAhead {
		after = held[:last]
	}

	leap := held[0].Elapsed - r.previous
	switch {
	case returned && len(after) <= maxStrays && (leap > 0 || r.isFault(after, leap)):
		r.restampStrays(after, leap, held[last].Elapsed)
	case !returned && r.isFault(after, leap):
		r.shift(held, leap)
	}
	r.pass(&held[0])
	for i := range held[1:] {
		r.take(&held[1+i])
	}
}

// isFault reports whether the datagrams after a leap show that the clock made it.
func (r *restamper) isFault(after []decode.Datagram, leap time.Duration) bool {
	if leap <= -largeLeap {
		// Another capture may be appended, whose own times are right.
		goesOn := slices.ContainsFunc(after, func(d decode.Datagram) bool { return r.flows.of(&d) != nil })
		return goesOn || after[0].Elapsed < 0
	}
	if r.latest < r.nextProbe {
		return false
	}
	r.nextProbe = r.latest + forwardLeap
	runOn := map[netip.Addr]bool{}
	for _, f := range r.gamesIn(after) {
		own := slices.DeleteFunc(slices.Clone(after), func(d decode.Datagram) bool { return r.flows.of(&d) != f })
		analysis := r.analysisOf(f)
		if leap < 0 && analysis.SteppedBack(own) {
			return true
		}
		if leap > 0 && analysis.RunsOn(r.latest, own) {
			runOn[analysis.Ledger.Client.Addr()] = true
		}
	}
	// Two ends may well pause together for a moment, but not several machines.
	// Traffic that a filter left out shared the pause, if it too goes on right after it.
	othersPaused := len(after) > 1 && slices.ContainsFunc(after[1:], func(d decode.Datagram) bool { return d.LeftOut > 0 })
	return len(runOn) > 1 || (len(runOn) == 1 && (leap >= largeLeap || othersPaused))
}

// gamesIn returns the first few recognised connections among some datagrams.
func (r *restamper) gamesIn(datagrams []decode.Datagram) (games []*flow) {
	const enough = 4
	for i := 0; i < len(datagrams) && len(games) < enough; i++ {
		if f := r.flows.of(&datagrams[i]); f != nil && f.game != nil && !slices.Contains(games, f) {
			games = append(games, f)
		}
	}
	return games
}

// analysisOf returns a flow's analysis, once it has had every datagram passed on so far.
func (r *restamper) analysisOf(f *flow) *connection.Connection {
	_ = r.flows.Flush() // The error stays, and the next call returns it.
	return f.lane.analysis
}

// due returns the likely true time of a datagram that follows those passed on.
func (r *restamper) due(datagram *decode.Datagram) time.Duration {
	f := r.flows.of(datagram)
	if f == nil || f.lane == nil || r.faults >= maxClockFaults {
		return r.previous
	}
	due := r.analysisOf(f).Due(ends.Direction(datagram, f.server))
	return min(max(due, r.previous), r.previous+lookAhead)
}

func (r *restamper) restampStrays(strays []decode.Datagram, leap, next time.Duration) {
	due := min(r.due(&strays[0]), next)
	for i := range strays {
		strays[i].Elapsed = due
	}
	first, last := strays[0].Frame, strays[len(strays)-1].Frame
	r.report(&strays[0], leap, fmt.Sprintf("The capture's clock puts %s %s %s %s the frames on both sides; the time is estimated instead.",
		words.Plural(len(strays), "frame", "frames"), words.Range(first, last), words.Duration(leap.Abs()), beforeOrAfter(leap)))
}

func beforeOrAfter(leap time.Duration) string {
	if leap < 0 {
		return "before"
	}
	return "after"
}

func (r *restamper) shift(held []decode.Datagram, leap time.Duration) {
	correction := r.due(&held[0]) - held[0].Elapsed
	r.offset += correction
	for i := range held {
		held[i].Elapsed += correction
	}
	what := fmt.Sprintf("The capture's clock steps back by %s at frame %d", words.Duration(-leap), held[0].Frame)
	if leap > 0 {
		what = fmt.Sprintf("The capture's clock leaps by %s at frame %d with no packet missing, unless all ends were paused together",
			words.Duration(leap), held[0].Frame)
	}
	r.report(&held[0], leap, what+". Later times are shown without the step.")
}

func (r *restamper) report(first *decode.Datagram, leap time.Duration, message string) {
	r.faults++
	if r.faults > maxClockFaults {
		return
	}
	if r.faults == maxClockFaults {
		message += " Further faults of the clock are corrected without a finding."
	}
	at := ledger.Moment{Frame: first.Frame, Time: first.Elapsed}
	r.flows.clockFaults = append(r.flows.clockFaults, &connection.ClockFault{At: at, Leap: leap, Message: message})
}
