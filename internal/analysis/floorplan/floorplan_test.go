package floorplan

import (
	"testing"

	"github.com/tickscope/tickscope/decode"
)

// walled has y up, a floor one voxel thick, and a wall of three at x = 5.
type walled struct{}

func (walled) Voxels() (size [3]int, edge float64) { return [3]int{8, 4, 6}, 0.5 }
func (walled) Solid(x, y, _ int) bool              { return y == 0 || (x == 5 && y < 3) }

func TestAPlanHasTheFloorAndTheWall(t *testing.T) {
	plan := flatten(walled{}, AxesFor(decode.RoleY))
	if across, along := plan.Size(); across != 4 || along != 3 || plan.Floor != 1 || plan.Top != 3 {
		t.Fatalf("the plan is %v by %v, with heights from %d to %d", across, along, plan.Floor, plan.Top)
	}
	for _, test := range []struct {
		name         string
		across, size float64
		want         int
	}{
		{"on the floor", 2.25, 0.1, 1},
		{"on the wall", 2.75, 0.1, 3},
		{"beside the wall, zoomed out", 2.25, 2, 3},
		{"before the arena", -3, 1, 0},
		{"beyond the arena", 9, 1, 0},
	} {
		if got := plan.Highest(test.across, 1, test.size, test.size); got != test.want {
			t.Errorf("%s: the height is %d, want %d", test.name, got, test.want)
		}
	}
}
