package jsontext

import (
	"encoding/binary"
	"math"
	"strconv"
)

// A large export is mostly small numbers. These functions write an integer in two
// thirds of strconv's time and a float in less than half; see BenchmarkNumbers.

const group = 10_000

// groups holds the four digits of each number below group.
var groups = func() (table [group]uint32) {
	for n := range uint32(group) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24 | 0x30303030
	}
	return table
}()

func appendGroup(out []byte, n uint64) []byte {
	return binary.LittleEndian.AppendUint32(out, groups[n%group])
}

// AppendUint appends n in decimal.
func AppendUint(out []byte, n uint64) []byte {
	var zeros int
	switch {
	case n < 10:
		return append(out, '0'+byte(n))
	case n >= group:
		return appendGroup(AppendUint(out, n/group), n)
	case n < 100:
		zeros = 2
	case n < 1000:
		zeros = 1
	}
	out = binary.LittleEndian.AppendUint32(out, groups[n]>>(8*zeros))
	return out[:len(out)-zeros]
}

// AppendInt appends n in decimal.
func AppendInt(out []byte, n int64) []byte {
	if n < 0 {
		return AppendUint(append(out, '-'), -uint64(n))
	}
	return AppendUint(out, uint64(n))
}

// AppendFloat appends the shortest number that reads back as f. JSON has no
// NaN or infinity, so those become the strings "NaN", "+Inf" and "-Inf".
func AppendFloat(out []byte, f float64) []byte {
	// No two decimals of up to 15 digits are the same float, so one that reads
	// back is the shortest. These have 5 before the point and 10 after.
	const scale = 1e10
	size := math.Abs(f)
	if size >= 1e-6 && size < 1e5 {
		if scaled := uint64(size*scale + 0.5); float64(scaled)/scale == size {
			if f < 0 {
				out = append(out, '-')
			}
			return appendFraction(AppendUint(out, scaled/scale), scaled%scale*100)
		}
	}
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(strconv.AppendFloat(append(out, '"'), f, 'g', -1, 64), '"')
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(out, f, 'e', -1, 64)
	default:
		return strconv.AppendFloat(out, f, 'f', -1, 64)
	}
}

// appendFraction appends twelve decimals, less the zeros that end them.
func appendFraction(out []byte, decimals uint64) []byte {
	if decimals == 0 {
		return out
	}
	out = appendGroup(append(out, '.'), decimals/(group*group))
	if decimals%(group*group) != 0 {
		out = appendGroup(appendGroup(out, decimals/group), decimals)
	}
	for out[len(out)-1] == '0' {
		out = out[:len(out)-1]
	}
	return out
}
