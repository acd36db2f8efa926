package schema_test

import (
	"slices"
	"strings"
	"testing"
)

// draft is a description that has followed some advice. Each piece is named as in the advice.
type draft struct {
	top    string
	pieces []string
}

func (d draft) text() string {
	with := func(piece, text string) string {
		if slices.Contains(d.pieces, piece) {
			return text
		}
		return ""
	}
	field := func(role string) string { return with(role, role+"_: {type: u8, role: "+role+"}, ") }
	const place = "p: {type: u8, repeat: 2, role: position}"
	fields := field("sequence") + field("ack") + field("ack_bits") + field("input_tick") +
		field("event_ack") + field("event_ack_single") + field("player_entity") + field("server_tick") + field("last_input") + field("event_id") +
		with("input", "i: {role: input, fields: [v: u8]}, ") +
		with("history", "h: {type: u8, history: {depth: 2, order: newest_first}}, ") +
		with("prediction", "g: {role: prediction, fields: ["+with("in the prediction", place)+"]}, ") +
		with("event", "e: {role: event}, ") +
		with("snapshot", "s: {role: snapshot, fields: ["+
			with("player", "me: {role: player, fields: ["+with("in the player", place)+"]}, ")+
			with("entity", "it: {role: entity, fields: ["+id+", "+with("in the player", place)+"]}")+"]}")
	return described(d.top + with("by_packet", "\nevent_acks: by_packet") + "\n|\n" + fields)
}

// follow returns the drafts that the ways to meet one need lead to.
func (d draft) follow(need string) (drafts []draft) {
	var ways []string
	switch {
	case strings.HasPrefix(need, "roles "):
		return []draft{{d.top, slices.Concat(d.pieces, strings.Split(strings.TrimPrefix(need, "roles "), ", "))}}
	case strings.Contains(need, "in the prediction"):
		ways = []string{"in the prediction"}
	case strings.Contains(need, "in the player"):
		ways = []string{"in the player"}
	default:
		tidy := strings.NewReplacer("role ", "", "a history", "history", ",", "", " with entity_id", "", "event_acks: ", "")
		ways = strings.Split(tidy.Replace(need), " or ")
	}
	for _, way := range ways {
		drafts = append(drafts, draft{d.top, append(slices.Clone(d.pieces), way)})
	}
	return drafts
}

func TestFollowingAnyAdviceTurnsItsAnalysisOn(t *testing.T) {
	followed := 0
	for _, start := range []draft{
		{}, {top: "transport: enet"}, {top: "steps_by_clock: true"},
		{pieces: []string{"sequence"}},
		{pieces: []string{"sequence", "ack", "event"}},
		{pieces: []string{"event", "event_ack"}},
		{pieces: []string{"snapshot", "server_tick", "entity"}},
		{pieces: []string{"player_entity"}},
		{top: "transport: enet", pieces: []string{"input", "input_tick"}},
	} {
		for i, analysis := range parse(t, start.text()).Analyses() {
			if analysis.Lacks == "" {
				continue
			}
			drafts := []draft{start}
			for need := range strings.SplitSeq(analysis.Lacks, "; ") {
				var next []draft
				for _, d := range drafts {
					next = append(next, d.follow(need)...)
				}
				drafts = next
			}
			for _, d := range drafts {
				followed++
				if still := parse(t, d.text()).Analyses()[i].Lacks; still != "" {
					t.Errorf("%s needed %q, and still needs %q in\n%s", analysis.Name, analysis.Lacks, still, d.text())
				}
			}
		}
	}
	if followed < 90 {
		t.Errorf("only %d pieces of advice were followed", followed)
	}
}
