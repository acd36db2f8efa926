package bandwidth

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// The rows that are not a protocol's own.
const (
	rowHeaders    = "(headers)"
	rowUDP        = "(UDP header)"
	rowIP         = "(IP header)"
	rowLink       = "(link layer)"
	rowPayload    = "(payload)"
	rowDuplicate  = "(duplicates)"
	rowMalformed  = "(malformed)"
	rowOther      = "(other traffic)"
	rowCoalesced  = "(coalesced)"
	rowTruncated  = "(truncated)"
	rowUnnamed    = "(unnamed bits)"
	rowNoEntity   = "(no entity)"
	rowNoCall     = "(lower layers)"
	rowNoNode     = "(no node)"
	rowNoProperty = "(no property)"
	rowPlayer     = "(own player)"
	rowOthers     = "(others)"
	rowOldEvents  = "(resent events)"
	rowOldParts   = "(resent by the transport)"
	rowOldInputs  = "(resent inputs)"
	maxRowsByName = 1 << 16
)

// amount is the bits of something, and how often it was sent.
type amount struct{ bits, count int64 }

func (a *amount) add(bits, count int64) {
	a.bits += bits
	a.count += count
}

// tally adds up amounts by key.
type tally[K comparable] map[K]*amount

func (t tally[K]) add(key K, bits, count int64) {
	a := t[key]
	if a == nil {
		a = &amount{}
		t[key] = a
	}
	a.add(bits, count)
}

// addBounded adds under overflow once there are too many keys.
func (t tally[K]) addBounded(key, overflow K, bits, count int64) {
	if len(t) >= maxRowsByName && t[key] == nil {
		key = overflow
	}
	t.add(key, bits, count)
}

func rows(t tally[string]) []Row {
	all := make([]Row, 0, len(t))
	for name, a := range t {
		shownWithoutSize := name == rowOldEvents || name == rowOldInputs
		if a.bits != 0 || (a.count != 0 && shownWithoutSize) {
			all = append(all, Row{Name: name, Bits: a.bits, Count: a.count})
		}
	}
	slices.SortFunc(all, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Bits, a.Bits), cmp.Compare(a.Name, b.Name)) })
	return all
}

// breakdowns is one direction's rows in the making.
type breakdowns struct {
	datagrams, wireBytes                  int64
	messages, fields, entities, unchanged tally[string]
	subjects                              subjectTallies
	rate                                  rate
}

// rate is the game's own datagrams in one direction, and the time that they span.
type rate struct {
	packets, bytes int64
	first, last    time.Duration
}

func (r *rate) add(more rate) {
	if more.bytes == 0 {
		return
	}
	if r.bytes == 0 {
		*r = more
		return
	}
	r.packets += more.packets
	r.bytes += more.bytes
	r.first = min(r.first, more.first)
	r.last = max(r.last, more.last)
}

func (r rate) kbitPerSecond() float64 {
	if !record.GivesRate(r.packets, (r.last - r.first).Seconds()) {
		return 0
	}
	return math.Round(10*8*float64(r.bytes)/1000/(r.last-r.first).Seconds()) / 10
}

// headers is what lies beneath the payloads of some datagrams.
type headers struct {
	datagrams                    int64
	udpBytes, ipBytes, linkBytes int64
}

func (h *headers) add(datagram *decode.Datagram) {
	const udpBytes, ipv4Bytes, ipv6Bytes = 8, 20, 40
	rest := wireLength(datagram) - datagram.Length
	udp := min(rest, udpBytes)
	ip := ipv6Bytes
	if datagram.Src.Addr().Is4() {
		ip = ipv4Bytes
	}
	ip = min(rest-udp, ip)
	h.datagrams++
	h.udpBytes += int64(udp)
	h.ipBytes += int64(ip)
	h.linkBytes += int64(rest - udp - ip)
}

// rollUp adds the headers to a direction's rows.
func (h *headers) rollUp(b *breakdowns) {
	b.fields.add(rowUDP, 8*h.udpBytes, h.datagrams)
	b.fields.add(rowIP, 8*h.ipBytes, h.datagrams)
	b.fields.add(rowLink, 8*h.linkBytes, h.datagrams)
	bits := 8 * (h.udpBytes + h.ipBytes + h.linkBytes)
	b.messages.add(rowHeaders, bits, h.datagrams)
	b.entities.add(rowHeaders, bits, h.datagrams)
}

