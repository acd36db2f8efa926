package bandwidth

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

// Measure counts the selected connections during the selected times. It ignores
// the filter, since it counts datagrams and not records.
func Measure(ctx context.Context, capture *inspect.Capture, selected inspect.Selection) (*Usage, error) {
	return (&Measurement{selected: selected}).Finish(ctx, capture, selected.Conns)
}

// Measurement is like [Measure], for times that are known before the capture is
// loaded. It watches the first pass, which saves analysing each connection again.
type Measurement struct {
	selected inspect.Selection
	// watched is nil unless the first pass is watched.
	watched map[int]*recovery
}

// Begin returns a measurement to pass to [inspect.Load]. times is nil for all.
func Begin(times *inspect.TimeRange) *Measurement {
	return &Measurement{selected: inspect.Selection{Times: times}, watched: map[int]*recovery{}}
}

// Wants is part of [inspect.Watcher].
func (*Measurement) Wants() []record.Type { return []record.Type{record.TypePacket} }

// Watch is part of [inspect.Watcher].
func (m *Measurement) Watch(rec record.Record) {
	p, ok := rec.(*record.Packet)
	if !ok || p.Dir != decode.ClientToServer {
		return
	}
	r := m.watched[p.Conn]
	if r == nil && p.Tick == nil {
		// Packets before the first input make no difference.
		return
	}
	if r == nil {
		r = &recovery{span: m.selected.Range()}
		m.watched[p.Conn] = r
	}
	r.add(p)
}

func (m *Measurement) recoveryOf(ctx context.Context, capture *inspect.Capture, conn int) (*recovery, error) {
	watcher := m
	if m.watched == nil {
		watcher = Begin(m.selected.Times)
		if err := capture.Replay(ctx, conn, watcher); err != nil {
			return nil, err
		}
	}
	return cmp.Or(watcher.watched[conn], &recovery{}), nil
}

// Finish decodes the datagrams of some connections, or else of all, field by field.
func (m *Measurement) Finish(ctx context.Context, capture *inspect.Capture, conns []int) (*Usage, error) {
	m.selected.Conns = conns
	if !capture.HasBytes() {
		return nil, ErrNoDatagrams
	}
	overview := capture.Overview()
	for _, conn := range m.selected.Conns {
		if overview.Connection(conn) == nil {
			return nil, fmt.Errorf("there is no connection %d", conn)
		}
	}
	connections := slices.DeleteFunc(overview.Connections, func(c *record.Connection) bool { return !m.selected.HasConn(c.Conn) })
	total := newTotals()
	measure := func(c *record.Connection) (*meter, error) {
		one, err := measureConnection(ctx, capture, c.Conn, m.selected.Range())
		if err != nil {
			return nil, err
		}
		return one, one.compareDepths(func() (*recovery, error) { return m.recoveryOf(ctx, capture, c.Conn) })
	}
	err := inspect.Each(connections, measure, func(one *meter) { total.merge(one.totals) })
	if err != nil {
		return nil, err
	}
	usage := total.usage()
	if len(m.selected.Conns) == 1 {
		usage.Conn = m.selected.Conns[0]
	}
	return usage, nil
}
