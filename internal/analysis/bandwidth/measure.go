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
	return sum(capture, selected.Conns, func(conn int) (*meter, error) {
		m := Begin(selected.Times)
		return m.measure(ctx, capture, conn, func() error { return capture.Rewatch(ctx, conn, m) })
	})
}

// MeasureSizes is like [Measure], but does not look for what was sent again or could have been saved.
func MeasureSizes(ctx context.Context, capture *inspect.Capture, selected inspect.Selection) (*Usage, error) {
	return sum(capture, selected.Conns, func(conn int) (*meter, error) {
		one := newMeter(capture, conn, selected.Range())
		one.sizesOnly = true
		return one, one.read(ctx, capture, conn)
	})
}

// Measurement is like [Measure], for times that are known before the capture is
// loaded. It watches the first pass, which saves analysing each connection again.
type Measurement struct {
	span    inspect.TimeRange
	watched map[int]*recovery
}

// Begin returns a measurement to pass to [inspect.Load]. times is nil for all.
func Begin(times *inspect.TimeRange) *Measurement {
	return &Measurement{span: (&inspect.Selection{Times: times}).Range(), watched: map[int]*recovery{}}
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
		r = &recovery{span: m.span}
		m.watched[p.Conn] = r
	}
	r.add(p)
}

// Finish decodes the datagrams of some connections, or else of all, field by field.
func (m *Measurement) Finish(ctx context.Context, capture *inspect.Capture, conns []int) (*Usage, error) {
	alreadyWatched := func() error { return nil }
	return sum(capture, conns, func(conn int) (*meter, error) { return m.measure(ctx, capture, conn, alreadyWatched) })
}

// measure calls watch if it needs the fates of the connection's packets.
func (m *Measurement) measure(ctx context.Context, capture *inspect.Capture, conn int, watch func() error) (*meter, error) {
	one := newMeter(capture, conn, m.span)
	if err := one.read(ctx, capture, conn); err != nil {
		return nil, err
	}
	if !one.canCompareDepths() {
		return one, nil
	}
	if err := watch(); err != nil {
		return nil, err
	}
	one.compareDepths(cmp.Or(m.watched[conn], &recovery{}))
	return one, nil
}

// sum adds up the meters of some connections, or else of all.
func sum(capture *inspect.Capture, conns []int, measure func(conn int) (*meter, error)) (*Usage, error) {
	if !capture.HasBytes() {
		return nil, ErrNoDatagrams
	}
	overview := capture.Overview()
	for _, conn := range conns {
		if overview.Connection(conn) == nil {
			return nil, fmt.Errorf("there is no connection %d", conn)
		}
	}
	selected := inspect.Selection{Conns: conns}
	connections := slices.DeleteFunc(overview.Connections, func(c *record.Connection) bool { return !selected.HasConn(c.Conn) })
	total := newTotals()
	work := func(c *record.Connection) (*meter, error) { return measure(c.Conn) }
	if err := inspect.Each(connections, work, func(one *meter) { total.merge(one.totals) }); err != nil {
		return nil, err
	}
	usage := total.usage()
	if len(conns) == 1 {
		usage.Conn = conns[0]
	}
	return usage, nil
}
