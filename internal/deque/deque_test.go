package deque

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBehavesLikeASortedSlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var d Deque[int]
	var want []int
	for step := range 6000 {
		// It grows for a while, then drains, so that it is resized both ways.
		if growing := step/1500%2 == 0; len(want) > 0 && (random.IntN(4) == 0) == growing {
			d.Pop()
			want = want[1:]
		} else {
			value := random.IntN(1000)
			place := d.Search(func(other *int) bool { return *other > value })
			*d.Insert(place) = value
			want = append(want, value)
			slices.Sort(want)
		}
		got := make([]int, d.Len())
		for i := range got {
			got[i] = *d.At(i)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("step %d: %v, want %v", step, got, want)
		}
	}
}

func TestElementsNeverShareStorage(t *testing.T) {
	var d Deque[[]int]
	for n := range 100 {
		added := d.Insert(d.Len() / 2)
		*added = append((*added)[:0], n)
		if d.Len() > 5 {
			d.Pop()
		}
		holders := 0
		for i := range d.Len() {
			if (*d.At(i))[0] == n {
				holders++
			}
		}
		if holders > 1 {
			t.Fatalf("%d elements hold %d", holders, n)
		}
	}
}
