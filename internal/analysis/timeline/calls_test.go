package timeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

func indexOfMessages(messages ...*record.Message) *Index {
	var batch Batch
	for _, m := range messages {
		batch.addMessage(m, false)
	}
	index := New(&record.Connection{}, false, true)
	index.Add(&batch)
	return index
}

func TestCallsOfMessages(t *testing.T) {
	part := func(label string, id int64) decode.Value {
		return decode.Object(decode.Text(label).Named("label"), decode.Int(9).Named("size"), decode.Int(id).Named("net_id"))
	}
	call := decode.Object(decode.Text("fire").Named("name"), decode.List(decode.Float(0.1), decode.Text("a")).Named("args"))
	for _, test := range []struct {
		message record.Message
		want    []string
	}{
		{record.Message{Name: "Fire", Content: new(decode.List(part("Move", 1), part("Fire", 2)))}, []string{"Move: net_id 1", "Fire: net_id 2"}},
		{record.Message{Name: "shop", Content: new(decode.List(part("axe", 1)))}, []string{`shop: label "axe"  size 9  net_id 1`}},
		{record.Message{Name: "fire", Content: new(decode.List(call))}, []string{`fire: args [0.1, "a"]`}},
		{record.Message{Channel: 2, Size: 2, Data: "01ff"}, []string{"channel 2: 2 B  01ff"}},
	} {
		index := indexOfMessages(&test.message)
		var got []string
		for _, c := range index.Calls {
			got = append(got, index.Series[c.Series].Name+": "+c.Arguments)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestCallsAreBounded(t *testing.T) {
	huge := decode.List(slices.Repeat([]decode.Value{decode.Text(strings.Repeat("x", 999))}, 999)...)
	var messages []*record.Message
	for i := range 2 * maxSeries {
		messages = append(messages, &record.Message{Name: fmt.Sprint(i), Content: &huge})
	}
	index := indexOfMessages(messages...)
	if len(index.Series) != maxSeries+1 || len(index.Calls[0].Arguments) > 2*maxArguments {
		t.Errorf("%d series, and %d bytes of arguments", len(index.Series), len(index.Calls[0].Arguments))
	}
}

func TestCellsMarkCalls(t *testing.T) {
	index := indexOfMessages(
		&record.Message{Name: "move"}, &record.Message{Name: "move", Fate: record.PacketLostAfter}, &record.Message{Name: "fire", Reliable: true},
	)
	cells := index.Cells(0, 1, 2)
	if got := []CallMark{cells[0].Call(0), cells[0].Call(1), cells[1].Call(0)}; !slices.Equal(got, []CallMark{LostCall, ReliableCall, NoCall}) {
		t.Errorf("the marks are %v", got)
	}
	if rarest := index.RarestCalls(0, 1, 1); len(rarest) != 1 || index.Series[rarest[0].Series].Name != "fire" {
		t.Errorf("the rarest call is %+v", rarest)
	}
}