// addWhole counts a datagram, or its payload, as one thing.
func (b *breakdowns) addWhole(name string, bytes int) {
	bits := 8 * int64(bytes)
	b.messages.add(name, bits, 1)
	b.fields.add(name, bits, 1)
	b.entities.add(rowNoEntity, bits, 1)
}

func wireLength(datagram *decode.Datagram) int { return max(datagram.WireLength, datagram.Length) }

func entityName(id int64) string { return "entity " + strconv.FormatInt(id, 10) }

// totals is a [Usage] in the making. Merging only adds integers, so its order
// makes no difference.
type totals struct {
	first, last     time.Duration
	dirs            [2]breakdowns
	history, deltas Saving
	depths          depthTable
	notes           map[string]bool
}

func newTotals() *totals {
	t := &totals{first: math.MaxInt64, last: math.MinInt64, notes: map[string]bool{}}
	for i := range t.dirs {
		t.dirs[i] = breakdowns{messages: tally[string]{}, fields: tally[string]{}, entities: tally[string]{}, unchanged: tally[string]{}}
		t.dirs[i].subjects = newSubjectTallies()
	}
	return t
}

func (t *totals) merge(other *totals) {
	t.first, t.last = min(t.first, other.first), max(t.last, other.last)
	for i := range t.dirs {
		into, from := &t.dirs[i], &other.dirs[i]
		into.datagrams += from.datagrams
		into.wireBytes += from.wireBytes
		into.rate.add(from.rate)
		mergeRows(into.messages, from.messages)
		mergeRows(into.fields, from.fields)
		mergeRows(into.entities, from.entities)
		mergeRows(into.unchanged, from.unchanged)
		into.subjects.merge(&from.subjects)
	}
	t.history.add(other.history.SentBits, other.history.PlainBits)
	t.deltas.add(other.deltas.SentBits, other.deltas.PlainBits)
	t.depths.merge(&other.depths)
	maps.Copy(t.notes, other.notes)
}

func mergeRows(into, from tally[string]) {
	for name, a := range from {
		into.addBounded(name, rowOthers, a.bits, a.count)
	}
}

func (s *Saving) add(sent, plain int64) {
	s.SentBits += sent
	s.PlainBits += plain
	s.SavedBits = s.PlainBits - s.SentBits
}

func (t *totals) usage() *Usage {
	u := &Usage{Depths: t.depths.rows(), Notes: slices.Sorted(maps.Keys(t.notes))}
	if t.first <= t.last {
		u.Time, u.EndTime = record.Seconds(t.first), record.Seconds(t.last)
	}
	for i := range t.dirs {
		b := &t.dirs[i]
		*u.Traffic(decode.Direction(i)) = Traffic{
			Datagrams: b.datagrams, WireBytes: b.wireBytes, KbitPerSecond: b.rate.kbitPerSecond(),
			Messages: rows(b.messages), Fields: rows(b.fields), Entities: rows(b.entities), Unchanged: rows(b.unchanged),
			Calls:      b.subjectRows(b.subjects.calls, rowNoCall),
			Nodes:      b.subjectRows(b.subjects.nodes, rowNoNode),
			Properties: b.subjectRows(b.subjects.properties, rowNoProperty),
		}
	}
	if t.history.PlainBits > 0 {
		u.History = &t.history
	}
	if t.deltas.PlainBits > 0 && t.deltas.SavedBits != 0 {
		u.Deltas, t.deltas.Estimated = &t.deltas, true
	}
	if t.dirs[0].rate.bytes+t.dirs[1].rate.bytes < u.C2S.WireBytes+u.S2C.WireBytes {
		u.Notes = append(u.Notes, "The bytes include duplicates and other traffic, and the kbit/s leave them out.")
	}
	if n := t.depths.unjudged; n > 0 && len(u.Depths) > 0 {
		u.Notes = append(u.Notes, "The table of history depths assumes that "+words.Count(n, "client packet")+" arrived, which the acks neither confirm nor deny.")
	}
	return u
}
