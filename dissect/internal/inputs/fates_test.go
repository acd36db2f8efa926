package inputs

import (
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// The rules of "Inputs" in docs/analysis.md. Each row gives the fate of input 10,
// which travels in the first three packets listed; see [scenario].
type rule struct {
	name  string
	given scenario
	want  string
}

func checkRules(t *testing.T, rules []rule) {
	t.Helper()
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) {
			if got := rule.given.play(t).fate; got != rule.want {
				t.Errorf("the input is %q, want %q", got, rule.want)
			}
		})
	}
}

func TestAnInputTakesItsFateFromItsPackets(t *testing.T) {
	checkRules(t, []rule{
		{"delivered if its first packet arrived",
			scenario{packets: "delivered delivered delivered"}, "delivered"},
		{"delivered whatever became of the later copies",
			scenario{packets: "delivered lost_after lost_before"}, "delivered"},
		{"delivered if its first packet arrived and only the capture missed it",
			scenario{packets: "uncaptured delivered delivered"}, "delivered"},

		{"recovered if its first packet was lost and a later history brought it",
			scenario{packets: "lost_after delivered delivered"}, "recovered"},
		{"recovered even by the last packet to carry it",
			scenario{packets: "lost_before lost_after delivered"}, "recovered"},
		{"recovered by inference if the loss of its first packet is inferred",
			scenario{packets: "lost_after/inferred delivered delivered"}, "recovered, inferred"},

		{"arrived if a later packet brought it and the first may have too",
			scenario{packets: "unknown delivered delivered"}, "arrived"},
		{"arrived if its first packet is missing and no ack says why",
			scenario{packets: "missing delivered delivered"}, "arrived"},
		{"arrived if it was first sent before the capture starts",
			scenario{startsAt: 11}, "arrived"},

		{"lost if every packet that carried it was lost",
			scenario{packets: "lost_after lost_before lost_after"}, "lost"},
		{"lost by inference if any of those losses is inferred",
			scenario{packets: "lost_after lost_after/inferred lost_after"}, "lost, inferred"},

		{"unknown if no ack covers its packets",
			scenario{packets: "unknown unknown unknown"}, "unknown"},
		{"unknown if one of its packets may have arrived",
			scenario{packets: "lost_after unknown lost_after"}, "unknown"},
		{"unknown if the capture ends while it may still be resent",
			scenario{packets: "lost_after lost_after", endsAt: 11}, "unknown"},
		{"unknown if a copy from before the capture may have arrived",
			scenario{packets: "lost_after lost_after lost_after", startsAt: 11}, "unknown"},

		{"a conflict if a later copy differs",
			scenario{rewrittenIn: 12}, "delivered, conflict"},
	})
}

func TestAnInputIsLateIfTheServerHadMovedOn(t *testing.T) {
	checkRules(t, []rule{
		{"late if its only copy arrived after the first packet without it",
			scenario{packets: "lost_after lost_after delivered/13 delivered"}, "recovered, late"},
		{"late if all its copies did",
			scenario{packets: "delivered/13 delivered/14 delivered/13 delivered"}, "delivered, late"},
		{"not late if the packet that overtook it carried it too",
			scenario{packets: "delivered/12 lost_after delivered/13 delivered"}, "delivered"},
		{"not late if another copy came in order",
			scenario{packets: "delivered/13 delivered lost_after delivered"}, "delivered"},
		{"not late if another copy may have come in order",
			scenario{packets: "delivered/13 unknown lost_after delivered"}, "delivered"},
		{"not late unless the first packet without it is known to have arrived",
			scenario{packets: "lost_after lost_after delivered/14 unknown"}, "recovered"},
	})
}

func TestAnInputThatNoCapturedPacketCarriesHasNoRecord(t *testing.T) {
	checkRules(t, []rule{
		{"delivered if its first packet is acked",
			scenario{packets: "uncaptured uncaptured uncaptured"}, "delivered, no record"},
		{"recovered if only a later one is",
			scenario{packets: "lost_before lost_before uncaptured"}, "recovered, no record"},
		{"lost if all were lost",
			scenario{packets: "lost_before lost_before lost_before"}, "lost, no record"},
		{"unknown if no ack covers them",
			scenario{packets: "missing missing missing"}, "unknown, no record"},
		{"lost if all were lost, even where it is not known which carried it",
			scenario{packets: "lost_before lost_before lost_before", twoPerPacket: true}, "lost, no record"},
		{"unknown if one arrived and it is not known which carried it",
			scenario{packets: "lost_before uncaptured lost_before", twoPerPacket: true}, "unknown, no record"},
	})
}

