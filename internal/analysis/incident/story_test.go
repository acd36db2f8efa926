package incident

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
)

func outline(stories []Story) string {
	var lines []string
	for _, story := range stories {
		line := fmt.Sprint(story.Incident != nil)
		for _, part := range story.Parts {
			line += fmt.Sprintf(" %s%s×%d", strings.Repeat(">", part.Depth), part.Findings[0].Kind, len(part.Findings))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestStoriesLeadWithTheRootCause(t *testing.T) {
	finding := func(id, conn int, kind record.Kind, cause int) *record.Finding {
		return &record.Finding{Header: record.Header{Conn: conn, Time: float64(id)}, ID: id, Kind: kind, Cause: cause}
	}
	ranked := []*record.Finding{
		finding(7, 3, record.KindDesync, 0),
		finding(2, 1, record.KindInputLost, 1),
		finding(5, 2, record.KindInputLost, 4),
		finding(3, 1, record.KindMisprediction, 2),
		finding(1, 1, record.KindPacketLoss, 0),
		finding(4, 2, record.KindPacketLoss, 0),
		finding(6, 3, record.KindPacketLoss, 0),
	}
	got := outline(Stories(ranked, []Incident{{Findings: []int{1, 2, 3, 4, 5}}}))
	const want = "false desync×1\ntrue packet_loss×2 >input_lost×2 >>misprediction×1\nfalse packet_loss×1"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestACycleOfCausesIsToldOnce(t *testing.T) {
	cycle := []*record.Finding{{ID: 1, Kind: record.KindDesync, Cause: 2}, {ID: 2, Kind: record.KindSilence, Cause: 1}}
	if got, want := outline(Stories(cycle, nil)), "false silence×1 >desync×1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnIncidentNamesTheRootThatItsFindingsShare(t *testing.T) {
	burst := &record.Finding{Header: record.Header{Conn: 1, Time: 4}, ID: 1, Kind: record.KindTrafficBurst}
	findings := []*record.Finding{burst}
	var connections []*record.Connection
	for conn := 1; conn <= 8; conn++ {
		connections = append(connections, &record.Connection{Header: record.Header{Conn: conn}, EndTime: 60})
		findings = append(findings, &record.Finding{Header: record.Header{Conn: conn, Time: 4.2}, ID: 1 + conn, Kind: record.KindLatencySpike, Cause: 1})
	}
	got := Find(connections, findings)
	if len(got) != 1 || !strings.HasSuffix(got[0].Message, "follows from the traffic_burst on connection 1.") {
		t.Errorf("%+v", got)
	}
}

func TestAStallOfTheServerIsOneIncidentOnTwoConnections(t *testing.T) {
	var connections []*record.Connection
	var findings []*record.Finding
	for conn := 1; conn <= 2; conn++ {
		connections = append(connections, &record.Connection{Header: record.Header{Conn: conn}, EndTime: 60})
		findings = append(findings, &record.Finding{Header: record.Header{Conn: conn, Time: 6}, ID: conn, Kind: record.KindServerStall})
	}
	if got := Find(connections, findings); len(got) != 1 || !strings.Contains(got[0].Message, "stopped ticking") {
		t.Errorf("%+v", got)
	}
}
