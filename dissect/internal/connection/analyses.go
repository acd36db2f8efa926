package connection

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/shots"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// analyses has one entry for each analysis: its name in records, the findings
// that it raises, and how to tell what it covered.
var analyses = []struct {
	name  string
	kinds []record.Kind
	judge func(*Connection, *record.Connection) coverage
}{
	{"decoding", []record.Kind{record.KindMalformed, record.KindOversize, record.KindCaptureClock}, (*Connection).decodingCoverage},
	{"packet_loss", []record.Kind{record.KindPacketLoss, record.KindCaptureGap}, (*Connection).lossCoverage},
	{"acks", []record.Kind{record.KindAckInvalid}, (*Connection).ackCoverage},
	{"round_trip", []record.Kind{record.KindLatencySpike}, (*Connection).roundTripCoverage},
	{"silence", []record.Kind{record.KindSilence}, (*Connection).silenceCoverage},
	{"addresses", []record.Kind{record.KindAddressChange}, (*Connection).addressCoverage},
	{"input_delivery", []record.Kind{record.KindInputLost}, (*Connection).inputCoverage},
	{"input_history", []record.Kind{record.KindHistoryConflict}, (*Connection).historyCoverage},
	{"input_timing", []record.Kind{record.KindInputLate, record.KindInputBacklog}, (*Connection).marginCoverage},
	{"client_clock", []record.Kind{record.KindClockDrift}, (*Connection).driftCoverage},
	{"server_ticks", []record.Kind{record.KindServerStall, record.KindServerSlow}, (*Connection).paceCoverage},
	{"events", []record.Kind{record.KindEventStalled}, (*Connection).eventCoverage},
	{"event_delivery", []record.Kind{record.KindEventLost}, (*Connection).eventDeliveryCoverage},
	{"event_order", []record.Kind{record.KindHeadOfLine}, (*Connection).eventOrderCoverage},
	{"resends", []record.Kind{record.KindResendStorm}, (*Connection).resendCoverage},
	{"packet_sizes", []record.Kind{record.KindMTUBlackHole}, (*Connection).sizeCoverage},
	{"load", []record.Kind{record.KindTrafficBurst}, (*Connection).loadCoverage},
	{"ack_progress", []record.Kind{record.KindAckStuck}, (*Connection).ackProgressCoverage},
	{"snapshots", []record.Kind{record.KindBaselineMissing}, (*Connection).snapshotCoverage},
	{"baselines", []record.Kind{record.KindBaselineInvalid}, (*Connection).baselineCoverage},
	{"baseline_age", []record.Kind{record.KindBaselineStuck}, (*Connection).baselineAgeCoverage},
	{"entities", []record.Kind{record.KindEntityJitter}, (*Connection).entityCoverage},
	{"worlds", []record.Kind{record.KindStateMismatch}, (*Connection).worldCoverage},
	{"checksums", []record.Kind{record.KindChecksumMismatch}, (*Connection).checksumCoverage},
	{"replay", []record.Kind{record.KindDesync}, (*Connection).replayCoverage},
	{"prediction", []record.Kind{record.KindMisprediction}, (*Connection).predictionCoverage},
	{"tamper", []record.Kind{record.KindTamper}, (*Connection).tamperCoverage},
	{"shots", []record.Kind{record.KindHitDenied}, (*Connection).shotCoverage},
	{"cover", []record.Kind{record.KindHitBehindCover}, (*Connection).coverCoverage},
}

// evidence is what the analyses had to work with, where no other count shows it.
type evidence struct {
	// unreadable counts, by direction, the intact packets of whose contents nothing could be read.
	unreadable [2]int64
	// locked counts the packets that could not be decrypted, and opened those that gave some content.
	locked, opened int64
	// unlike counts the datagrams that are taken for other traffic, since they are nothing like the game's.
	unlike [2]int64
	// nacks says that the packets of a direction can deny having got one of the other's.
	nacks [2]bool
	// sequences says that some packet had a sequence, and acks that one had an ack too.
	sequences, acks bool
	// inputCopies counts every copy of every input.
	inputCopies int64
	predictions bool
	shots       bool
	verdicts    bool
}

func (e *evidence) add(in *incoming) {
	gaveNothing := len(in.Inputs.IDs)+len(in.Events)+len(in.Snapshots)+len(in.Messages) == 0
	if in.Unreadable != "" && in.Rejected == nil && gaveNothing {
		e.unreadable[in.dir]++
	}
	if !gaveNothing {
		e.opened++
	} else if in.Locked {
		e.locked++
	}
	hasAckBits := in.HasAck && in.Ack.Width > 0
	if hasAckBits || len(in.Nacks) > 0 {
		e.nacks[in.dir] = true
	}
	e.sequences = e.sequences || in.HasSeq
	e.acks = e.acks || (in.HasSeq && in.HasAck)
	e.predictions = e.predictions || in.HasPrediction
	if in.dir == decode.ClientToServer {
		e.inputCopies += int64(len(in.Inputs.IDs))
	}
	for i := range in.Events {
		e.shots = e.shots || in.Events[i].Shot != nil
		e.verdicts = e.verdicts || in.Events[i].Verdict != nil
	}
}