func TestAnInputThatNoCapturedPacketCarriesIsCounted(t *testing.T) {
	given := scenario{packets: "lost_before lost_before lost_before lost_before"}
	want := record.InputCounts{Lost: 2, Recovered: 2, Delivered: lastPacket - 4}
	if got := given.play(t).counts; got != want {
		t.Errorf("the counts are %+v, want %+v", got, want)
	}
}

func TestTheLastInputAppliedStandsInForAckBits(t *testing.T) {
	byClock := decode.Traits{StepsByClock: true}
	checkRules(t, []rule{
		{"it proves the tick that it names",
			scenario{server: &server{}}, "arrived"},
		{"it proves a tick that travelled in all the same packets",
			scenario{server: &server{}, twoPerPacket: true}, "arrived"},
		{"it does not prove a tick that the named one also travelled without",
			scenario{server: &server{overdue: 10 * ms}}, "unknown"},
		{"it overrules a loss that is only inferred",
			scenario{server: &server{}, packets: "lost_after/inferred lost_after/inferred lost_after/inferred"}, "arrived"},
		{"it does not overrule a loss that acks prove",
			scenario{server: &server{}, packets: "lost_after lost_after lost_after"}, "lost"},
		{"it proves nothing if the server steps by its clock",
			scenario{server: &server{}, traits: byClock}, "unknown"},
		{"it proves nothing if the snapshot's ack is short of the input's packets",
			scenario{server: &server{acksBehind: true}}, "unknown"},
	})
}

func TestAnInputIsLostIfTheServerWaitsAndThenLeapsPast(t *testing.T) {
	const absent = "missing missing missing"
	checkRules(t, []rule{
		{"an absent input is lost once it is 100 ms overdue",
			scenario{packets: absent, server: &server{overdue: 100 * ms}}, "lost, inferred, no record"},
		{"an absent input is not lost at 90 ms",
			scenario{packets: absent, server: &server{overdue: 90 * ms}}, "unknown, no record"},
		{"a captured input is lost once it is 250 ms overdue",
			scenario{server: &server{overdue: 250 * ms}}, "lost, inferred"},
		{"a captured input is not lost at 240 ms",
			scenario{server: &server{overdue: 240 * ms}}, "unknown"},
		{"it was only slow if the server goes on with it",
			scenario{server: &server{overdue: 300 * ms, goesOnInOrder: true}}, "arrived"},
		{"a pause in the snapshots is not a wait",
			scenario{server: &server{overdue: 300 * ms, silent: true}}, "unknown"},
		{"it is not lost if a packet that may have carried it is acked",
			scenario{packets: "missing uncaptured missing", twoPerPacket: true, server: &server{overdue: 300 * ms}}, "unknown, no record"},
		{"with ack bits, a leap shows nothing",
			scenario{packets: "unknown unknown unknown", server: &server{overdue: 300 * ms, hasAckBits: true}}, "unknown"},
	})
}

func TestFindingsAboutInputs(t *testing.T) {
	timestamps := decode.Traits{SparseTicks: true}
	for _, row := range []struct {
		name  string
		given scenario
		want  []string
	}{
		{"a loss that the history covers is no finding",
			scenario{packets: "lost_after lost_after"}, nil},
		{"a run of lost inputs is one finding, whether or not they were captured",
			scenario{packets: "lost_before lost_before lost_before lost_after"},
			[]string{"Inputs 10-11 never reached the server: 4 packets in a row were lost and the history holds 3. A depth of 5 would have covered it."}},
		{"an inferred loss says so",
			scenario{packets: "lost_after/inferred lost_after lost_after"},
			[]string{"Input 10 evidently never reached the server: 3 packets in a row were lost and the history holds 3. A depth of 4 would have covered it."}},
		{"a loss beside an unknown fate may be longer",
			scenario{packets: "lost_after lost_after lost_after unknown"},
			[]string{"Input 10 never reached the server: at least 3 packets in a row were lost and the history holds 3. " +
				"More may be lost, since the fate of the inputs beside them is unknown."}},
		{"a gap in timestamps is a loss after five lost packets",
			scenario{packets: "lost_before lost_before lost_before lost_before lost_before", traits: timestamps},
			[]string{"The inputs between ticks 90 and 130 never reached the server: 5 packets in a row are gone, more than the history covers."}},
		{"a gap in timestamps is no loss after four",
			scenario{packets: "lost_before lost_before lost_before lost_before", traits: timestamps}, nil},
		{"a copy that differs is a conflict",
			scenario{rewrittenIn: 12},
			[]string{"The client changed 1 input that it had already sent (tick 10): tick 10 has move 1 in frame 10 but 2 in frame 12."}},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := row.given.play(t).findings; !slices.Equal(got, row.want) {
				t.Errorf("got  %q\nwant %q", got, row.want)
			}
		})
	}
}
