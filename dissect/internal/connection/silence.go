package connection

import (
	"fmt"
	"math"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	silenceTime = time.Second
	// lastWordsTime is longer, since the end of a capture proves less than a
	// sequence that runs on.
	lastWordsTime = 3 * time.Second
	// unreadSeq is followed by no real sequence.
	unreadSeq = math.MinInt64
)

// heard is the last two packets of a direction while the client was in play.
type heard struct {
	seq, seqBefore int64
	at, before     ledger.Moment
}

func (h *heard) add(seq int64, at ledger.Moment) {
	*h = heard{seq: seq, seqBefore: h.seq, at: at, before: h.at}
}

// addUnread takes a packet whose sequence cannot be read. It is a sign of life all the same.
func (h *heard) addUnread(at ledger.Moment) {
	if h.at.Frame != 0 {
		*h = heard{seq: unreadSeq, at: at}
	}
}

// watchSilence looks at the gap before the packet just heard. A gap in the
// sequence is loss, not silence.
func (s *session) watchSilence(dir decode.Direction, at ledger.Moment, gap time.Duration) {
	h := &s.heard[dir]
	if gap < silenceTime+s.Ledger.CoarseStep || s.idle() {
		return
	}
	consecutive := h.at == at && h.before.Frame != 0 && h.seq == h.seqBefore+1
	if !consecutive {
		return
	}
	proof := ", and no packet is missing"
	if !s.numbered() {
		// With no sequence, only the other end's packets show that the capture went on.
		if s.heard[dir.Reverse()].at.Time < at.Time-gap/2 || s.link.EndsBlackout(dir, at) {
			return
		}
		proof = ", while the " + words.Receiver(dir) + " went on sending"
	}
	f := s.reportSilence(dir, h.before, at, fmt.Sprintf("Nothing came from the %s for %s%s.", words.Sender(dir), words.Duration(gap), proof))
	if !s.numbered() {
		// The numbers of its messages may yet show that the end sent, and the network lost it.
		f.Stands = func() bool { return !s.Ledger.HasOutage(dir, f.Start, f.End) }
	}
}

// close takes the first goodbye, which is often an end giving up on the other.
func (s *session) close(dir decode.Direction, reason string) {
	if reason != "" {
		s.note(fmt.Sprintf("The %s ended the session: %s.", words.Sender(dir), reason))
	}
	s.watchLastWords(dir.Reverse(), " and then ended the session")
	s.closed = true
}

// watchLastWords reports an end that vanished without leaving.
func (s *session) watchLastWords(dir decode.Direction, sequel string) {
	last, otherLast := s.heard[dir].at, s.heard[dir.Reverse()].at
	pause := otherLast.Time - last.Time
	stopped := last.Frame != 0 && pause >= lastWordsTime && s.meters[dir].IsGap(pause)
	// If acks name later packets, the end went on and the capture missed it.
	if !stopped || s.idle() || s.link.Unheard(dir) {
		return
	}
	s.reportSilence(dir, last, otherLast, fmt.Sprintf(
		"Nothing more came from the %s, which had not said goodbye; the %s went on sending for %s%s.",
		words.Sender(dir), words.Receiver(dir), words.Duration(pause), sequel))
}

func (s *session) reportSilence(dir decode.Direction, from, to ledger.Moment, message string) *ledger.Finding {
	f := s.Ledger.Open(record.KindSilence, from, 0)
	f.Extend(to)
	f.Dir = new(dir)
	f.Message = message
	f.Explains = func(stall *ledger.Finding) bool { return dir == decode.ServerToClient && stall.End >= f.End }
	return f
}
