package feed

import "github.com/tickscope/tickscope/decode"

const (
	// MaxDatagrams is enough to give each of 1,000 connections a run of its own
	// datagrams, while its state is in the processor's cache.
	MaxDatagrams = 1 << 15
	maxBytes     = 8 << 20
	// Storage comes in blocks, so that growing copies nothing and leaves no garbage.
	blockDatagrams = 1 << 9
	blockBytes     = 128 << 10
)

// Buffer holds copies of datagrams. The zero value is empty.
type Buffer struct {
	datagrams []*[blockDatagrams]decode.Datagram
	count     int
	// payloads has used blocks in use, of which the last has room left.
	payloads [][]byte
	used     int
	room     []byte
}

// Add returns a copy that is valid until Reset.
func (b *Buffer) Add(datagram *decode.Datagram) *decode.Datagram {
	if b.count == len(b.datagrams)*blockDatagrams {
		b.datagrams = append(b.datagrams, new([blockDatagrams]decode.Datagram))
	}
	size := len(datagram.Payload)
	if size > len(b.room) {
		if b.used == len(b.payloads) {
			b.payloads = append(b.payloads, nil)
		}
		if len(b.payloads[b.used]) < size {
			b.payloads[b.used] = make([]byte, max(size, blockBytes))
		}
		b.room = b.payloads[b.used]
		b.used++
	}
	added := b.At(b.count)
	*added = *datagram
	added.Payload, b.room = b.room[:size:size], b.room[size:]
	copy(added.Payload, datagram.Payload)
	b.count++
	return added
}

// Len returns the number of datagrams.
func (b *Buffer) Len() int { return b.count }

// At returns a datagram by the order of adding.
func (b *Buffer) At(i int) *decode.Datagram {
	return &b.datagrams[i/blockDatagrams][i%blockDatagrams]
}

// Full reports whether the buffer holds a whole batch.
func (b *Buffer) Full() bool { return b.count >= MaxDatagrams || b.used*blockBytes > maxBytes }

// Reset empties the buffer and keeps its storage.
func (b *Buffer) Reset() { b.count, b.used, b.room = 0, 0, nil }
