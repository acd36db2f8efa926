package inspect_test

import (
	"bytes"
	"io"
	"runtime"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/captures"
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/decode/reference/simulation"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
)

var detail = []record.Type{record.TypePacket, record.TypeInput, record.TypeEvent, record.TypeSnapshot, record.TypeReplay}

func demo(t *testing.T) *inspect.Input {
	t.Helper()
	reader, err := capture.NewReader("demo", captures.Demo())
	if err != nil {
		t.Fatal(err)
	}
	return &inspect.Input{Source: reader, Games: []dissect.Game{{Protocol: reference.New(), NewSimulation: simulation.New}}}
}

// pausingSource stops at one frame until it is told to go on.
type pausingSource struct {
	dissect.Source
	paused, resume chan struct{}
}

func (s *pausingSource) Next(d *decode.Datagram) error {
	err := s.Source.Next(d)
	if err == nil && d.Frame == 3800 {
		close(s.paused)
		<-s.resume
	}
	return err
}

func TestFollowingAConnectionGivesTheFirstPassesRecords(t *testing.T) {
	const conn = 2
	var want, got bytes.Buffer
	err := demo(t).Run(t.Context(), dissect.Options{Types: detail}, func(rec record.Record) error {
		if rec.(record.Located).Head().Conn != conn {
			return nil
		}
		return export.Lines(&want)(rec)
	})
	if err != nil {
		t.Fatal(err)
	}

	in := demo(t)
	source := &pausingSource{in.Source, make(chan struct{}), make(chan struct{})}
	in.Source = source
	loaded, err := inspect.Load(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	defer loaded.Close()
	follower := loaded.Follow(conn, detail, export.Lines(&got))
	<-source.paused
	for !slices.ContainsFunc(loaded.Overview().Findings, func(f *record.Finding) bool { return f.Kind == record.KindDesync }) {
		runtime.Gosched() // An unsettled finding shows while the source waits.
	}
	if done, err := follower.CatchUp(t.Context()); done || err != nil || got.Len() == 0 {
		t.Fatalf("halfway: done %v, %d bytes, error %v", done, got.Len(), err)
	}
	close(source.resume)
	if err := loaded.Wait(); err != nil {
		t.Fatal(err)
	}
	if done, err := follower.CatchUp(t.Context()); !done || err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Errorf("done %v, %d bytes for %d, error %v", done, got.Len(), want.Len(), err)
	}
	if err := loaded.Cursor(99, 0).Next(&decode.Datagram{}); err != io.EOF { //nolint:errorlint // It must be the very value.
		t.Errorf("an absent connection gives %v", err)
	}
}

func TestASummaryKeepsTheWorstOfTooManyFlows(t *testing.T) {
	var summary inspect.Summary
	for conn := 1; conn <= 50_000; conn++ {
		c := &record.Connection{Header: record.Header{Conn: conn}, Protocol: record.UnknownProtocol, Packets: 1}
		if conn == 15_000 {
			c.Protocol = "game"
		}
		_ = summary.Add(c)
	}
	kept := slices.ContainsFunc(summary.Connections, func(c *record.Connection) bool { return c.Conn == 15_000 })
	if len(summary.Connections) > 20_000 || !kept || len(summary.Warnings()) != 1 {
		t.Errorf("%d kept, the game among them: %v; warnings %q", len(summary.Connections), kept, summary.Warnings())
	}
}
