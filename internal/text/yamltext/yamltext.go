// Package yamltext bounds the YAML that users write before it is parsed. The parser
// keeps the path to every node, so a small file with deep nesting or long keys can
// take gigabytes.
package yamltext

import (
	"fmt"

	"github.com/goccy/go-yaml/token"
)

const (
	maxDepth = 64
	maxKey   = 100
)

// The limits that [Check] reports.
var (
	ErrTooDeep = fmt.Errorf("the YAML is nested more than %d deep", maxDepth)
	ErrLongKey = fmt.Errorf("a key is longer than %d bytes", maxKey)
)

// Check returns the first token that is beyond a limit, and that limit.
func Check(tokens token.Tokens) (*token.Token, error) {
	var indents []int
	brackets := 0
	for i, t := range tokens {
		isKey := i+1 < len(tokens) && tokens[i+1].Type == token.MappingValueType
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets = max(brackets-1, 0)
		case isKey && len(t.Value) > maxKey:
			return t, ErrLongKey
		case brackets == 0 && (isKey || t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType):
			for len(indents) > 0 && indents[len(indents)-1] >= t.Position.Column {
				indents = indents[:len(indents)-1]
			}
			indents = append(indents, t.Position.Column)
		}
		if brackets+len(indents) > maxDepth {
			return t, ErrTooDeep
		}
	}
	return nil, nil
}
