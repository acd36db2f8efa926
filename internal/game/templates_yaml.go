package game

import (
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/tickscope/tickscope/internal/text/yamltext"
)

// members is a YAML mapping whose entries are taken one by one.
type members struct {
	left []*ast.MappingValueNode
}

func membersOf(node ast.Node, what string) (*members, error) {
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		return nil, yamltext.ErrorAt(node, "%s must be a mapping of names to values", what)
	}
	return &members{left: slices.Clone(mapping.Values)}, nil
}

// take returns a member's value, or nil.
func (m *members) take(name string) ast.Node {
	for i, member := range m.left {
		if yamltext.Scalar(member.Key) == name {
			m.left = slices.Delete(m.left, i, i+1)
			return member.Value
		}
	}
	return nil
}

// finish fails if a member was never taken.
func (m *members) finish(known string) error {
	if len(m.left) == 0 {
		return nil
	}
	return yamltext.ErrorAt(m.left[0].Key, "%q is not known here; the members are %s", yamltext.Scalar(m.left[0].Key), known)
}