// coverage is how much of a connection an analysis covered, and why not all.
type coverage struct {
	status record.AnalysisStatus
	reason string
}

var (
	complete   = coverage{status: record.AnalysisRan}
	worstFirst = []record.AnalysisStatus{record.AnalysisOff, record.AnalysisInsufficient, record.AnalysisPartial, record.AnalysisRan}
)

func off(reason string) coverage { return coverage{record.AnalysisOff, reason} }

// needs is the coverage of an analysis that either runs or does not.
func needs(met bool, otherwise string) coverage {
	if met {
		return complete
	}
	return off(otherwise)
}

// share is the coverage of an analysis that could judge only some of its subjects.
func share(judged, total int64, reason string) coverage {
	// The last few packets or ticks of any capture stay open.
	const fewOpen = 20
	switch {
	case judged <= 0:
		return off(reason)
	case 2*judged < total:
		return coverage{record.AnalysisInsufficient, reason}
	case (total-judged)*fewOpen > total:
		return coverage{record.AnalysisPartial, reason}
	}
	return complete
}

// worst returns the first of those that cover the least.
func worst(all ...coverage) coverage {
	return slices.MinFunc(all, func(a, b coverage) int {
		return cmp.Compare(slices.Index(worstFirst, a.status), slices.Index(worstFirst, b.status))
	})
}

const lacksKey = "the packets could not be decrypted"

var (
	// byClearHeader lists the analyses that may run on packets that cannot be decrypted.
	byClearHeader = []string{"packet_loss", "acks", "round_trip", "silence"}
	lockedHeader  = coverage{record.AnalysisPartial, lacksKey + ", so only their clear headers were read"}
)

// judgeAnalyses takes a game connection's record that is complete but for its analyses.
func (c *Connection) judgeAnalyses(rec *record.Connection) []record.Analysis {
	decoded := c.decodingCoverage(rec)
	judged := make([]record.Analysis, len(analyses))
	for i, analysis := range analyses {
		// No analysis sees more than was decoded. If that is little, it is also the cause of whatever else is lacking.
		covered := decoded
		if rec.Locked && slices.Contains(byClearHeader, analysis.name) {
			covered = worst(lockedHeader, analysis.judge(c, rec))
		} else if (record.Analysis{Status: decoded.status}).Conclusive() {
			covered = worst(decoded, analysis.judge(c, rec))
		}
		judged[i] = record.Analysis{Name: analysis.name, Kinds: slices.Clone(analysis.kinds), Status: covered.status, Reason: covered.reason}
	}
	return judged
}

// decodingCoverage goes by the worse direction: a snap length may spare every
// input and cut every snapshot.
func (c *Connection) decodingCoverage(rec *record.Connection) coverage {
	if rec.Locked {
		return off(lacksKey)
	}
	covered := needs(rec.Packets > 0, "the capture has no packet of the game")
	for _, dir := range []decode.Direction{decode.ClientToServer, decode.ServerToClient} {
		traffic := rec.Traffic(dir)
		// Datagrams that only failed to decode may be the game's after all.
		total := traffic.Packets + c.evidence.unlike[dir]
		unread := min(traffic.Truncated+traffic.Malformed+traffic.Coalesced+c.evidence.unreadable[dir]+c.evidence.unlike[dir], total)
		if unread == 0 {
			continue
		}
		fault := "could not be read"
		if 2*traffic.Truncated > unread {
			fault = "were cut short by the snap length"
		}
		reason := fmt.Sprintf("%d of the %s's %s %s", unread, words.Sender(dir), words.Count(total, "packet"), fault)
		covered = worst(covered, share(total-unread, total, reason))
	}
	return covered
}

func (c *Connection) lossCoverage(rec *record.Connection) coverage {
	return worst(c.lossCoverageOf(rec, decode.ClientToServer), c.lossCoverageOf(rec, decode.ServerToClient))
}

func (c *Connection) lossCoverageOf(rec *record.Connection, dir decode.Direction) coverage {
	traffic := rec.Traffic(dir)
	fates := traffic.Fates
	switch {
	case traffic.LossFigure().Basis == record.LossExact:
		return complete
	case traffic.Packets == 0:
		return off("the capture has no packet from the " + words.Sender(dir))
	case fates == nil && traffic.Messages.Captured == 0:
		return off("the packets are not numbered")
	case fates == nil:
		return coverage{record.AnalysisInsufficient, "the packets are not numbered, and gaps between messages do not show every loss"}
	case !c.evidence.nacks[dir.Reverse()]:
		return coverage{record.AnalysisInsufficient, "there are no ack bits, so loss beyond the capture point does not show"}
	}
	reason := "the capture does not show the fate of all the " + words.Sender(dir) + "'s packets"
	return share(fates.Total()-fates.Unknown-fates.CaptureFault, fates.Total(), reason)
}

func (c *Connection) ackCoverage(*record.Connection) coverage {
	return needs(c.evidence.acks, "no packet has both a sequence and an ack")
}

