package record

import "slices"

// AnalysisStatus says how much of a connection an analysis covered.
type AnalysisStatus string

// The statuses of an analysis.
const (
	// AnalysisRan covered the connection, but for the few open ends that any capture has.
	AnalysisRan AnalysisStatus = "ran"
	// AnalysisPartial covered at least half of it.
	AnalysisPartial AnalysisStatus = "partial"
	// AnalysisInsufficient covered too little to rule anything out. Its findings stand.
	AnalysisInsufficient AnalysisStatus = "insufficient"
	// AnalysisOff did not run.
	AnalysisOff AnalysisStatus = "off"
)

// Analysis says whether one analysis ran on a connection.
type Analysis struct {
	Name string `json:"name"`
	// Kinds are the findings that it raises.
	Kinds  []Kind         `json:"kinds,omitzero"`
	Status AnalysisStatus `json:"status"`
	// Reason says what was not covered, unless the status is [AnalysisRan].
	Reason string `json:"reason,omitzero"`
}

// Conclusive reports whether the lack of a finding from it means anything.
func (a Analysis) Conclusive() bool { return a.Status == AnalysisRan || a.Status == AnalysisPartial }

// AnalysisOf returns the analysis that raises a kind of finding. For a record
// that was stored without its analyses, it goes by what the counts prove.
func (c *Connection) AnalysisOf(kind Kind) Analysis {
	for _, analysis := range c.Analyses {
		if slices.Contains(analysis.Kinds, kind) {
			return analysis
		}
	}
	analysis := Analysis{Name: string(kind), Kinds: []Kind{kind}, Status: AnalysisOff}
	switch {
	case c.Protocol == UnknownProtocol:
		analysis.Reason = "the protocol is not known"
	case c.countsProve(kind):
		analysis.Status = AnalysisRan
	case kind == KindDesync && c.ReplayOff != "":
		analysis.Reason = c.ReplayOff
	default:
		analysis.Reason = "the stored record does not show that it was checked"
	}
	return analysis
}

// countsProve knows the kinds of the first release, whose records lack Analyses.
func (c *Connection) countsProve(kind Kind) bool {
	unread := c.C2S.Truncated + c.S2C.Truncated + c.C2S.Malformed + c.S2C.Malformed
	if 2*unread > c.Packets {
		return false
	}
	lossKnown := c.C2S.LossFigure().Basis == LossExact && c.S2C.LossFigure().Basis == LossExact
	switch kind {
	case KindMalformed, KindOversize, KindSilence:
		return true
	case KindPacketLoss, KindCaptureGap, KindAckInvalid:
		return lossKnown
	case KindBaselineInvalid:
		return lossKnown && c.Snapshots != nil
	case KindBaselineMissing:
		return c.Snapshots != nil
	case KindLatencySpike:
		return c.RTT != nil
	case KindEventStalled:
		return c.C2S.Events+c.S2C.Events > 0
	case KindInputLost:
		return c.Inputs != nil && 2*c.Inputs.Unknown <= c.Inputs.Total()
	case KindHistoryConflict:
		return c.History != nil
	case KindDesync:
		return c.VerifiedTicks > 0 && c.VerifiedTicks >= c.UnverifiedTicks
	case KindTamper:
		return c.TamperScore != nil
	default:
		return false
	}
}
