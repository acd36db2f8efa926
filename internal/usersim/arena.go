package usersim

import (
	"errors"
	"fmt"
)

const (
	maxCells = 1 << 24
	// maxFilled bounds the work for boxes that overlap.
	maxFilled = 16 * maxCells
)

// arenaPlan is the world as a hello gives it.
type arenaPlan struct {
	Size []int   `json:"size"`
	Edge float64 `json:"edge"`
	// Each box is its low corner, then its high corner, which is left out.
	Boxes [][]int `json:"boxes"`
}

// arena implements [dissect.Arena]. It never changes once built.
type arena struct {
	size  [3]int
	edge  float64
	solid []bool
}

func (p *arenaPlan) build() (*arena, error) {
	if len(p.Size) != 3 || p.Edge <= 0 {
		return nil, errors.New("gave an arena without a size of three numbers and a positive edge")
	}
	a, cells := &arena{size: [3]int(p.Size), edge: p.Edge}, 1
	for _, length := range a.size {
		if length < 1 || length > maxCells/cells {
			return nil, fmt.Errorf("gave an arena of size %v, which must hold 1 to %d cells", a.size, maxCells)
		}
		cells *= length
	}
	a.solid = make([]bool, cells)
	filled := 0
	for i, box := range p.Boxes {
		if !a.holds(box) {
			return nil, fmt.Errorf("gave an arena whose box number %d is not six numbers, low corner then high, within %v", i+1, a.size)
		}
		if filled += a.fill(box); filled > maxFilled {
			return nil, fmt.Errorf("gave an arena whose boxes add up to more than %d cells", maxFilled)
		}
	}
	return a, nil
}

func (a *arena) holds(box []int) bool {
	if len(box) != 6 {
		return false
	}
	for axis, length := range a.size {
		if low, high := box[axis], box[axis+3]; low < 0 || low >= high || high > length {
			return false
		}
	}
	return true
}

func (a *arena) fill(box []int) (cells int) {
	for x := box[0]; x < box[3]; x++ {
		for y := box[1]; y < box[4]; y++ {
			for z := box[2]; z < box[5]; z++ {
				a.solid[a.index(x, y, z)] = true
				cells++
			}
		}
	}
	return cells
}

func (a *arena) index(x, y, z int) int { return (x*a.size[1]+y)*a.size[2] + z }

func (a *arena) Voxels() (size [3]int, edge float64) { return a.size, a.edge }

func (a *arena) Solid(x, y, z int) bool {
	return min(x, y, z) >= 0 && x < a.size[0] && y < a.size[1] && z < a.size[2] && a.solid[a.index(x, y, z)]
}
