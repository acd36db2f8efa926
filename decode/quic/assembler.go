package quic

import (
	"bytes"
	"cmp"
	"slices"
)

// chunkCost stands for a waiting chunk's bookkeeping, and keeps tiny ones from being many.
const chunkCost = 512

// assembler puts the bytes of a stream in order.
type assembler struct {
	// data runs without a hole from the offset start. Its bytes are never overwritten, so messages may point into it.
	start uint64
	data  []byte
	// waiting lists the chunks beyond a hole, in order of offset.
	waiting     []chunk
	waitingCost int
}

type chunk struct {
	offset uint64
	data   []byte
}

func (a *assembler) end() uint64 { return a.start + uint64(len(a.data)) }

func (a *assembler) held() int { return len(a.data) + a.waitingCost }

func (a *assembler) clone() assembler {
	clone := *a
	clone.data = slices.Clip(a.data)
	clone.waiting = slices.Clone(a.waiting)
	return clone
}

func (a *assembler) add(offset uint64, data []byte) {
	if offset > a.end() {
		a.keep(offset, data)
		return
	}
	a.extend(offset, data)
	joined := 0
	for _, c := range a.waiting {
		if c.offset > a.end() {
			break
		}
		a.extend(c.offset, c.data)
		a.waitingCost -= len(c.data) + chunkCost
		joined++
	}
	a.waiting = slices.Delete(a.waiting, 0, joined)
}

func (a *assembler) extend(offset uint64, data []byte) {
	if known := a.end() - offset; known < uint64(len(data)) {
		a.data = append(a.data, data[known:]...)
	}
}

func (a *assembler) keep(offset uint64, data []byte) {
	place, found := slices.BinarySearchFunc(a.waiting, offset, func(c chunk, offset uint64) int { return cmp.Compare(c.offset, offset) })
	if found && len(a.waiting[place].data) >= len(data) {
		return
	}
	a.waiting = slices.Insert(a.waiting, place, chunk{offset, bytes.Clone(data)})
	a.waitingCost += len(data) + chunkCost
}

// consume drops bytes from the start.
func (a *assembler) consume(size int) {
	a.start += uint64(size)
	a.data = a.data[size:]
	if len(a.data) == 0 {
		a.data = nil
	}
}
