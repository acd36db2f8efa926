package godot

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
)

var (
	// positionNames are what games call a position, after any of positionPrefixes.
	// Where one prefix starts another, the longer comes first.
	positionNames    = []string{"position", "pos", "translation", "transform"}
	positionPrefixes = []string{
		"_", "global", "synced", "sync", "networked", "network", "net", "puppet", "slave", "remote", "server", "replicated", "player",
	}
	// axesOf has the types whose last two or three numbers can be a position.
	axesOf = map[string]int{"Vector2": 2, "Transform2D": 2, "Vector3": 3, "Transform3D": 3}
)

// markPosition gives the roles to the coordinates of the node's own position, or else of a child's.
func (e *entity) markPosition(fields []decode.Field) {
	axes := namedPosition(fields)
	if axes == nil {
		axes = e.guessedPosition()
	}
	for _, i := range axes {
		name := fields[i].Name
		fields[i].Role = decode.RoleX + decode.Role(name[len(name)-1]-'x')
	}
}

// namedPosition returns the fields of the axes. One coordinate alone is no position.
func namedPosition(fields []decode.Field) (ofChild []int) {
	for _, field := range fields {
		vector, isX := strings.CutSuffix(field.Name, ".x")
		if !isX {
			continue
		}
		property := strings.TrimSuffix(vector, ".origin")
		dot := strings.LastIndexByte(property, '.')
		if !isPositionName(property[dot+1:]) {
			continue
		}
		axes := axesNamed(fields, vector)
		switch {
		case len(axes) < 2:
		case dot < 0:
			return axes
		case ofChild == nil:
			ofChild = axes
		}
	}
	return ofChild
}

func isPositionName(name string) bool {
	name = strings.ToLower(name)
	for {
		i := slices.IndexFunc(positionPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if i < 0 {
			return slices.Contains(positionNames, name)
		}
		name = name[len(positionPrefixes[i]):]
	}
}

func axesNamed(fields []decode.Field, vector string) (axes []int) {
	for i, field := range fields {
		axis, ok := strings.CutPrefix(field.Name, vector)
		if ok && field.Kind != decode.KindText && (axis == ".x" || axis == ".y" || axis == ".z") {
			axes = append(axes, i)
		}
	}
	return axes
}

// guessedPosition takes the first vector without a name that a spawned node syncs.
func (e *entity) guessedPosition() []int {
	if e.key.spawned.id == 0 || e.key.path != "" {
		return nil
	}
	for _, p := range e.properties {
		if axes := axesOf[p.kind.Name]; p.list.command == commandSync && axes > 0 {
			end := p.offset + p.kind.Width()
			return []int{end - 3, end - 2, end - 1}[3-axes:]
		}
	}
	return nil
}
