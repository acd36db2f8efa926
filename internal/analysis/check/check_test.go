package check

import (
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

func TestVerdicts(t *testing.T) {
	verified := &record.Connection{Protocol: "game", Packets: 10, VerifiedTicks: 5}
	unverified := &record.Connection{Protocol: "game", Packets: 10}
	unknown := &record.Connection{Protocol: record.UnknownProtocol, Packets: 10}
	unread := &record.Connection{Protocol: "game", Packets: 10}
	unread.C2S.Truncated = 6
	unread.S2C.Malformed = 4

	for name, test := range map[string]struct {
		conn    *record.Connection
		finding record.Kind
		rule    Rule
		broke   bool
		want    Verdict
	}{
		"no finding":                      {conn: verified, rule: "desync", want: Passed},
		"the kind named":                  {conn: verified, finding: record.KindDesync, rule: "desync", want: Failed},
		"another kind":                    {conn: verified, finding: record.KindTamper, rule: "desync", want: Passed},
		"a worse severity":                {conn: verified, finding: record.KindDesync, rule: "warning", want: Failed},
		"a milder severity":               {conn: verified, finding: record.KindPacketLoss, rule: "error", want: Passed},
		"a kind from a later version":     {conn: verified, finding: "novel", rule: "info", want: Passed},
		"no known protocol":               {conn: unknown, rule: "error", want: NoGameTraffic},
		"no packet decoded":               {conn: unread, rule: "error", want: Unreadable},
		"a broken simulation":             {conn: verified, rule: "error", broke: true, want: SimulationBroke},
		"a finding before it broke":       {conn: verified, finding: record.KindDesync, rule: "error", broke: true, want: SimulationBroke},
		"desync named, and no replay":     {conn: unverified, rule: "desync", want: NotAnalysed},
		"a severity does not need replay": {conn: unverified, rule: "error", want: Passed},
	} {
		summary := &inspect.Summary{Connections: []*record.Connection{test.conn}}
		if test.finding != "" {
			summary.Findings = []*record.Finding{{Kind: test.finding}}
		}
		got := Judge(summary, Gate{Rules: []Rule{test.rule}, SimulationBroke: test.broke})
		if got.Verdict != test.want || (test.want == Failed && len(got.Failing) == 0) {
			t.Errorf("%s: got %+v, want the verdict %d", name, got, test.want)
		}
	}
}

func TestAPartlyCheckedCapture(t *testing.T) {
	replayed := func(status record.AnalysisStatus, seconds float64) *record.Connection {
		return &record.Connection{Protocol: "game", Packets: 1000, EndTime: seconds, Analyses: []record.Analysis{
			{Kinds: []record.Kind{record.KindDesync}, Status: status},
		}}
	}
	full, half := replayed(record.AnalysisRan, 60), replayed(record.AnalysisPartial, 60)
	few, short := replayed(record.AnalysisInsufficient, 60), replayed(record.AnalysisOff, 1)
	named, simulated := Gate{Rules: []Rule{"desync"}}, Gate{Rules: []Rule{"error"}, Simulated: true}
	for name, test := range map[string]struct {
		gate  Gate
		games []*record.Connection
		want  Verdict
	}{
		"most ticks":                       {named, []*record.Connection{half}, Passed},
		"a few ticks":                      {named, []*record.Connection{few}, NotAnalysed},
		"one connection of three":          {named, []*record.Connection{full, full, few}, NotAnalysed},
		"a brief connection beside others": {named, []*record.Connection{full, short}, Passed},
		"a brief connection alone":         {named, []*record.Connection{short}, NotAnalysed},
		"a simulation that is never used":  {simulated, []*record.Connection{few}, NotAnalysed},
		"a simulation for one of two":      {simulated, []*record.Connection{full, few}, Passed},
	} {
		if got := Judge(&inspect.Summary{Connections: test.games}, test.gate); got.Verdict != test.want {
			t.Errorf("%s: got the verdict %d, want %d", name, got.Verdict, test.want)
		}
	}
}
