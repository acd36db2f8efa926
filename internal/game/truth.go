package game

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game/sim"
	"github.com/tickscope/tickscope/internal/game/wire"
)

// truthLog writes what the two ends of one connection report as records. A
// record's time is when its sender acted, on the capture's clock.
type truthLog struct {
	match  *match
	client netip.AddrPort
	// inputs holds tick 1 first. Their fates are written when the game ends.
	inputs []inputTruth
	// newestEvent is the newest that the client's own state reflects.
	newestEvent int64
	incoming    []incomingHit
	// blackHole is nil until the path has dropped a packet for its size.
	blackHole *record.Finding
	accused   bool
}

func (l *truthLog) header(t record.Type, at time.Duration) record.Header {
	header := record.Header{Type: t, Client: l.client}
	if l.match.frame.Frame > 0 {
		header.Time = record.Seconds(max(at-l.match.origin, 0))
	}
	return header
}

func (l *truthLog) write(r record.Record) {
	if l.match.err == nil {
		l.match.err = l.match.truth(r)
	}
}

func (l *truthLog) settled(f *flight) {
	packet := &record.Packet{
		Header: l.header(record.TypePacket, f.sentAt), Dir: f.dir, Kind: f.Kind.String(),
		Fate: f.fate(), Captured: f.captured, Size: len(f.Payload),
	}
	if f.Kind.Sequenced() {
		packet.Seq = new(uint64(f.Seq))
	}
	if f.Tick > 0 {
		packet.FirstTick, packet.Tick = new(f.FirstTick), new(f.Tick)
		if packet.Fate == record.PacketUnknown {
			l.stillInFlight(f.Label)
		}
	}
	l.write(packet)
	l.noteSwallowed(f)
}

// SentEvent implements the client's witness.
func (l *truthLog) SentEvent(event *wire.Event) { l.event(decode.ClientToServer, event) }

func (l *truthLog) event(dir decode.Direction, event *wire.Event) {
	out := &record.Event{
		Header: l.header(record.TypeEvent, l.match.now), Dir: dir, ID: event.ID,
		Name: event.Kind.String(), Fields: event.Fields(dir, nil),
	}
	if event.Kind.HasText() {
		out.Text = new(string(event.Text))
	}
	l.write(out)
	if event.Kind == wire.EventHit && event.Affects {
		l.numberHit(event)
	}
}

func (l *truthLog) snapshot(seq uint16, m *wire.Snapshot, entities []wire.Entity) {
	player := m.Player.Fields().Clone()
	out := &record.Snapshot{
		Header: l.header(record.TypeSnapshot, l.match.now), Tick: m.Tick, Seq: new(uint64(seq)),
		LastInput: new(m.LastInput), Complete: true,
		Player:   &record.Player{Pos: record.PositionOf(player), Fields: player},
		Entities: make([]record.Entity, len(entities)),
	}
	if m.BaselineAge > 0 {
		out.Baseline = new(int64(seq - uint16(m.BaselineAge)))
	}
	for i, entity := range entities {
		fields := decode.Fields{Layout: wire.EntityLayout, Raw: make([]int64, wire.EntityWidth)}
		for field, value := range entity.Values {
			fields.Raw[field] = int64(value)
		}
		out.Entities[i] = record.Entity{ID: entity.ID, Pos: record.PositionOf(fields), Fields: fields}
	}
	l.write(out)
}

func (l *truthLog) finding(kind record.Kind, at time.Duration, tick int64, format string, args ...any) *record.Finding {
	header := l.header(record.TypeFinding, at)
	return &record.Finding{
		Header: header, Kind: kind, Severity: kind.Severity(), Message: fmt.Sprintf(format, args...),
		Frames: []int64{}, EndTime: header.Time, Tick: &tick,
	}
}

// Mispredicted implements the client's witness.
func (l *truthLog) Mispredicted(tick int64, predicted, actual *sim.Player) {
	finding := l.finding(record.KindMisprediction, l.match.now, tick, "The client had to correct its state after input %d.", tick)
	describeDifference(finding, predicted, actual)
	l.write(finding)
}

func (l *truthLog) desynced(tick, inputTick int64, right, wrong *sim.Player) {
	finding := l.finding(record.KindDesync, l.match.now, tick, "The server moved the player wrongly at tick %d.", tick)
	finding.InputTick = &inputTick
	describeDifference(finding, right, wrong)
	l.write(finding)
}

func (l *truthLog) rewrote(first, last int64) {
	for tick := first; tick <= last; tick++ {
		l.inputs[tick-1].conflict = true
	}
	finding := l.finding(record.KindHistoryConflict, l.match.now, first, "The client changed inputs %d-%d after sending them.", first, last)
	finding.EndTick, finding.Count = &last, last-first+1
	l.write(finding)
}

func describeDifference(finding *record.Finding, expected, actual *sim.Player) {
	a, b := wire.ValuesOfPlayer(expected), wire.ValuesOfPlayer(actual)
	finding.Distance = new(record.PositionOf(a.Fields()).Distance(*record.PositionOf(b.Fields())))
	for i := range a {
		if a[i] != b[i] {
			finding.Field = wire.PlayerLayout.Fields[i].Name
			finding.Expected, finding.Actual = new(float64(a[i])), new(float64(b[i]))
			return
		}
	}
}

// serverWitness hands what the server reports to the log of the client concerned.
type serverWitness struct{ match *match }

func (w serverWitness) Substituted(client netip.AddrPort, first, last int64) {
	if log := w.match.seatAt(client).log; log != nil {
		// A server that steps by its clock goes on after the client has stopped.
		for tick := first; tick <= min(last, int64(len(log.inputs))); tick++ {
			log.inputs[tick-1].substituted = true
		}
	}
}

func (w serverWitness) SentSnapshot(client netip.AddrPort, seq uint16, snapshot *wire.Snapshot, entities []wire.Entity) {
	if log := w.match.seatAt(client).log; log != nil {
		log.snapshot(seq, snapshot, entities)
	}
}

func (w serverWitness) SentEvent(client netip.AddrPort, dir decode.Direction, event *wire.Event) {
	if log := w.match.seatAt(client).log; log != nil {
		log.event(dir, event)
	}
}
