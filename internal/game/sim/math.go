package sim

import "math/bits"

// One is 1.0 in the results of [Sin] and [Cos].
const One = 1 << 16

// QuarterTurn is 90 degrees.
const QuarterTurn = 1 << 30

// Sin returns the sine of an angle, to within 0.0005.
func Sin(angle uint32) int64 {
	x := int64(angle % QuarterTurn >> 14)
	if angle&QuarterTurn != 0 {
		x = One - x
	}
	// The odd quintic that meets the sine's value and slope at 0 and 90 degrees.
	square := x * x / One
	sine := x * (102944 - square*(42047-square*4639/One)/One) / One
	if angle >= 2*QuarterTurn {
		return -sine
	}
	return sine
}

// Cos returns the cosine of an angle.
func Cos(angle uint32) int64 { return Sin(angle + QuarterTurn) }

// Sqrt returns the largest integer whose square is at most n, or 0 if n is negative.
func Sqrt(n int64) int64 {
	if n <= 0 {
		return 0
	}
	root := int64(1) << ((bits.Len64(uint64(n)) + 1) / 2)
	for {
		next := (root + n/root) / 2
		if next >= root {
			return root
		}
		root = next
	}
}

// Facing returns the direction of a look, with length [One].
func Facing(yaw uint32, pitch int32) Vec {
	level := Cos(uint32(pitch))
	return Vec{Sin(yaw) * level / One, Sin(uint32(pitch)), Cos(yaw) * level / One}
}

func clamp(value, limit int64) int64 { return max(-limit, min(value, limit)) }
