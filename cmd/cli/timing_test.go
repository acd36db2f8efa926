package cli

import (
	"slices"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
)

func TestLateCopiesAndAClockStepAddNoRecords(t *testing.T) {
	for _, sample := range []string{quakeSample, outageSample} {
		original := readDatagrams(t, sample)
		stepped, doubled := slices.Clone(original), slices.Clone(original)
		for i, datagram := range original {
			if i > len(original)/2 {
				stepped[i].Time = datagram.Time.Add(-10 * time.Second)
			}
			datagram.Time = datagram.Time.Add(700 * time.Millisecond)
			doubled = append(doubled, datagram)
		}
		slices.SortStableFunc(doubled, func(a, b decode.Datagram) int { return a.Time.Compare(b.Time) })

		count := func(datagrams []decode.Datagram) int {
			return len(parseLines(t, succeed(t, "export", "--type", "input,event,snapshot", captureOf(t, datagrams))))
		}
		if want, afterStep, withCopies := count(original), count(stepped), count(doubled); afterStep != want || withCopies != want {
			t.Errorf("%s: %d records, but %d with a clock step and %d with copies", sample, want, afterStep, withCopies)
		}
	}
}
