package words

import "fmt"

// Percent returns a share to one decimal, or "" if the whole is 0. It never
// rounds to 0% or 100%, which would hide the few that differ.
func Percent[N int | int64](part, whole N) string {
	share := 100 * float64(part) / float64(whole)
	switch {
	case whole == 0:
		return ""
	case part == 0 || part == whole:
		return fmt.Sprintf("%.0f%%", share)
	case share < 0.1 && share > 0:
		return "<0.1%"
	case share < 100:
		share = min(share, 99.9)
	}
	return fmt.Sprintf("%.1f%%", share)
}

// Bits returns a size as "3 B" if it is whole bytes, and otherwise as "11 bit".
func Bits(n int) string {
	if n%8 == 0 {
		return fmt.Sprintf("%d B", n/8)
	}
	return fmt.Sprintf("%d bit", n)
}

// Tally is a count, and what is said of those counted.
type Tally struct {
	N    int64
	What string
}

// NonZero returns the like of "3 lost" for each tally that counts any.
func NonZero(tallies ...Tally) []string {
	var texts []string
	for _, tally := range tallies {
		if tally.N > 0 {
			texts = append(texts, fmt.Sprintf("%d %s", tally.N, tally.What))
		}
	}
	return texts
}
