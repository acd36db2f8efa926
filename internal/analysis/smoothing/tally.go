package smoothing

import "math"

// Tally holds the sums of a measurement. The zero value is empty.
type Tally struct {
	methods [2]struct {
		errors, overshoots histogram
		// trailing sums error times velocity. Over speedSquares, it is the delay
		// that best explains the error, by least squares.
		trailing float64
	}
	speedSquares float64

	snapshots, lost, unsure, positions int64
	paths, teleports                   int64
	frames, dryFrames, drySpells       int64
}

func (t *Tally) addUpdate(u *update) {
	t.snapshots++
	t.positions += int64(len(u.entities))
	switch u.fate {
	case Lost:
		t.lost++
	case Unconfirmed:
		t.unsure++
	case Arrived:
	}
}

// Merge adds another connection's sums.
func (t *Tally) Merge(other *Tally) {
	for i := range t.methods {
		t.methods[i].errors.merge(&other.methods[i].errors)
		t.methods[i].overshoots.merge(&other.methods[i].overshoots)
		t.methods[i].trailing += other.methods[i].trailing
	}
	t.speedSquares += other.speedSquares
	t.snapshots += other.snapshots
	t.lost += other.lost
	t.unsure += other.unsure
	t.positions += other.positions
	t.paths += other.paths
	t.teleports += other.teleports
	t.frames += other.frames
	t.dryFrames += other.dryFrames
	t.drySpells += other.drySpells
}

// Comparison sets the two methods side by side. Distances are in world units.
type Comparison struct {
	// Of the captured Snapshots, Lost never reached the client, and Unconfirmed
	// are taken to have, although no ack says so.
	Snapshots   int64 `json:"snapshots"`
	Lost        int64 `json:"snapshots_lost"`
	Unconfirmed int64 `json:"snapshots_unconfirmed"`
	// Samples counts the compared pairs of an entity and an instant.
	Samples int64 `json:"samples"`
	// Turns counts stops and turns, and Teleports the jumps that are left out.
	Turns     int64 `json:"turns"`
	Teleports int64 `json:"teleports"`

	Interpolation Method `json:"interpolation"`
	Extrapolation Method `json:"extrapolation"`
}

// Method is how well one method did.
type Method struct {
	// Error is the distance from the server's position at the same instant.
	Error Spread `json:"error"`
	// Delay is how far the drawn entity trails along its way, in milliseconds.
	Delay *float64 `json:"delay_ms,omitzero"`
	// Overshoot is the farthest that it leaves the true path at each stop or turn.
	Overshoot *Spread `json:"overshoot,omitzero"`
	// Dry is nil for extrapolation, which has no buffer.
	Dry *Dry `json:"dry,omitzero"`
}

// Spread sums up distances. P95 is good to 1%.
type Spread struct {
	Mean  float64 `json:"mean"`
	P95   float64 `json:"p95"`
	Worst float64 `json:"worst"`
}

// Dry says how often the interpolation buffer ran dry, and for what share of the time.
type Dry struct {
	Count int64   `json:"count"`
	Share float64 `json:"share"`
}

// Comparison returns the results of a tally that a [Meter] has filled.
func (t *Tally) Comparison() *Comparison {
	c := &Comparison{
		Snapshots: t.snapshots, Lost: t.lost, Unconfirmed: t.unsure, Teleports: t.teleports,
		Samples: t.methods[interpolation].errors.count, Turns: t.methods[interpolation].overshoots.count,
		Interpolation: t.method(interpolation), Extrapolation: t.method(extrapolation),
	}
	c.Interpolation.Dry = &Dry{Count: t.drySpells, Share: rounded(float64(t.dryFrames) / float64(max(t.frames, 1)))}
	return c
}

func (t *Tally) method(i int) Method {
	sums := &t.methods[i]
	method := Method{Error: spreadOf(&sums.errors)}
	if t.speedSquares > 0 {
		method.Delay = new(milliseconds(sums.trailing / t.speedSquares))
	}
	if sums.overshoots.count > 0 {
		method.Overshoot = new(spreadOf(&sums.overshoots))
	}
	return method
}

func spreadOf(h *histogram) Spread {
	return Spread{Mean: rounded(h.sum / float64(max(h.count, 1))), P95: rounded(h.quantile(0.95)), Worst: rounded(h.worst)}
}

// rounded drops the digits that differ between processors. Adding 0 turns -0 into 0.
func rounded(value float64) float64 { return math.Round(value*1e6)/1e6 + 0 }

func milliseconds(seconds float64) float64 { return math.Round(seconds*1e6)/1e3 + 0 }
