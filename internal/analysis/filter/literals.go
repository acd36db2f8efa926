package filter

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser/lexer"
)

// largeLiterals holds, by place, the whole numbers that the parser refuses since
// they do not fit an int64, as half of all 64-bit ids and hashes do not.
type largeLiterals map[int]uint64

// hide writes a 0 over such a number. It fails for one beyond 64 bits.
func (l largeLiterals) hide(token lexer.Token, characters []rune) error {
	digits := strings.ReplaceAll(token.Value, "_", "")
	base := 0
	if strings.Trim(digits, "0123456789") == "" {
		base = 10 // The parser does not take a leading 0 for octal.
	} else if !strings.HasPrefix(strings.ToLower(digits), "0x") && strings.ContainsAny(digits, ".eE") {
		return nil
	}
	number, err := strconv.ParseUint(digits, base, 64)
	if errors.Is(err, strconv.ErrRange) {
		return errors.New("this number has more than 64 bits")
	}
	if number > math.MaxInt64 {
		l[token.From] = number
		copy(characters[token.From:], []rune("0"+strings.Repeat(" ", token.To-token.From-1)))
	}
	return nil
}

// Visit puts the hidden numbers back into the parsed tree.
func (l largeLiterals) Visit(node *ast.Node) {
	if zero, ok := (*node).(*ast.IntegerNode); ok && l[zero.Location().From] != 0 {
		ast.Patch(node, &ast.ConstantNode{Value: l[zero.Location().From]})
	}
}
