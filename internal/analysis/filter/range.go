package filter

import (
	"math"
	"slices"
)

// Range holds a number that is not known exactly. Either end may be infinite.
type Range struct{ Least, Most float64 }

var anyNumber = Range{math.Inf(-1), math.Inf(1)}

var rangeOperations = map[string]func(a, b Range) Range{
	"??": Range.orElse,
	"+":  func(a, b Range) Range { return spanning(a.Least+b.Least, a.Most+b.Most) },
	"-":  func(a, b Range) Range { return spanning(a.Least-b.Most, a.Most-b.Least) },
	"*": func(a, b Range) Range {
		return spanning(a.Least*b.Least, a.Least*b.Most, a.Most*b.Least, a.Most*b.Most)
	},
	"/": func(a, b Range) Range {
		if b.Least <= 0 && b.Most >= 0 {
			return anyNumber
		}
		return spanning(a.Least/b.Least, a.Least/b.Most, a.Most/b.Least, a.Most/b.Most)
	},
}

func spanning(ends ...float64) Range {
	if slices.ContainsFunc(ends, math.IsNaN) {
		return anyNumber
	}
	return Range{slices.Min(ends), slices.Max(ends)}
}

func (r Range) orElse(other Range) Range {
	if r == anyNumber {
		return other
	}
	return r
}

// compare is decided if every order that the two can be in has the same result.
func (r Range) compare(other Range, results [3]bool) Truth {
	possible := [3]bool{
		r.Least < other.Most,
		r.Least <= other.Most && other.Least <= r.Most,
		r.Most > other.Least,
	}
	var canHold, canFail bool
	for order, holds := range results {
		canHold = canHold || (possible[order] && holds)
		canFail = canFail || (possible[order] && !holds)
	}
	switch {
	case canHold && canFail:
		return Undecided
	case canHold:
		return True
	}
	return False
}
