package filter

import (
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
)

func TestANumberIsAbsentWhereItsMemberIs(t *testing.T) {
	n, err := CompileNumber("rtt_ms / 2")
	if err != nil {
		t.Fatal(err)
	}
	if got, known := n.Of(&record.Packet{Header: record.Header{Type: record.TypePacket}, RTT: new(61.0)}); got != 30.5 || !known {
		t.Errorf("got %v, %v", got, known)
	}
	for _, rec := range []record.Record{&record.Packet{Header: record.Header{Type: record.TypePacket}}, &record.Input{}} {
		if got, known := n.Of(rec); known {
			t.Errorf("%T has %v", rec, got)
		}
	}
}

func TestWhatIsNotANumberIsRefused(t *testing.T) {
	for expr, want := range map[string]string{
		"szie":       "did you mean size?",
		"fate":       "this is text, not a number",
		"size > 3":   "this is a condition, not a number",
		"player.pos": "this is a list, not a number",
		"42":         "does not depend on",
		"size +":     "ends too soon",
	} {
		if _, err := CompileNumber(expr); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", expr, err, want)
		}
	}
}
