package feed

import "github.com/tickscope/tickscope/decode"

const (
	// MaxDatagrams is enough to give each of 1,000 connections a run of its own
	// datagrams, while its state is in the processor's cache.
	MaxDatagrams = 1 << 15
	maxBytes     = 8 << 20
)

// Buffer holds copies of datagrams. The zero value is empty.
type Buffer struct {
	datagrams []decode.Datagram
	payloads  []byte
}

// Add returns a copy that is valid until Reset. If the storage moves, earlier
// copies hold on to the old.
func (b *Buffer) Add(datagram *decode.Datagram) *decode.Datagram {
	start := len(b.payloads)
	b.payloads = append(b.payloads, datagram.Payload...)
	b.datagrams = append(b.datagrams, *datagram)
	added := &b.datagrams[len(b.datagrams)-1]
	added.Payload = b.payloads[start:len(b.payloads):len(b.payloads)]
	return added
}

// Full reports whether the buffer holds a whole batch.
func (b *Buffer) Full() bool { return len(b.datagrams) >= MaxDatagrams || len(b.payloads) >= maxBytes }

// Reset empties the buffer and keeps its storage.
func (b *Buffer) Reset() { b.datagrams, b.payloads = b.datagrams[:0], b.payloads[:0] }
