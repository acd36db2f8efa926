package delivery

import (
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// blackoutPackets absent while the other direction is absent too point to the capture.
	blackoutPackets = 5
	// A capture that has missed acked packets in leastDrops places keeps dropping them.
	leastDrops = 3
)

// blackout is a pause in both directions, as one of them shows it.
type blackout struct {
	end    ledger.Moment
	length time.Duration
	// unusual says that it lasted for many of either direction's usual intervals.
	unusual bool
}

// notePause takes the pause before a packet.
func (l *Link) notePause(dir decode.Direction, at ledger.Moment) {
	w, reverse := &l.windows[dir], &l.windows[dir.Reverse()]
	pause := at.Time - w.lastHeard
	if pause > 2*ReorderWindow && l.reversePaused(dir, at.Time) {
		unusual := pause > 2*blackoutPackets*min(w.interval, reverse.interval) && min(w.slots.Len(), reverse.slots.Len()) > smoothing
		w.blackout = blackout{end: at, length: pause, unusual: unusual}
	} else if w.started() {
		w.interval += (min(pause, longestBreak) - w.interval) / time.Duration(min(w.slots.Len(), smoothing))
	}
}

// captureMissed reports whether the capture is the likely reason that so many
// packets or messages are absent since the given one.
func (l *Link) captureMissed(dir decode.Direction, absent int64, since ledger.Moment) bool {
	w, reverse := &l.windows[dir], &l.windows[dir.Reverse()]
	if w.blackout.end.Frame > since.Frame {
		return absent >= blackoutPackets || w.blackout.unusual
	}
	// This end may have paused for longer than the hole, as it does to load a map.
	hole := &reverse.blackout
	return hole.end.Frame > since.Frame && hole.unusual && time.Duration(absent)*w.interval <= 2*hole.length
}

// EndsBlackout reports whether the packet just added ended a pause in both directions.
func (l *Link) EndsBlackout(dir decode.Direction, at ledger.Moment) bool {
	return l.windows[dir].blackout.end.Frame == at.Frame
}

// reversePaused reports whether the other direction was absent too for most of the
// gap that ends now. A network seldom fails on both sides of the capture point.
func (l *Link) reversePaused(dir decode.Direction, now time.Duration) bool {
	gapStart := l.windows[dir].lastHeard
	reverse := &l.windows[dir.Reverse()]
	var longestPause time.Duration
	pauseEnd := now
	for i := reverse.slots.Len() - 1; i >= 0 && pauseEnd > gapStart; i-- {
		if slot := reverse.slots.At(i); slot.Captured {
			longestPause = max(longestPause, pauseEnd-max(slot.At.Time, gapStart))
			pauseEnd = min(pauseEnd, slot.At.Time)
		}
	}
	return longestPause > (now-gapStart)*3/4 && longestPause > 2*ReorderWindow+l.ledger.CoarseStep
}

// drops follows whether the capture is dropping packets here and there.
type drops struct {
	// count is how many it is known to have dropped, up to the time last.
	count int
	last  time.Duration
}

// add takes the slots of both directions as they settle. While the capture drops
// packets, it is the likelier cause of any others that are missing.
func (d *drops) add(slot *Slot) {
	if !slot.inShortGap || slot.absence == unread {
		return
	}
	if slot.Due-d.last > scatterQuiet {
		d.count = 0
	}
	switch {
	case slot.Fate == record.PacketUncaptured:
		d.count++
		d.last = max(d.last, slot.Due)
	case slot.Fate == record.PacketMissing && slot.absence == unexplained && d.count >= leastDrops:
		slot.absence = amongDrops
	}
}
