package mirror

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/tickscope/tickscope/decode"
)

const (
	timeSize, idSize = 8, 2
	// maxMessages bounds a batch. Mirror ends one at the size of a datagram,
	// unless it holds a single large message, so a real one has far fewer.
	maxMessages = 4096
)

// framing says whether each message of a batch states its size.
type framing uint8

const (
	framingUnknown framing = iota
	framingSized
	// framingBare is that of versions before 81.
	framingBare
)

// dialect is what a session has shown of its version, which the wire never states.
// It follows the last of Mirror's own messages whose fields fitted.
type dialect struct {
	framing framing
	hashing hashing
	layout  layout
}

// message is one message of a batch.
type message struct {
	// start is the offset of its size, if it has one, and idAt that of its id.
	start, idAt, end int
	id               uint16
	hashing          hashing
	// kind is nil for a message of the game's own.
	kind *kind
	// fits says that the kind's fields fill the message, and spans then has count of them.
	fits  bool
	count int
	spans [maxFields]span
}

func (m *message) isCall() bool { return m.fits && m.kind.call != "" }

func (m *message) body(batch []byte) []byte { return batch[m.idAt+idSize : m.end] }

func batchTime(batch []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(batch)) }

// split appends the messages of a batch. After an error the dialect is unchanged.
func (d *dialect) split(messages []message, batch []byte) ([]message, error) {
	if len(batch) < timeSize+idSize {
		return messages, &decode.Error{Field: "batch", Reason: fmt.Sprintf("has %d bytes, too few for a time and a message", len(batch))}
	}
	if d.framing == framingBare {
		return d.splitBare(messages, batch)
	}
	if err := checkSizes(batch); err != nil {
		startsBare := kindsByID[hashTimes31][binary.LittleEndian.Uint16(batch[timeSize:])] != nil
		if d.framing == framingUnknown && startsBare {
			return d.splitBare(messages, batch)
		}
		return messages, err
	}
	for c := (cursor{data: batch, at: timeSize}); c.at < len(batch); {
		messages = append(messages, message{start: c.at})
		m := &messages[len(messages)-1]
		size := c.varint()
		m.idAt = c.at
		c.skip(size)
		m.end = c.at
		m.id = binary.LittleEndian.Uint16(batch[m.idAt:])
		d.identify(m, batch)
	}
	return messages, nil
}

func checkSizes(batch []byte) error {
	c := cursor{data: batch, at: timeSize}
	for count := 0; c.at < len(batch); count++ {
		start := c.at
		if count == maxMessages {
			return tooMany(start)
		}
		size := c.varint()
		left := len(batch) - c.at
		c.skip(size)
		if c.failed || size < idSize {
			return &decode.Error{Field: "size", Bit: 8 * start, Reason: fmt.Sprintf("is %d, but a message takes from %d bytes to the %d that are left", size, idSize, left)}
		}
	}
	return nil
}

func tooMany(at int) error {
	return &decode.Error{Field: "batch", Bit: 8 * at, Reason: fmt.Sprintf("has more than %d messages", maxMessages)}
}

// identify finds a message's kind and fields, trying the session's dialect first.
func (d *dialect) identify(m *message, batch []byte) {
	for _, h := range [...]hashing{d.hashing, hashTimes31 - d.hashing} {
		k := kindsByID[h][m.id]
		// Once the hash is known, an id of the other one is the game's own.
		gamesOwn := h != d.hashing && d.framing != framingUnknown
		if k == nil || gamesOwn {
			continue
		}
		for i := range layouts {
			l := (d.layout + i) % layouts
			if h == hashTimes31 {
				l = layoutFixed
			}
			end, ok := m.readFields(k, k.fields, l, batch[:m.end])
			if ok && end == m.end {
				m.kind = k
				m.hashing = h
				m.fits = true
				*d = dialect{framingSized, h, l}
				return
			}
		}
	}
	m.kind = kindsByID[d.hashing][m.id]
	m.hashing = d.hashing
}

func (m *message) readFields(k *kind, fields []field, l layout, data []byte) (end int, ok bool) {
	c := cursor{data: data, at: m.idAt + idSize}
	m.count = 0
	for i, f := range fields {
		if c.at == len(data) && i >= len(k.fields)-k.optional {
			break
		}
		start := c.at
		number := c.read(f.fieldType, l)
		m.spans[i] = span{start, c.at, number}
		m.count++
	}
	return c.at, !c.failed
}

// splitBare divides a batch without sizes. The first message whose fields are not
// known takes all the rest.
func (d *dialect) splitBare(messages []message, batch []byte) ([]message, error) {
	first := len(messages)
	for at := timeSize; at < len(batch); {
		if len(batch)-at < idSize {
			return messages[:first], &decode.Error{Field: "id", Bit: 8 * at, Reason: "needs 2 bytes, and 1 is left"}
		}
		if len(messages)-first == maxMessages {
			return messages[:first], tooMany(at)
		}
		m := message{start: at, idAt: at, end: len(batch), id: binary.LittleEndian.Uint16(batch[at:]), hashing: hashTimes31}
		m.kind = kindsByID[hashTimes31][m.id]
		if k := m.kind; k != nil {
			if end, ok := m.readFields(k, k.fields[:len(k.fields)-k.optional], layoutFixed, batch); ok {
				m.end = end
				m.fits = true
			}
		}
		messages = append(messages, m)
		at = m.end
	}
	if messages[len(messages)-1].fits {
		*d = dialect{framingBare, hashTimes31, layoutFixed}
	}
	return messages, nil
}
