package inspect

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

// dissector returns a dissector for the input's games. For a bug report, its
// connections and findings get the numbers that they had in the whole capture.
func (in *Input) dissector(options dissect.Options, sink dissect.Sink) *dissect.Dissector {
	options.Games = in.Games
	// The datagrams of a bug report have been corrected before.
	options.TrustClock = in.Report != nil
	if in.ConnNumbers == nil && in.FindingIDs == nil {
		return dissect.New(options, sink)
	}
	// The dissector does not know the connections by their original numbers.
	options.Conns = nil
	if observe := options.Observe; observe != nil {
		options.Observe = func(conn int, game *dissect.Game, dir decode.Direction, datagram *decode.Datagram) {
			observe(renumbered(in.ConnNumbers, conn), game, dir, datagram)
		}
	}
	// leftOut counts the findings of each connection that are not passed on.
	type count struct {
		conn     int
		severity record.Severity
	}
	leftOut := map[count]int{}
	wantsFindings := options.Types == nil || slices.Contains(options.Types, record.TypeFinding)
	if !wantsFindings {
		// The counts in connection records depend on them.
		options.Types = append(slices.Clip(options.Types), record.TypeFinding)
	}
	return dissect.New(options, func(rec record.Record) error {
		switch rec := rec.(type) {
		case *record.Finding:
			if renumbered(in.FindingIDs, rec.ID) == 0 {
				leftOut[count{rec.Conn, rec.Severity}]++
				return nil
			}
			if !wantsFindings {
				return nil
			}
		case *record.Connection:
			rec.Errors -= leftOut[count{rec.Conn, record.SeverityError}]
			rec.Warnings -= leftOut[count{rec.Conn, record.SeverityWarning}]
		}
		in.renumber(rec)
		return sink(rec)
	})
}

func (in *Input) renumber(rec record.Record) {
	if located, ok := rec.(record.Located); ok {
		located.Head().Conn = renumbered(in.ConnNumbers, located.Head().Conn)
	}
	if f, ok := rec.(*record.Finding); ok {
		f.ID = renumbered(in.FindingIDs, f.ID)
		f.Cause = renumbered(in.FindingIDs, f.Cause)
		f.Others = slices.Clone(f.Others)
		for i, conn := range f.Others {
			f.Others[i] = renumbered(in.ConnNumbers, conn)
		}
	}
}

func renumbered(numbers map[int]int, number int) int {
	if original, ok := numbers[number]; ok {
		return original
	}
	return number
}
