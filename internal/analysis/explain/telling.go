package explain

import (
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// telling is the steps about one finding, or about a moment if finding is nil.
type telling struct {
	*scene
	finding *record.Finding
	// other is the scene of the second connection, for a finding about two.
	other *scene
	// begin is the time of the first step, which no other precedes.
	begin float64
	steps []Step
}

// details add what the records around a finding say. They are called only if
// the scene has all of those. A kind without an entry gets its surroundings.
var details = map[record.Kind]func(*telling){
	record.KindPacketLoss:       (*telling).packetLoss,
	record.KindSilence:          (*telling).silence,
	record.KindLatencySpike:     (*telling).latencySpike,
	record.KindEventStalled:     (*telling).eventStalled,
	record.KindCaptureGap:       (*telling).captureGap,
	record.KindBaselineMissing:  (*telling).baselineMissing,
	record.KindOversize:         (*telling).oversize,
	record.KindInputLost:        (*telling).inputLost,
	record.KindHistoryConflict:  (*telling).historyConflict,
	record.KindMisprediction:    (*telling).misprediction,
	record.KindInputLate:        (*telling).inputLate,
	record.KindInputBacklog:     (*telling).inputBacklog,
	record.KindClockDrift:       (*telling).clockDrift,
	record.KindServerStall:      (*telling).serverStall,
	record.KindServerSlow:       (*telling).serverSlow,
	record.KindDesync:           (*telling).desync,
	record.KindTamper:           (*telling).tamper,
	record.KindBaselineStuck:    (*telling).baselineStuck,
	record.KindStateMismatch:    (*telling).stateMismatch,
	record.KindEntityJitter:     (*telling).entityJitter,
	record.KindChecksumMismatch: (*telling).checksumMismatch,
	record.KindHitDenied:        (*telling).hitDenied,
	record.KindHitBehindCover:   (*telling).hitBehindCover,
	record.KindMTUBlackHole:     (*telling).blackHole,
	record.KindTrafficBurst:     (*telling).trafficBurst,
	record.KindEventLost:        (*telling).eventLost,
	record.KindHeadOfLine:       (*telling).headOfLine,
	record.KindResendStorm:      (*telling).resendStorm,
	record.KindAckStuck:         (*telling).ackStuck,
}

// meanings say what a kind of finding implies, where its message does not.
var meanings = map[record.Kind]string{
	record.KindMalformed: "Nothing in such a datagram is used here. Either it was damaged on the way, " +
		"or its sender writes another version of the format than the one being decoded.",
	record.KindAddressChange: "A NAT that forgets its mapping does this, and so does a change of network. " +
		"A server keeps such a client if it knows it by a token in each packet, and answers the address that it last heard from.",
	record.KindCaptureClock: "This is a fault of the machine that made the capture, and says nothing about the game or the network.",
	record.KindAckInvalid: "Loss, delay and reordering cannot cause this, since it goes by the sender's own numbering. " +
		"It points to the code that writes the acks.",
	record.KindMTUBlackHole:    blackHoleAdvice,
	record.KindTrafficBurst:    burstAdvice,
	record.KindEventLost:       eventLostAdvice,
	record.KindHeadOfLine:      headOfLineAdvice,
	record.KindResendStorm:     resendStormAdvice,
	record.KindAckStuck:        ackStuckAdvice,
	record.KindBaselineInvalid: "A client cannot rebuild a snapshot whose baseline it lacks. It points to how the server picks its baselines.",
	record.KindTamper: "The score is worked out from what the client claimed in this capture. " +
		"It shows claims that the game's rules do not allow, not who or what made them.",
	record.KindInputBacklog:   backlogAdvice,
	record.KindClockDrift:     driftAdvice,
	record.KindServerStall:    stallAdvice,
	record.KindServerSlow:     slowAdvice,
	record.KindHitBehindCover: "The server judges a shot by what the shooter saw, which lags what the victim sees by both of their delays.",
}

func (t *telling) add(basis Basis, at float64, frames []int64, format string, args ...any) {
	frames = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(frames))), func(frame int64) bool { return frame == 0 })
	step := Step{Conn: t.conn, Time: max(at, t.begin), Basis: basis, Text: fmt.Sprintf(format, args...)}
	if len(frames) > 0 {
		step.Frames = frames
	}
	if t.finding != nil {
		step.Finding = t.finding.ID
	}
	t.steps = append(t.steps, step)
}

// remark adds a step that stays with the first, whenever its subject took place.
func (t *telling) remark(basis Basis, frames []int64, format string, args ...any) {
	t.add(basis, t.begin, frames, format, args...)
}

func basisOf(inferred bool) Basis {
	if inferred {
		return Inferred
	}
	return Observed
}

func (t *telling) span() inspect.TimeRange { return inspect.TimesOf(t.finding) }

// ticks returns the input ticks that the finding names.
func (t *telling) ticks() (_ ticks, ok bool) {
	f := t.finding
	if f.Tick == nil || f.EndTick == nil {
		return ticks{}, false
	}
	return ticks{f.Epoch, *f.Tick, *f.EndTick}, true
}

// state adds what the finding itself says.
func (t *telling) state() {
	f := t.finding
	t.remark(basisOf(f.Inferred), f.Frames, "%s", f.Message)
	t.steps[0].Kind = f.Kind
	if len(f.Others) > 0 {
		var others []string
		for _, conn := range f.Others {
			others = append(others, fmt.Sprint(conn))
		}
		t.remark(Observed, nil, "It also involves %s %s.", words.Plural(len(others), "connection", "connections"), shortList(others))
	}
}

func (t *telling) addMeaning() {
	meaning := meanings[t.finding.Kind]
	switch {
	case t.finding.Kind == record.KindInputLate:
		meaning = t.lateMeaning()
	case t.finding.Kind == record.KindAckStuck && t.finding.Cause != 0:
		// The advice lists what it could be, and the cause says what it is.
		meaning = ""
	}
	if meaning != "" {
		t.remark(Inferred, nil, "%s", meaning)
	}
}

func (t *telling) addDetail() {
	f := t.finding
	switch detail := details[f.Kind]; {
	case !t.covers(inspect.Between(f.Time-1, f.EndTime+1)):
	case detail != nil:
		detail(t)
	default:
		t.network(inspect.Between(f.Time-1, min(f.EndTime, f.Time+margin)+1))
	}
}
