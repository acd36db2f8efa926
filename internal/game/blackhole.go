package game

import (
	"fmt"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// blackHolePayload is the most that the victim's path carries once its MTU has fallen.
	blackHolePayload = 1000
	// The welcome is the game's only large message, so the victim gets it again at this interval.
	welcomeRepeat = 500 * time.Millisecond
)

// swallows reports whether the client's path drops a payload for its size.
func (f *fault) swallows(dir decode.Direction, size int, now time.Duration) bool {
	return f.trouble == blackHole && dir == decode.ServerToClient && now >= f.at && size > blackHolePayload
}

func (m *match) repeatWelcome() {
	if victim := m.seats[0]; victim.fault.trouble == blackHole {
		m.server.RepeatWelcome(victim.address, welcomeRepeat)
	}
}

// noteSwallowed adds a packet to the black hole's finding, which is written when the game ends.
func (l *truthLog) noteSwallowed(f *flight) {
	if !f.seat.fault.swallows(f.dir, len(f.Payload), f.sentAt) {
		return
	}
	header, size := l.header(record.TypeFinding, f.sentAt), float64(len(f.Payload))
	if l.blackHole == nil {
		l.blackHole = &record.Finding{
			Header: header, Kind: record.KindMTUBlackHole, Severity: record.KindMTUBlackHole.Severity(),
			Message: fmt.Sprintf("The path dropped every payload above %d bytes.", blackHolePayload),
			Frames:  []int64{}, Dir: new(f.dir), Expected: new(float64(blackHolePayload)), Actual: &size,
		}
	}
	l.blackHole.EndTime = header.Time
	l.blackHole.Count++
	l.blackHole.Actual = new(min(*l.blackHole.Actual, size))
}
