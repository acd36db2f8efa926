package figures

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

func packets(counts record.PacketCounts) record.Traffic {
	return record.Traffic{Packets: counts.Delivered + counts.LostAfter + counts.Unknown, Fates: &counts}
}

func expect(t *testing.T, name string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

func TestDirectionLoss(t *testing.T) {
	for _, test := range []struct {
		name             string
		traffic          record.Traffic
		percent, rounded string
	}{
		{"nothing numbered", record.Traffic{Packets: 9}, "", ""},
		{"no loss", packets(record.PacketCounts{Delivered: 100}), "0%", "0.0%"},
		{"one in very many", packets(record.PacketCounts{Delivered: 9999, LostAfter: 1}), "<0.1%", "0.0%"},
		{"every kind of loss", packets(record.PacketCounts{Delivered: 90, Uncaptured: 4, LostAfter: 1, LostBefore: 2, Missing: 3}), "6.0%", "6.0%"},
		{"5% unknown", packets(record.PacketCounts{Delivered: 94, LostAfter: 1, Unknown: 5}), "1.0%", "1.0%"},
		{"6% unknown", packets(record.PacketCounts{Delivered: 93, LostAfter: 1, Unknown: 6}), "≥1.0%", "≥1.0%"},
		{"numbered messages", record.Traffic{Packets: 3, Messages: record.MessageCounts{Captured: 3, Missing: 1}}, "≥25.0%", "≥25.0%"},
	} {
		loss := DirectionLoss(&test.traffic)
		expect(t, test.name, []string{loss.Percent(), loss.PercentRounded()}, []string{test.percent, test.rounded})
		if share, known := test.traffic.Loss(); share != loss.Share() || known != (loss.Sent > 0) {
			t.Errorf("%s: the record's own share is %v, not %v", test.name, share, loss.Share())
		}
	}
}

func TestConnectionLoss(t *testing.T) {
	lossy := packets(record.PacketCounts{Delivered: 90, LostAfter: 10})
	for _, test := range []struct {
		name string
		s2c  record.Traffic
		want Loss
	}{
		{"both directions are pooled", packets(record.PacketCounts{Delivered: 300}), Loss{10, 400, false}},
		{"one bound makes the sum a bound", packets(record.PacketCounts{Unknown: 100}), Loss{10, 200, true}},
		{"so do packets without numbers", record.Traffic{Packets: 1}, Loss{10, 100, true}},
		{"a silent direction hides nothing", record.Traffic{}, Loss{10, 100, false}},
	} {
		if got := ConnectionLoss(&record.Connection{C2S: lossy, S2C: test.s2c}); got != test.want {
			t.Errorf("%s: got %+v, want %+v", test.name, got, test.want)
		}
	}
}

func TestInputsLost(t *testing.T) {
	for _, test := range []struct {
		name   string
		inputs *record.InputCounts
		want   []string
	}{
		{"no inputs", nil, []string{"", "", ""}},
		{"all known", &record.InputCounts{Delivered: 97, Lost: 3}, []string{"3/100", "lost 3 of 100 inputs", "100, 3 lost"}},
		{"a few unknown", &record.InputCounts{Delivered: 95, Lost: 3, Unknown: 2}, []string{"3/100", "lost 3 of 100 inputs", "100, 3 lost, 2 unknown"}},
		{"many unknown", &record.InputCounts{Arrived: 60, Unknown: 40}, []string{"≥0/100", "inputs 0 lost, 40 unknown", "100, 0 lost, 40 unknown"}},
	} {
		expect(t, test.name, []string{InputsLost(test.inputs), InputsLostInWords(test.inputs), InputsLostAndUnknown(test.inputs)}, test.want)
	}
}

func TestRoundTrip(t *testing.T) {
	exact := record.RoundTrip{Mean: 48.6, Min: 40, Max: 70, Jitter: 3.2}
	withWait := exact
	withWait.IncludesWait = true
	const ranged = "48.6 ms, from 40.0 to 70.0, jitter 3.2"
	for _, test := range []struct {
		name string
		rtt  *record.RoundTrip
		want []string
	}{
		{"not measured", nil, []string{"", "", ""}},
		{"exact", &exact, []string{"49 ms", "49 ±3 ms", ranged}},
		{"with the wait to ack", &withWait, []string{"≤49 ms", "≤49 ±3 ms", ranged}},
	} {
		expect(t, test.name, []string{RoundTrip(test.rtt), RoundTripWithJitter(test.rtt), RoundTripWithRange(test.rtt)}, test.want)
	}
}

func TestReplayCoverage(t *testing.T) {
	for _, test := range []struct {
		name        string
		connections []*record.Connection
		want        []string
	}{
		{"no ticks", []*record.Connection{{}}, []string{"", ""}},
		{"all", []*record.Connection{{VerifiedTicks: 10}}, []string{"100%", "100%"}},
		{"all but one", []*record.Connection{{VerifiedTicks: 9999, UnverifiedTicks: 1}}, []string{"99.9%", "99%"}},
		{"only one", []*record.Connection{{VerifiedTicks: 1, UnverifiedTicks: 9999}}, []string{"<0.1%", "0%"}},
		{"two connections", []*record.Connection{{VerifiedTicks: 2}, {UnverifiedTicks: 1}}, []string{"66.7%", "66%"}},
	} {
		coverage := ReplayCoverage(test.connections...)
		expect(t, test.name, []string{coverage.Percent(), coverage.PercentRoundedDown()}, test.want)
	}
}

func TestReplayOff(t *testing.T) {
	for _, test := range []struct {
		name string
		c    record.Connection
		want []string
	}{
		{"on", record.Connection{}, []string{"", ""}},
		{"never ran", record.Connection{ReplayOff: "no rules"}, []string{"unavailable: no rules", "Replay is unavailable: no rules."}},
		{"stopped", record.Connection{ReplayOff: "it ended.", VerifiedTicks: 5}, []string{"stopped: it ended.", "Replay is unavailable: it ended."}},
	} {
		expect(t, test.name, []string{ReplayOff(&test.c), ReplayOffNote(&test.c)}, test.want)
	}
}

func TestTamperScore(t *testing.T) {
	c := &record.Connection{}
	expect(t, "unchecked", []string{TamperScore(c), TamperScoreRoundedUp(c)}, []string{"", ""})
	c.TamperScore = new(2.14)
	expect(t, "checked", []string{TamperScore(c), TamperScoreRoundedUp(c)}, []string{
		fmt.Sprint("the score reached 2.1; the threshold is ", record.TamperThreshold), fmt.Sprint("3 of ", record.TamperThreshold),
	})
}

func TestCountSeverities(t *testing.T) {
	findings := []*record.Finding{
		{Severity: record.SeverityWarning}, {Severity: record.SeverityError}, {Severity: record.SeverityInfo}, {Severity: record.SeverityWarning},
	}
	if errors, warnings := CountSeverities(findings); errors != 1 || warnings != 2 {
		t.Errorf("%d errors and %d warnings", errors, warnings)
	}
}

func TestSizeOfHistory(t *testing.T) {
	got := SizeOfHistory(decode.CompressionKey{Key: 0b1001, Ticks: 16, KeyBits: 16, ValueBits: 8})
	if want := (HistorySize{ValuesSent: 2, SentBits: 32, RawBits: 128}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
