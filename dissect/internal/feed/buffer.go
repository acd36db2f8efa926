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
	// The first usedBlocks of payloadBlocks are in use, and room is what is left of the last of them.
	payloadBlocks [][]byte
	usedBlocks    int
	room          []byte
}

// Add returns a copy that is valid until Reset.
func (b *Buffer) Add(datagram *decode.Datagram) *decode.Datagram {
	if b.count == len(b.datagrams)*blockDatagrams {
		b.datagrams = append(b.datagrams, new([blockDatagrams]decode.Datagram))
	}
	size := len(datagram.Payload)
	if size > len(b.room) {
		b.startPayloadBlock(size)
	}
	added := b.At(b.count)
	b.count++
	*added = *datagram
	added.Payload = b.room[:size:size]
	b.room = b.room[size:]
	copy(added.Payload, datagram.Payload)
	return added
}

// startPayloadBlock moves on to a block with room for at least size bytes.
func (b *Buffer) startPayloadBlock(size int) {
	if b.usedBlocks == len(b.payloadBlocks) {
		b.payloadBlocks = append(b.payloadBlocks, nil)
	}
	block := &b.payloadBlocks[b.usedBlocks]
	if len(*block) < size {
		*block = make([]byte, max(size, blockBytes))
	}
	b.room = *block
	b.usedBlocks++
}

// Len returns the number of datagrams.
func (b *Buffer) Len() int { return b.count }

// At returns a datagram by the order of adding.
func (b *Buffer) At(i int) *decode.Datagram {
	return &b.datagrams[i/blockDatagrams][i%blockDatagrams]
}

// Full reports whether the buffer holds a whole batch.
func (b *Buffer) Full() bool { return b.count >= MaxDatagrams || b.usedBlocks*blockBytes > maxBytes }

// Reset empties the buffer and keeps its storage.
func (b *Buffer) Reset() {
	b.count = 0
	b.usedBlocks = 0
	b.room = nil
}
