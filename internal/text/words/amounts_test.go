package words

import "testing"

func TestAmountsAndClocks(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{Percent(0, 0), ""},
		{Percent(0, 7), "0%"},
		{Percent(1, 100_000), "<0.1%"},
		{Percent(1, 8), "12.5%"},
		{Percent(99_999, 100_000), "99.9%"},
		{Percent(7, 7), "100%"},
		{Bits(24), "3 B"},
		{Bits(11), "11 bit"},
		{List(NonZero(Tally{3, "acked"}, Tally{0, "late"}, Tally{1, "lost"})), "3 acked and 1 lost"},
		{ShortClock(65.5), "1:06"},
		{ExactClock(59.9996), "1:00.000"},
		{ExactClock(-1.25), "-0:01.250"},
		{Seconds(0.25), "250 ms"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}
