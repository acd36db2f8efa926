package record

// LossBasis says how far a loss figure can be trusted.
type LossBasis uint8

// The bases of a loss figure.
const (
	// LossUnknown says that the capture cannot tell.
	LossUnknown LossBasis = iota
	// LossAtLeast says that more may be lost where the capture does not show it.
	LossAtLeast
	LossExact
)

// LossFigure is the loss of one direction: of packets, or of numbered messages
// where the protocol does not number its packets.
type LossFigure struct {
	Lost, Sent int64
	Basis      LossBasis
}

// Share returns the loss from 0 to 1.
func (l LossFigure) Share() float64 { return float64(l.Lost) / float64(max(l.Sent, 1)) }

// LossFigure returns the loss that every view shows. What the capture itself
// missed is not lost. A lower bound of nothing tells nothing, so it is unknown.
func (t *Traffic) LossFigure() LossFigure {
	figure := t.countLoss()
	if figure.Sent == 0 || (figure.Basis == LossAtLeast && figure.Lost == 0) {
		figure.Basis = LossUnknown
	}
	return figure
}

func (t *Traffic) countLoss() LossFigure {
	if t.Path != nil {
		return LossFigure{Lost: t.Path.Lost, Sent: t.Path.Sent, Basis: LossExact}
	}
	fates := t.Fates
	if fates == nil {
		// Gaps show only what went before the capture point.
		figure := LossFigure{Lost: t.Messages.Missing, Sent: t.Messages.Captured + t.Messages.Missing, Basis: LossAtLeast}
		if t.Messages.SenderSkips {
			figure.Basis = LossUnknown
		}
		return figure
	}
	figure := LossFigure{Lost: fates.LostBefore + fates.LostAfter + fates.Missing - fates.CaptureFault, Sent: fates.Total(), Basis: LossExact}
	// The last few packets of any capture have no ack.
	const fewUnknown = 20
	if t.LossAtLeast || (fates.Unknown+fates.CaptureFault)*fewUnknown > figure.Sent {
		figure.Basis = LossAtLeast
	}
	return figure
}

// Loss returns the share of packets that are lost or missing, if the protocol
// numbers them, or else the share of numbered messages that are missing.
// [Traffic.LossFigure] also says what that is worth.
func (t *Traffic) Loss() (share float64, known bool) {
	figure := t.countLoss()
	return figure.Share(), figure.Sent > 0
}
