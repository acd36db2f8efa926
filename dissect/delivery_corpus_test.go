package dissect_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// deliveryCase is what the planted captures' list says of one.
type deliveryCase struct {
	File, Protocol, Situation, Client string
	From                              float64 `json:"from_s"`
	To                                float64 `json:"to_s"`
	Truth                             struct {
		Events       float64
		EventsLost   float64 `json:"events_lost"`
		EventsHeld   float64 `json:"events_held"`
		PacketsLost  float64 `json:"packets_lost"`
		Refused      float64 `json:"packets_refused"`
		LastAccepted float64 `json:"last_accepted_sequence"`
		SmallestLost float64 `json:"smallest_lost_payload"`
		Offered      float64 `json:"offered_bytes_per_s"`
		WorstWait    float64 `json:"worst_wait_ms"`
		Resend       float64 `json:"resend_interval_ms"`
	}
}

// wanted returns the kind that names the fault, with its count and its actual value where the list has them.
func (c *deliveryCase) wanted() (kind record.Kind, count, actual float64) {
	truth := &c.Truth
	switch c.Situation {
	case "mtu_black_hole":
		return record.KindMTUBlackHole, truth.PacketsLost, truth.SmallestLost
	case "bufferbloat":
		return record.KindTrafficBurst, 0, truth.Offered
	case "event_flood":
		return record.KindTrafficBurst, truth.Events, 0
	case "event_never_resent":
		return record.KindEventLost, truth.EventsLost, 0
	case "head_of_line_blocking":
		return record.KindHeadOfLine, truth.EventsHeld, truth.WorstWait
	case "resend_storm":
		return record.KindResendStorm, truth.Events, truth.Resend
	case "sequence_wrap_refused":
		return record.KindAckStuck, truth.Refused, truth.LastAccepted
	}
	return "", 0, 0
}

func (c *deliveryCase) analyse(t *testing.T) (got records) {
	text, err := os.ReadFile("../examples/skiff/" + c.Protocol)
	if err != nil {
		t.Fatal(err)
	}
	protocol, err := schema.Parse(c.Protocol, text)
	if err != nil {
		t.Fatal(err)
	}
	source, err := dissect.Open(corpustest.Path(t, "planted/"+c.File))
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	options := dissect.Options{Games: []dissect.Game{{Protocol: protocol}}, Types: []record.Type{record.TypeFinding}}
	if err := dissect.Run(t.Context(), source, options, got.add); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestPlantedDeliveryFaultsAreNamedAndNoOthers(t *testing.T) {
	list, err := os.ReadFile(corpustest.Path(t, "planted/cases.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []deliveryCase
	if err := json.Unmarshal(list, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.File, func(t *testing.T) {
			got := c.analyse(t)
			kind, count, actual := c.wanted()
			// A finding with a cause is true in the wake of another fault.
			roots := slices.DeleteFunc(got.findings(deliveryKinds...), func(f *record.Finding) bool { return f.Cause != 0 && c.Situation != "healthy" })
			if kind == "" {
				for _, f := range roots {
					t.Errorf("unexpected %s", show(f))
				}
				return
			}
			f := only(t, roots)
			const slack = 0.25
			inTime := f.Time > c.From-slack && f.Time < c.From+slack && f.EndTime < c.To+slack
			figures := (count == 0 || within(float64(f.Count), count, 0.03)) && (actual == 0 || within(*f.Actual, actual, 0.03))
			if f.Kind != kind || f.Client.String() != c.Client || !inTime || !figures {
				t.Errorf("got %s\nwant %s with %+v", show(f), kind, c)
			}
			if kind == record.KindTrafficBurst {
				allFollowFrom(t, got, record.KindLatencySpike, f)
			}
			if c.Truth.PacketsLost > 0 {
				allFollowFrom(t, got, record.KindPacketLoss, f)
			}
		})
	}
}
