package ledger

import (
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// trouble is a finding that lasts from one time to another, in milliseconds.
type trouble struct {
	kind     record.Kind
	from, to int64
	dir      decode.Direction
	draft    bool
}

func during(kind record.Kind, from, to int64) trouble {
	return trouble{kind: kind, from: from, to: to, dir: decode.ClientToServer}
}

func (tr trouble) towardsClient() trouble {
	tr.dir = decode.ServerToClient
	return tr
}

func (tr trouble) tooSlight() trouble {
	tr.draft = true
	return tr
}

func (tr trouble) open(l *Ledger) *Finding {
	f := l.Open(tr.kind, Moment{Frame: tr.from, Time: time.Duration(tr.from) * time.Millisecond}, 0)
	f.Extend(Moment{Frame: tr.to, Time: time.Duration(tr.to) * time.Millisecond})
	f.Dir = new(tr.dir)
	f.Draft = tr.draft
	return f
}

const noCause = -1

// causeAmong returns the index of the candidate that becomes the effect's cause.
func causeAmong(effect trouble, candidates ...trouble) int {
	l := &Ledger{}
	found := effect.open(l)
	var opened []*Finding
	for _, candidate := range candidates {
		opened = append(opened, candidate.open(l))
	}
	l.ReleaseAll()
	return slices.Index(opened, found.Cause)
}

// The table of causes in docs/analysis.md. No other pair of kinds is linked.
func TestWhichKindsCanLeadToWhich(t *testing.T) {
	causesOf := map[record.Kind][]record.Kind{
		record.KindInputLost:       {record.KindPacketLoss},
		record.KindMisprediction:   {record.KindDesync, record.KindInputLost, record.KindHistoryConflict, record.KindTamper, record.KindInputLate},
		record.KindEventStalled:    {record.KindPacketLoss, record.KindSilence, record.KindLatencySpike, record.KindServerStall, record.KindMTUBlackHole, record.KindAckStuck},
		record.KindPacketLoss:      {record.KindMTUBlackHole, record.KindAckStuck, record.KindTrafficBurst},
		record.KindLatencySpike:    {record.KindTrafficBurst},
		record.KindHeadOfLine:      {record.KindPacketLoss, record.KindMTUBlackHole},
		record.KindInputLate:       {record.KindServerStall, record.KindClockDrift, record.KindPacketLoss, record.KindLatencySpike},
		record.KindInputBacklog:    {record.KindServerStall, record.KindServerSlow, record.KindClockDrift, record.KindPacketLoss, record.KindSilence},
		record.KindSilence:         {record.KindServerStall},
		record.KindBaselineMissing: {record.KindCaptureGap, record.KindMalformed, record.KindPacketLoss},
	}
	for _, effect := range record.Kinds() {
		for _, cause := range record.Kinds() {
			linked := causeAmong(during(effect, 1000, 2000), during(cause, 900, 1100)) != noCause
			if want := slices.Contains(causesOf[effect], cause); linked != want {
				t.Errorf("%s leads to %s: %v, want %v", cause, effect, linked, want)
			}
		}
	}
}

func TestWhichFindingIsTheCause(t *testing.T) {
	inputLost := during(record.KindInputLost, 5000, 6000)
	misprediction := during(record.KindMisprediction, 5000, 6000)
	eventStalled := during(record.KindEventStalled, 5000, 8000)
	baselineMissing := during(record.KindBaselineMissing, 5000, 6000).towardsClient()
	loss := func(from, to int64) trouble { return during(record.KindPacketLoss, from, to) }
	desync := func(from, to int64) trouble { return during(record.KindDesync, from, to) }
	type among = []trouble

	for _, row := range []struct {
		name       string
		effect     trouble
		candidates among
		want       int
	}{
		{"inputs are lost to loss towards the server", inputLost, among{loss(5000, 6000)}, 0},
		{"not to loss towards the client", inputLost, among{loss(5000, 6000).towardsClient()}, noCause},
		{"a baseline goes missing by loss towards the client", baselineMissing, among{loss(4900, 5000).towardsClient()}, 0},
		{"not by loss towards the server", baselineMissing, among{loss(4900, 5000)}, noCause},
		{"an event stalls by loss in either direction", eventStalled, among{loss(5000, 6000).towardsClient()}, 0},

		{"a cause may be noticed 250 ms after its effect", inputLost, among{loss(5250, 6000)}, 0},
		{"but no later", inputLost, among{loss(5251, 6000)}, noCause},
		{"inputs may be lost 250 ms after the loss ends", inputLost, among{loss(4000, 4750)}, 0},
		{"but not 251 ms after", inputLost, among{loss(4000, 4749)}, noCause},
		{"a misprediction may follow 1.5 s after its cause", misprediction, among{desync(3000, 3500)}, 0},
		{"but not 1.501 s after", misprediction, among{desync(3000, 3499)}, noCause},
		{"trouble at any time during a stall prolongs it", eventStalled, among{loss(7900, 9000)}, 0},
		{"trouble before or after a stall does not", eventStalled, among{loss(4000, 4999), loss(8001, 9000)}, noCause},

		{"a burst fits more closely than the lasting loss around it", inputLost, among{loss(0, 20000), loss(4900, 6000)}, 1},
		{"the closest in time wins, whatever its kind", misprediction, among{desync(4000, 4100), during(record.KindInputLost, 4800, 4900)}, 1},
		{"trouble too slight to report is no cause", inputLost, among{loss(5000, 6000).tooSlight()}, noCause},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := causeAmong(row.effect, row.candidates...); got != row.want {
				t.Errorf("the cause is candidate %d, want %d", got, row.want)
			}
		})
	}
}

func TestACauseIsWrittenBeforeItsEffects(t *testing.T) {
	l := &Ledger{}
	during(record.KindMisprediction, 5100, 5200).open(l)
	during(record.KindInputLost, 5000, 5100).open(l)
	during(record.KindPacketLoss, 5050, 5100).open(l)
	l.ReleaseAll()

	var got []record.Kind
	for _, entry := range l.Entries {
		got = append(got, entry.Finding.Kind)
	}
	want := []record.Kind{record.KindPacketLoss, record.KindInputLost, record.KindMisprediction}
	if !slices.Equal(got, want) {
		t.Errorf("the order is %v, want %v", got, want)
	}
}

func TestAFindingThatIsAlreadySettledCanBeACause(t *testing.T) {
	l := &Ledger{}
	cause := during(record.KindPacketLoss, 5000, 6000).open(l)
	l.ReleaseAll()
	effect := during(record.KindInputLost, 5000, 6000).open(l)
	l.ReleaseAll()
	if effect.Cause != cause {
		t.Errorf("the cause is %+v", effect.Cause)
	}
}
