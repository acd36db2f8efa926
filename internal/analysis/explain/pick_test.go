package explain

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func TestPick(t *testing.T) {
	finding := func(id, conn int, kind record.Kind, at float64, others ...int) record.Record {
		head := record.Header{Type: record.TypeFinding, Conn: conn, Time: at}
		return &record.Finding{Header: head, EndTime: at, ID: id, Kind: kind, Others: others}
	}
	records := []record.Record{
		finding(1, 1, record.KindPacketLoss, 5),
		finding(2, 2, record.KindDesync, 20),
		finding(3, 2, record.KindPacketLoss, 20, 3),
	}
	for conn := 1; conn <= 4; conn++ {
		records = append(records, &record.Connection{Header: record.Header{Type: record.TypeConnection, Conn: conn}})
	}
	capture := inspecttest.Load(t, &inspect.Input{Stored: records})
	report := inspecttest.Load(t, &inspect.Input{Stored: records, Report: &inspect.Report{Finding: 1}})

	for name, test := range map[string]struct {
		from  *inspect.Capture
		query Query
		want  int
	}{
		"the worst":                   {capture, Query{}, 2},
		"by id":                       {capture, Query{ID: 3}, 3},
		"the worst of a connection":   {capture, Query{Conn: 1}, 1},
		"the other party's":           {capture, Query{Conn: 3}, 3},
		"around a time":               {capture, Query{At: new(6 * time.Second)}, 1},
		"the worst around a time":     {capture, Query{At: new(20 * time.Second)}, 2},
		"a report's own":              {report, Query{}, 1},
		"a report's, by a connection": {report, Query{Conn: 2}, 2},
	} {
		if got, err := Pick(test.from, test.query); err != nil || got.ID != test.want {
			t.Errorf("%s: got %+v, %v; want finding %d", name, got, err, test.want)
		}
	}
	for want, query := range map[string]Query{
		"no connection 9":           {Conn: 9},
		"no finding 9":              {ID: 9},
		"about connection 2, not 1": {ID: 2, Conn: 1},
		"which --finding 1 picks":   {At: new(10 * time.Second)},
	} {
		if _, err := Pick(capture, query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Pick(capture, Query{Conn: 4}); !errors.Is(err, ErrNoFinding) {
		t.Errorf("on a healthy connection, got %v", err)
	}
}
