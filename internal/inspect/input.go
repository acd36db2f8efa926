// Package inspect is the layer between the dissector and those who look things
// up afterwards. It runs the first pass over a capture, keeps the datagrams, and
// analyses any one connection again on demand with the same dissector.
package inspect

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

// Input is something to analyse: files, a pipe, live traffic or a bug report.
type Input struct {
	// Name says where it comes from, and Version which tickscope reads it.
	Name, Version string
	// Source gives the datagrams. If it has the methods Start, Progress, Warnings
	// or Drops, they are used.
	Source dissect.Source
	// Originals reads the payloads at the offsets that Source gives, which saves
	// keeping a copy of them. It may be nil.
	Originals io.ReaderAt
	// Live says that the source runs until it is stopped.
	Live bool
	// Files counts the files that Source reads as one, if there are several.
	Files int
	// KeepsEveryFlow makes [Load] keep the datagrams of the flows that its summary only counts.
	KeepsEveryFlow bool
	// Stored takes the place of Source for a bug report that cannot be analysed
	// again. Other packages only fill it in.
	Stored []record.Record

	Games []dissect.Game
	// Description is the text of the protocol description among the games, if any.
	Description string
	// Schemas holds the schema files that it names, by their paths from its folder.
	Schemas map[string][]byte

	// ConnNumbers and FindingIDs give a bug report's connections and findings
	// the numbers that they had in the whole capture. A finding whose id maps
	// to 0 arises only from where the report ends, and is left out.
	ConnNumbers, FindingIDs map[int]int
	// OtherFindings are those that a bug report knows of, but that analysing its
	// packets does not give.
	OtherFindings []*record.Finding
	// Report is set if the input is a bug report.
	Report *Report
	// OtherEnd is set if the source is matched with a second capture. It is complete once the source has ended.
	OtherEnd *record.OtherEnd
	// Notes are things that the user should be told about the input.
	Notes []string
}

// Record returns the record that heads an export. Its start time is known once
// the first datagram has been read.
func (in *Input) Record() *record.Capture {
	rec := in.recordFrom(&decode.Datagram{})
	if source, ok := in.Source.(interface{ Start() time.Time }); ok {
		rec.Start = source.Start().UTC()
	}
	for _, stored := range in.Stored {
		if original, ok := stored.(*record.Capture); ok {
			rec.Start = original.Start
		}
	}
	return rec
}

// recordFrom is like Record, but does not disturb a source that is being read.
func (in *Input) recordFrom(datagram *decode.Datagram) *record.Capture {
	return &record.Capture{
		Type: record.TypeCapture, Schema: record.Schema, Version: in.Version, Source: in.Name,
		Start: datagram.Time.Add(-datagram.Elapsed).UTC(),
	}
}

// Progress returns how many bytes of how many have been read; total is 0 if unknown.
func (in *Input) Progress() (read, total int64) {
	if source, ok := in.Source.(interface{ Progress() (int64, int64) }); ok {
		return source.Progress()
	}
	return 0, 0
}

// Warnings returns the notes and what the source has to say, once it has been read.
func (in *Input) Warnings() []string {
	if source, ok := in.Source.(interface{ Warnings() []string }); ok {
		return slices.Concat(in.Notes, source.Warnings())
	}
	return slices.Clone(in.Notes)
}

// Drops returns how many packets a live source has had to drop.
func (in *Input) Drops() int64 {
	if source, ok := in.Source.(interface{ Drops() int64 }); ok {
		return source.Drops()
	}
	return 0
}

// Run writes the records of the types that options names. It sets the games.
func (in *Input) Run(ctx context.Context, options dissect.Options, sink dissect.Sink) error {
	if !in.HasBytes() {
		return in.writeStored(Selection{}, options.Types, sink)
	}
	return in.dissector(options, sink).Run(ctx, in.Source)
}

// Traits returns the traits of a connection's game, or the zero value. Unlike
// [Capture.Game], it also works without bytes.
func (in *Input) Traits(c *record.Connection) decode.Traits {
	for _, game := range in.Games {
		if IsOf(c, game) {
			return game.Protocol.Traits()
		}
	}
	return decode.Traits{}
}

// IsOf reports whether a connection is of a game. The name is not enough, since
// all games on one transport have its name.
func IsOf(c *record.Connection, game dissect.Game) bool {
	if c.Protocol != game.Protocol.Traits().Name {
		return false
	}
	layers := decode.Layers(game.Protocol)
	if len(c.Layers) == 0 {
		// The first release stored no layers, and had no game above a transport but a described one.
		return len(layers) == 1 || layers[0] != c.Protocol
	}
	return slices.Equal(c.Layers, layers)
}
