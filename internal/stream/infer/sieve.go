package infer

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// sieveBytes is how many bytes' places fit in a word that also holds the bits above them.
const sieveBytes = 7

// placeSet has a bit for each place in a head at which a field may start: for each
// stretch of sieveBytes, one word for little-endian fields and one for big-endian ones.
type placeSet [(HeadBytes + sieveBytes - 1) / sieveBytes][2]uint64

// sieve returns the places whose lowest bit changes, and whose value mostly moves
// only a little within each pair. Nearly all places are constant or random, and
// this rules out 56 of them with a few operations on whole words.
func sieve(pairs [][2]*head) (set placeSet) {
	const countBits = 4
	missesAllowed := len(pairs) / 4
	for stretch := range set {
		for order := range set[stretch] {
			alive := uint64(1)<<(8*sieveBytes) - 1
			var changed uint64
			// Each place counts down its misses in binary, with one bit in each of these words.
			var allowed [countBits]uint64
			for n := range allowed {
				allowed[n] = -uint64(missesAllowed >> n & 1)
			}
			for i := 0; i < len(pairs) && alive != 0; i++ {
				before, after := pairs[i][0].stretch(stretch, order == 1), pairs[i][1].stretch(stretch, order == 1)
				changed |= before ^ after
				borrow := farApart(before, after)
				for n := range allowed {
					allowed[n] ^= borrow
					borrow &= allowed[n]
				}
				alive &^= borrow
			}
			set[stretch][order] = alive & changed
		}
	}
	return set
}

// stretch returns the nth sieveBytes of a head as a number, with the next higher byte on top.
func (h *head) stretch(n int, big bool) uint64 {
	if big {
		return binary.BigEndian.Uint64(h.padded[padding+n*sieveBytes-1:])
	}
	return binary.LittleEndian.Uint64(h.padded[padding+n*sieveBytes:])
}

// farApart marks each place at which a field of leastBits steps by less than -7 or more than 8.
func farApart(before, after uint64) uint64 {
	// Subtract before+1 from after at all places at once. The step is near if the top three bits agree.
	differ, borrows := before^after, before&^after
	borrow := ^uint64(0)
	borrow = borrows | borrow&^differ
	borrow = borrows>>1 | borrow&^(differ>>1)
	borrow = borrows>>2 | borrow&^(differ>>2)
	bit3 := differ>>3 ^ borrow
	borrow = borrows>>3 | borrow&^(differ>>3)
	bit4 := differ>>4 ^ borrow
	borrow = borrows>>4 | borrow&^(differ>>4)
	bit5 := differ>>5 ^ borrow
	return (bit3 ^ bit4) | (bit4 ^ bit5)
}

// fields returns a field of the given width at each place that has room for it, in the order of their lowest bits.
func (set placeSet) fields(width int) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for stretch, words := range set {
			little, big := words[0], bits.ReverseBytes64(words[1])>>8
			for rest := little | big; rest != 0; rest &= rest - 1 {
				n := bits.TrailingZeros64(rest)
				for order, word := range [2]uint64{little, big} {
					field := Field{Low: 8*sieveBytes*stretch + n, Bits: width, Big: order == 1}
					fits := word>>n&1 != 0 && field.Low < 8*HeadBytes && field.room() >= width
					if fits && !yield(field) {
						return
					}
				}
			}
		}
	}
}
