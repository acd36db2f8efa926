package connection

import (
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// addLoad hands a packet's size to the analyses that set it against loss and delay.
func (s *session) addLoad(in *incoming) {
	if in.Probe {
		return
	}
	if in.slot != nil {
		in.slot.Size = max(in.slot.Size, uint16(min(in.size, math.MaxUint16)))
	}
	s.load.Add(in.dir, in.Packet, in.size, in.at)
}

func (c *Connection) eventDeliveryCoverage(rec *record.Connection) coverage {
	return worst(c.eventCoverage(rec), c.lossCoverage(rec))
}

func (c *Connection) eventOrderCoverage(rec *record.Connection) coverage {
	ordered := c.session.events[decode.ClientToServer].Ordered() || c.session.events[decode.ServerToClient].Ordered()
	return worst(c.eventCoverage(rec), needs(ordered, "nothing shows that events are handed over in order"), c.roundTripCoverage(rec))
}

func (c *Connection) resendCoverage(rec *record.Connection) coverage {
	return worst(c.eventCoverage(rec), c.roundTripCoverage(rec))
}

func (c *Connection) sizeCoverage(rec *record.Connection) coverage {
	return worst(c.sizeCoverageOf(rec, decode.ClientToServer), c.sizeCoverageOf(rec, decode.ServerToClient))
}

func (c *Connection) sizeCoverageOf(rec *record.Connection, dir decode.Direction) coverage {
	covered := c.lossCoverageOf(rec, dir)
	if c.session.link.MayHideBlackHole(dir) {
		return worst(covered, coverage{record.AnalysisInsufficient, "packets were lost before the capture point, so their sizes are not known"})
	}
	return covered
}

func (c *Connection) loadCoverage(rec *record.Connection) coverage {
	return worst(c.roundTripCoverage(rec), needs(c.session.load.KnowsUsual(), "the session is too short to have a usual rate"))
}

func (c *Connection) ackProgressCoverage(rec *record.Connection) coverage {
	return worst(c.ackCoverage(rec), c.roundTripCoverage(rec))
}
