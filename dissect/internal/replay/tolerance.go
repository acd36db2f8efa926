package replay

import (
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// Tolerance is how far a value may lie from the server's; see the dissect package.
type Tolerance struct {
	Floats float64
	Fields map[string]float64
}

// slack returns by how much a field's value may differ from the server's.
func (t *Tolerance) slack(field *decode.Field, server float64) float64 {
	if slack, ok := t.Fields[field.Name]; ok {
		return slack
	}
	if field.Kind != decode.KindFloat || math.IsInf(server, 0) {
		return 0
	}
	return t.Floats * max(1, math.Abs(server))
}

// firstDifference returns the first of the server's fields in which the replay differs, or -1.
func (t *Tolerance) firstDifference(replayed, server decode.Fields) int {
	replayed = inLayout(replayed, server.Layout)
	for i, raw := range replayed.Raw {
		if raw != server.Raw[i] && replayed.Known(i) && !t.agree(&server.Layout.Fields[i], raw, server.Raw[i]) {
			return i
		}
	}
	return -1
}

func (t *Tolerance) agree(field *decode.Field, replayed, server int64) bool {
	a, b := field.Number(replayed), field.Number(server)
	distance := math.Abs(a - b)
	if field.Kind != decode.KindFloat {
		// Large integers that differ can be the same float.
		distance = max(distance, 1)
	}
	bothNaN := math.IsNaN(a) && math.IsNaN(b)
	return bothNaN || distance <= t.slack(field, b)
}

// samePlace reports whether a position in world units agrees with the server's player.
func (t *Tolerance) samePlace(pos record.Position, server decode.Fields) bool {
	for axis, value := range pos {
		var want, slack float64 // an axis that the game lacks is exactly 0
		if i := server.Layout.WithRole(decode.RoleX + decode.Role(axis)); i >= 0 {
			field := &server.Layout.Fields[i]
			want = field.Scaled(server.Raw[i])
			slack = t.slack(field, field.Number(server.Raw[i]))
			if field.Scale != 0 {
				slack *= math.Abs(field.Scale) // from the field's own values to world units
			}
		}
		if math.Abs(value-want) > slack {
			return false
		}
	}
	return true
}
