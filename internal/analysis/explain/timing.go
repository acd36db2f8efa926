package explain

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// What usually fixes each kind of trouble with time.
const (
	lateAdvice = "The usual fix is for the server to tell each client its margin, and for the client to run further ahead until that covers the jitter. " +
		"A deeper history does not help, since its copies come later still."
	skippedAdvice = "The client is not at fault. The usual fix is for the server to read its socket before it steps the ticks that it owes."
	backlogAdvice = "Each queued input adds a tick to the delay that the player feels. The usual fix is for the server to step more than one input " +
		"in a tick while some are queued, or to have the client slow down until the queue is empty."
	driftAdvice = "Hardware clocks differ by about 0.01%, so this points to the code, such as a rounded tick length or a loop that sleeps a fixed time. " +
		"The usual fix is to carry the remainder from tick to tick, and to steer the client's pace by feedback from the server."
	stallAdvice = "The usual causes are blocking work on the tick's thread, such as loading, saving or a lookup, and garbage collection. " +
		"Profile the server at this time, and move that work off the thread."
	slowAdvice = "The usual cause is more work in a tick than fits its interval, or a host that withholds processor time. " +
		"Profile the server at this time, and spread the work or lower the tick rate."
)

// inputOf returns the record of an input tick of the finding's epoch, or nil.
func (t *telling) inputOf(tick int64) *record.Input {
	return first(t.inputs, func(in *record.Input) bool { return in.Epoch == t.finding.Epoch && in.Tick == tick })
}

func (t *telling) inputLate() {
	run, ok := t.ticks()
	late := where(t.inputsOf(run), func(in *record.Input) bool { return in.Late })
	if !ok || len(late) == 0 {
		return
	}
	before := t.inputOf(run.first - 1)
	if named := first(t.snapshots, func(s *record.Snapshot) bool {
		return s.LastInput != nil && *s.LastInput >= run.first && s.Time >= t.finding.Time-margin
	}); named != nil && late[0].Margin != nil {
		text := ""
		if before != nil && before.Margin != nil && !before.Late {
			text = " The input before it was " + duration(*before.Margin/1000) + " early."
		}
		t.remark(Inferred, []int64{named.Frame, late[0].Frame}, "Input %d reached the server %s after its tick, which the snapshot of server tick %d reports as applied.%s",
			late[0].Tick, duration(-*late[0].Margin/1000), named.Tick, text)
	}
	// The server's rule is told for the first unbroken row of them.
	row := 1
	for row < len(late) && late[row].Tick == late[row-1].Tick+1 {
		row++
	}
	t.substitution(ticks{run.epoch, late[0].Tick, late[row-1].Tick}, late[:row], before)
	if next := t.inputOf(run.last + 1); next != nil && next.Margin != nil && !next.Late {
		t.add(Observed, next.Time, []int64{next.Frame}, "From input %d on they come in time again.", next.Tick)
	}
}

func (t *telling) inputBacklog() {
	run, _ := t.ticks()
	timed := where(t.inputsOf(run), func(in *record.Input) bool { return in.Wait != nil || in.Margin != nil })
	if len(timed) == 0 {
		return
	}
	wait := func(in *record.Input) string { return duration(*cmp.Or(in.Wait, in.Margin) / 1000) }
	from, to := timed[0], timed[len(timed)-1]
	t.remark(Inferred, ends(timed), "Input %d waited %s at the server, and input %d waited %s. The acks show that they had arrived, so the delay is not the network's.",
		from.Tick, wait(from), to.Tick, wait(to))
}

func (t *telling) clockDrift() {
	timed := where(during(t.inputs, t.span()), func(in *record.Input) bool { return in.Margin != nil })
	if len(timed) < 2 {
		return
	}
	from, to := timed[0], timed[len(timed)-1]
	t.remark(Inferred, ends(timed), "The inputs' margin went from %+.0f ms at input %d to %+.0f ms at input %d.", *from.Margin, from.Tick, *to.Margin, to.Tick)
}

func (t *telling) serverStall() {
	f := t.finding
	sent := where(during(t.packets[decode.ClientToServer], t.span()), func(p *record.Packet) bool { return p.Captured })
	if len(sent) > 0 {
		t.remark(Inferred, ends(sent), "The capture has %s from the client in that time, so it was running. "+
			"When the snapshots resume, they answer the newest of those, so the network had not held them back.", words.Count(len(sent), "packet"))
	}
	// The stall began within one interval after its first frame.
	const lead, lag = 0.25, 0.1
	joined := where(t.overview.Connections, func(c *record.Connection) bool {
		sameServer := t.connection != nil && c.Server == t.connection.Server && c.Conn != t.conn
		return sameServer && inspect.Between(f.Time-lead, f.Time+lag).Holds(c.Time)
	})
	if len(joined) > 0 {
		c := slices.MaxFunc(joined, byTime)
		t.remark(Coincidence, []int64{c.Frame}, "The stall began just as connection %d first reached the server, so look at what the server does when a client joins.", c.Conn)
	}
}

func (t *telling) serverSlow() {
	snapshots := during(t.snapshots, t.span())
	if len(snapshots) < 2 {
		return
	}
	from, to := snapshots[0], snapshots[len(snapshots)-1]
	t.remark(Inferred, ends(snapshots), "Server ticks %d to %d took %s. The server's answers did not age by the time lost, so no queue in the network explains it.",
		from.Tick, to.Tick, duration(to.Time-from.Time))
}

// lateMeaning gives the advice for late inputs, which depends on who made them late.
func (t *telling) lateMeaning() string {
	if slices.ContainsFunc(t.overview.Findings, func(f *record.Finding) bool {
		return f.ID != 0 && f.ID == t.finding.Cause && f.Kind == record.KindServerStall
	}) {
		return skippedAdvice
	}
	return lateAdvice
}
