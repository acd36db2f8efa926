package view

import (
	"slices"

	"github.com/tickscope/tickscope/internal/analysis/headers"
	"github.com/tickscope/tickscope/internal/stream/infer"
	"github.com/tickscope/tickscope/tui/internal/screen"
)

var kindStyles = [...]screen.Style{
	infer.Varied: screen.Plain, infer.Constant: screen.Dim, infer.Counter: screen.Good, infer.Clock: screen.Accent,
	infer.Length: screen.Warning, infer.FewValues: screen.Client, infer.Random: screen.Replay,
}

// mappedKinds returns the kinds of a payload's first bytes, if its flow's map applies to it.
func mappedKinds(side *headers.Side, payload []byte) []infer.Kind {
	if side == nil || side.SetsAside(payload) {
		return nil
	}
	return side.Map.Kinds[:min(len(side.Map.Kinds), len(payload))]
}

// byteMapLegend explains the letters that a map uses.
func byteMapLegend(kinds []infer.Kind) (legend screen.Line) {
	for _, kind := range headers.Kinds() {
		if slices.Contains(kinds, kind) {
			legend = append(legend, (kindStyles[kind]|screen.Bold).Textf("%c", headers.Letter(kind)), screen.Dim.Textf(" %s  ", kind))
		}
	}
	return legend
}
