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
		"no packet decoded":               {conn: unread, rule: "error", want: NoGameTraffic},
		"a broken simulation":             {conn: verified, rule: "error", broke: true, want: SimulationBroke},
		"a finding before it broke":       {conn: verified, finding: record.KindDesync, rule: "error", broke: true, want: Failed},
		"desync named, and no replay":     {conn: unverified, rule: "desync", want: NothingVerified},
		"a severity does not need replay": {conn: unverified, rule: "error", want: Passed},
	} {
		summary := &inspect.Summary{Connections: []*record.Connection{test.conn}}
		if test.finding != "" {
			summary.Findings = []*record.Finding{{Kind: test.finding}}
		}
		got := Judge(summary, []Rule{test.rule}, test.broke)
		if got.Verdict != test.want || (len(got.Failing) > 0) != (test.want == Failed) {
			t.Errorf("%s: got %+v, want the verdict %d", name, got, test.want)
		}
	}
}
