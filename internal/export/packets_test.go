package export_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func countWritten(t *testing.T, packets *export.Packets) (count int64) {
	t.Helper()
	var file bytes.Buffer
	if err := packets.Write(t.Context(), &file, capture.Pcapng); err != nil {
		t.Fatal(err)
	}
	reader, err := capture.NewReader("written", &file)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for reader.Next(new(decode.Datagram)) == nil {
		count++
	}
	return count
}

func TestPacketsAreChosenByScopeOrByRecords(t *testing.T) {
	loaded := inspecttest.Play(t, game.Config{Clients: 2, Duration: 2 * time.Second})
	second := inspect.Selection{Conns: []int{2}}
	all := loaded.Overview().Connection(2).Packets
	ofRecords := func(kind record.Type) int64 {
		packets, err := export.PacketsOfRecords(t.Context(), loaded, second, []record.Type{kind})
		if err != nil {
			t.Fatal(err)
		}
		return countWritten(t, packets)
	}

	if got := countWritten(t, export.PacketsInScope(loaded, second)); got != all {
		t.Errorf("in scope: %d of %d packets", got, all)
	}
	if got := ofRecords(record.TypeConnection); got != all {
		t.Errorf("the connection names %d of its %d packets", got, all)
	}
	if got := ofRecords(record.TypeSnapshot); got == 0 || got >= all {
		t.Errorf("the snapshots name %d of %d packets", got, all)
	}
	second.Times = inspect.OptionalRange(time.Second, 0)
	if got := countWritten(t, export.PacketsInScope(loaded, second)); got == 0 || got >= all {
		t.Errorf("from a second on: %d of %d packets", got, all)
	}
}
