package export_test

import (
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
)

func TestTheSummarySaysWhatItsTablesCannotShow(t *testing.T) {
	for want, c := range map[string]record.Connection{
		"conn 2: This is the same traffic as conn 1":                 {Protocol: "game", SameAs: 1},
		"conn 2: The figures leave out 3 datagrams of other traffic": {Protocol: "game", C2S: record.Traffic{Other: 1}, S2C: record.Traffic{Other: 2}},
		"is the server is a guess":                                   {Protocol: record.UnknownProtocol, RolesGuessed: true},
	} {
		c.Conn = 2
		summary := export.Summary{Capture: &record.Capture{}, Connections: []*record.Connection{&c}}
		var text strings.Builder
		if err := summary.WriteText(&text); err != nil || !strings.Contains(text.String(), want) {
			t.Errorf("want %q, and got error %v and\n%s", want, err, &text)
		}
	}
}
