package quake3

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	maxMessage = 16384
	pieceSize  = 1300
	// fragmentFlag is in the last byte of the sequence.
	fragmentFlag = 0x80
	// lateWindow is how far back a sequence or an id counts as a late copy. A
	// wider gap means that the newer one was damaged, and must not block its slot.
	lateWindow = 1024
)

// assemblies holds a few messages, whose pieces a capture may interleave.
type assemblies [4]assembly

type assembly struct {
	seq uint32
	// have has a bit for each piece in data.
	have uint32
	// length is that of the message, and 0 until its last piece is seen.
	length int
	done   bool
	data   []byte
}

// readFragmentHeader returns the number of the piece.
func readFragmentHeader(r *reader) int {
	const offsetName, lengthName = "fragment offset", "fragment length"
	start := r.Pos()
	offset, length := int(r.plain(offsetName, 16)), int(r.plain(lengthName, 16))
	switch rest := r.Left() / 8; {
	case offset%pieceSize != 0:
		r.Fail(offsetName, start, "%d is not a multiple of %d", offset, pieceSize)
	case length != rest:
		r.Fail(lengthName, start+16, "it is %d, but the piece has %s", length, words.Count(rest, "byte"))
	case length > pieceSize:
		r.Fail(lengthName, start+16, "%d is above the limit of %d", length, pieceSize)
	case offset+length > maxMessage:
		r.Fail(offsetName, start, "the message would be above the limit of %d bytes", maxMessage)
	}
	return offset / pieceSize
}

// with returns what a piece's assembly would be with it, data aside. It is not
// ok if the piece adds nothing.
func (all *assemblies) with(head header, piece []byte) (next assembly, ok bool) {
	next = all[head.seq%uint32(len(all))]
	if next.seq != head.seq {
		if next.seq-head.seq < lateWindow {
			return next, false
		}
		next = assembly{seq: head.seq, data: next.data[:0]}
	}
	if next.done || next.have&(1<<head.part) != 0 {
		return next, false
	}
	next.have |= 1 << head.part
	if len(piece) < pieceSize {
		next.length = head.part*pieceSize + len(piece)
	}
	return next, true
}

// join appends the message to out, if this piece is the only one it lacked.
func (all *assemblies) join(out []byte, head header, piece []byte) (message []byte, whole bool) {
	next, ok := all.with(head, piece)
	if !ok || next.length == 0 || next.have != 2<<(next.length/pieceSize)-1 {
		return out, false
	}
	return place(append(out, next.data...), head.part, piece)[:next.length], true
}

func (all *assemblies) store(head header, piece []byte, whole bool) {
	next, ok := all.with(head, piece)
	if !ok {
		return
	}
	if next.done = whole; whole {
		next.data = next.data[:0]
	} else {
		next.data = place(next.data, head.part, piece)
	}
	all[head.seq%uint32(len(all))] = next
}

// detach gives a copied value storage of its own.
func (all *assemblies) detach() {
	for i := range all {
		all[i].data = slices.Clone(all[i].data)
	}
}

func place(data []byte, part int, piece []byte) []byte {
	if lacking := part*pieceSize + len(piece) - len(data); lacking > 0 {
		data = append(data, make([]byte, lacking)...)
	}
	copy(data[part*pieceSize:], piece)
	return data
}

// isLaterPiece reports whether a datagram may be a piece other than a message's first.
func isLaterPiece(dir decode.Direction, format format, payload []byte) bool {
	offset := checksumOffset(dir)
	if format == formatIOQ3 {
		offset += checksumSize
	}
	if len(payload) < offset+2 || payload[sequenceSize-1]&fragmentFlag == 0 {
		return false
	}
	return format == formatUnknown || payload[offset]|payload[offset+1] != 0
}
