package formula

import "math/bits"

// widthOf works out where the result of an operator wraps, so that a sequence
// or tick that is put together or taken apart still wraps as on the wire.
func widthOf(symbol string, left, right Value) (width int, counts bool) {
	switch {
	case left.Constant && right.Constant:
		return 0, false
	case left.Float || right.Float:
		return 64, false
	case symbol == "+" || symbol == "-":
		return widthOfSum(left, right), left.Counts || right.Counts
	case symbol == "|" || symbol == "^":
		return max(left.span(), right.span()), false
	case left.Constant && (symbol == "&" || symbol == "*"):
		left, right = right, left
	}
	if !right.Constant || right.Eval(nil) <= 0 {
		return 64, false
	}
	n := right.Eval(nil)
	shift, powerOfTwo := bits.TrailingZeros64(uint64(n)), n&(n-1) == 0
	switch {
	case symbol == "&":
		width = min(left.span(), right.span())
	case symbol == "%" && powerOfTwo:
		width = min(left.span(), shift)
	case symbol == "<<":
		width = left.span() + int(min(n, 64))
	case symbol == "*" && powerOfTwo:
		width = left.span() + shift
	case symbol == ">>" && left.span() < 64:
		width = left.span() - int(min(n, 64))
	default:
		width = 64
	}
	return min(max(width, 1), 64), false
}

// widthOfSum lets a count keep its own width, however wide the step from it is.
func widthOfSum(left, right Value) int {
	switch {
	case left.Counts && !right.Counts:
		return left.Width
	case right.Counts && !left.Counts:
		return right.Width
	}
	return max(left.Width, right.Width)
}

// span is the number of bits that a value brings to a bit operator.
func (v Value) span() int {
	switch {
	case v.Constant && v.Eval(nil) < 0:
		return 0
	case v.Constant:
		return bits.Len64(uint64(v.Eval(nil)))
	case v.Width == 0:
		return 64
	}
	return v.Width
}
