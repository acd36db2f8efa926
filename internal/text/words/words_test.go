package words

import (
	"testing"
	"time"
)

func TestWording(t *testing.T) {
	for _, test := range [][2]string{
		{Count(1, "packet"), "1 packet"}, {Count(0, "packet"), "0 packets"},
		{Range(3, 3), "3"}, {Range(3, 5), "3-5"},
		{Duration(999600 * time.Microsecond), "1.0 s"}, {Duration(62 * time.Millisecond), "62 ms"},
		{Clock(59.999), "1:00.00"}, {Clock(3725.5), "1:02:05.50"}, {Clock(-1), "-0:01.00"},
		{Bytes(999), "999 B"}, {Bytes(1_250_000), "1.2 MB"},
		{Quantity(0.8004, "m"), "0.8 m"}, {Quantity(0.00004, "m"), "4e-05 m"}, {Quantity(90, "°"), "90°"},
		{List([]string{"a", "b", "c"}), "a, b and c"},
		{Printable("héllo 日本 🙂"), "héllo 日本 🙂"},
		{Printable("a\x1b[2J\n\u009b\u202e\xff"), `a\x1b[2J\n\u009b\u202e\xff`},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"12s": 12 * time.Second, "12.5": 12500 * time.Millisecond, "1:05.5": 65500 * time.Millisecond,
		"1:02:05": 3725 * time.Second, "1m5s": 65 * time.Second, "0": 0,
	} {
		if got, err := ParseTime(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1s", "-3", "1:75", "NaN", "1e3", "1:2:3:4", "1:", "soon", "99999999999999"} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestLists(t *testing.T) {
	letters := []string{"a", "b", "c", "d"}
	for _, test := range [][2]string{
		{Join([]int64{1, 2, 3}), "1, 2, 3"}, {Join([]string{"two words"}), "two words"}, {List(nil), ""},
		{ShortList(letters, 2), "a, b and 2 more"}, {ShortList(letters, 4), "a, b, c and d"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestClosest(t *testing.T) {
	choices := []string{"tick", "ticks", "Size", "side"}
	for _, test := range []struct {
		word     string
		maxEdits int
		want     string
	}{
		{"tikc", 1, "tick"}, {"tck", 1, "tick"}, {"tickss", 2, "ticks"}, {"SIZE", 0, "Size"},
		{"sire", 1, "Size"}, {"tock", 0, ""}, {"fate", 2, ""}, {"", -1, ""},
	} {
		if got := Closest(test.word, choices, test.maxEdits); got != test.want {
			t.Errorf("%q within %d edits: got %q, want %q", test.word, test.maxEdits, got, test.want)
		}
	}
}