func (c *Connection) roundTripCoverage(rec *record.Connection) coverage {
	return worst(
		needs(c.stamps.resolution() < uselessStep, "the capture's timestamps are too coarse"),
		needs(rec.RTT != nil, "the round trip could not be measured"),
	)
}

func (c *Connection) silenceCoverage(rec *record.Connection) coverage {
	return worst(
		needs(rec.C2S.Packets > 0 && rec.S2C.Packets > 0, "the capture has only one direction"),
		needs(c.evidence.sequences || c.traits.SeqBits == 0, "no packet has a sequence"),
	)
}

func (c *Connection) addressCoverage(rec *record.Connection) coverage {
	numbered := c.session.numbered() || rec.C2S.Messages.Captured > 0 || rec.S2C.Events > 0
	return needs(numbered, "no numbers would show a client going on from another address")
}

const noInputs = "no inputs were decoded"

func (c *Connection) inputCoverage(rec *record.Connection) coverage {
	if rec.Inputs == nil {
		return off(noInputs)
	}
	total := rec.Inputs.Total()
	unknown := rec.Inputs.Unknown
	if unknown == total {
		return off("nothing from the server says which inputs arrived")
	}
	return share(total-unknown, total, fmt.Sprintf("the fate of %d of %s is unknown", unknown, words.Count(total, "input")))
}

func (c *Connection) historyCoverage(rec *record.Connection) coverage {
	if rec.Inputs == nil {
		return off(noInputs)
	}
	return needs(c.evidence.inputCopies > rec.Inputs.Total(), "no input was sent twice")
}

func (c *Connection) eventCoverage(rec *record.Connection) coverage {
	return needs(rec.C2S.Events+rec.S2C.Events > 0, "no reliable events were decoded")
}

func (c *Connection) snapshotCoverage(rec *record.Connection) coverage {
	return needs(rec.Snapshots != nil, "no snapshots were decoded")
}

func (c *Connection) baselineCoverage(rec *record.Connection) coverage {
	return worst(
		c.snapshotCoverage(rec),
		needs(c.evidence.nacks[decode.ClientToServer], "the client's acks never deny having a packet"),
		c.lossCoverageOf(rec, decode.ServerToClient),
	)
}

func (c *Connection) replayCoverage(rec *record.Connection) coverage {
	total := rec.VerifiedTicks + rec.UnverifiedTicks
	reason := fmt.Sprintf("replay could check %d of %s", rec.VerifiedTicks, words.Count(total, "tick"))
	if rec.ReplayOff == "" {
		return share(rec.VerifiedTicks, total, reason)
	}
	stopped := coverage{record.AnalysisPartial, rec.ReplayOff}
	return worst(stopped, share(rec.VerifiedTicks, total, rec.ReplayOff))
}

func (c *Connection) clientAuthority() bool {
	return c.lastSettings != nil && c.lastSettings.ClientAuthority
}

const noPredictions = "the client does not send its own state"

func (c *Connection) predictionCoverage(*record.Connection) coverage {
	return worst(
		needs(c.evidence.predictions, noPredictions),
		needs(!c.clientAuthority(), "the server takes the client's word for its position"),
		needs(c.outcome.Predictions > 0, "no position of the client's could be compared with the server's"),
	)
}

func (c *Connection) tamperCoverage(*record.Connection) coverage {
	if c.clientAuthority() {
		return needs(c.outcome.Scored, "no claim of the client's could be checked")
	}
	// A server that simulates the inputs itself leaves only their rate to tamper with.
	return needs(c.outcome.Paced, "it needs the game's rules and settings")
}

func (c *Connection) shotCoverage(*record.Connection) coverage {
	// A game with lines of sight reports its shots, so there were none to deny.
	noneFired := c.session.victim != nil && !c.evidence.shots
	return worst(
		needs(c.evidence.shots || noneFired, "no shots were decoded"),
		needs(c.evidence.verdicts || noneFired, "the capture has no verdict on a shot"),
		needs(c.lastSettings != nil && c.lastSettings.HasPlayerEntity, "the capture does not say which entity is the player"),
	)
}

func (c *Connection) coverCoverage(*record.Connection) coverage {
	return worst(
		needs(c.session.victim != nil, "it needs the game's lines of sight"),
		needs(c.evidence.predictions, noPredictions),
		needs(c.lastSettings != nil && c.lastSettings.TickRate > 0, "the capture lacks the game's settings"),
	)
}

// JudgeCover completes a connection's analyses with what only the stage that
// sees all connections knows: whether the capture has the shots that hit its player.
func JudgeCover(rec *record.Connection, hits shots.Hits) {
	i := slices.IndexFunc(rec.Analyses, func(a record.Analysis) bool { return slices.Contains(a.Kinds, record.KindHitBehindCover) })
	if i < 0 || hits.Total == 0 {
		return
	}
	analysis := &rec.Analyses[i]
	reason := fmt.Sprintf("the capture lacks the shooter's side of %d of %s", hits.Total-hits.Checked, words.Count(hits.Total, "hit"))
	covered := worst(coverage{analysis.Status, analysis.Reason}, share(hits.Checked, hits.Total, reason))
	analysis.Status = covered.status
	analysis.Reason = covered.reason
}
