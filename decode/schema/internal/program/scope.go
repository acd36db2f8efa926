package program

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// cell is a register. Fields of one name in different branches share one.
type cell struct {
	register int
	kind     decode.Kind
	// used says that it steers the layout, or is part of another field of its
	// record; widest is over all its fields.
	used   bool
	widest int
	record *record
}

// symbol is a field as expressions see it. Only a number or a string has a cell.
type symbol struct {
	*cell
	width   int
	names   map[string]int64
	bits    []string
	members *scope
	// optional says that it was declared in a branch that has ended.
	optional bool
	roles    roleSet
	field    decode.Field
	// mark is the register of [column.mark].
	mark int
	// capture is nil unless a cipher needs the field's bytes.
	capture *capture
}

// scope holds the fields of a group, or of one branch within a group.
type scope struct {
	parent  *scope
	symbols map[string]*symbol
	branch  bool
	// cells, shared by a group and its branches, are those declared in branches.
	cells map[string]*cell
}

var (
	validName = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
	keywords  = []string{"and", "or", "not", "true", "false", "raw", "previous", "to_end"}
)

func checkName(at *source.Node, name string) {
	if !validName.MatchString(name) {
		at.Fail("use letters, digits and _, and put a space after each colon", "%q cannot be a name", name)
	}
	if slices.Contains(keywords, name) {
		at.Fail("choose another name", "%q has a meaning of its own in expressions", name)
	}
}

func (s *scope) lookup(name string) *symbol {
	for ; s != nil; s = s.parent {
		if found := s.symbols[name]; found != nil {
			return found
		}
	}
	return nil
}

// find looks up a name such as "header.kind". It returns nil if there is none.
func (s *scope) find(path string) *symbol {
	first, rest, more := strings.Cut(path, ".")
	found := s.lookup(first)
	for more {
		if found == nil || found.members == nil {
			return nil
		}
		first, rest, more = strings.Cut(rest, ".")
		found = found.members.symbols[first]
	}
	return found
}

// within compiles a group's members in a scope of their own, and returns it.
func (c *compiler) within(compile func()) *scope {
	inner := &scope{parent: c.scope, symbols: map[string]*symbol{}, cells: map[string]*cell{}}
	c.scope = inner
	compile()
	c.scope = inner.parent
	return inner
}

// branch compiles fields that may be absent. They become visible on [compiler.join].
func (c *compiler) branch(compile func()) *scope {
	return c.within(func() {
		c.scope.branch, c.scope.cells = true, c.scope.parent.cells
		compile()
	})
}

func (c *compiler) join(branches ...*scope) {
	for _, branch := range branches {
		for name, inner := range branch.symbols {
			if c.scope.isCertain(name) {
				continue
			}
			joined := *inner
			if joined.optional = true; joined.cell != nil {
				joined.width = joined.widest
			}
			c.scope.symbols[name] = &joined
		}
	}
}

// isCertain reports whether the group has a field of this name that is always read.
func (s *scope) isCertain(name string) bool {
	found := s.symbols[name]
	return found != nil && !found.optional || s.branch && s.parent.isCertain(name)
}

func (c *compiler) declare(name *source.Node, sym *symbol) {
	if old := c.scope.symbols[name.Text]; old != nil && !old.optional && !strings.HasPrefix(name.Text, "_") {
		name.Fail("rename one; names that start with _ may repeat", "there is already a field named %q", name.Text)
	}
	c.scope.symbols[name.Text] = sym
}

// cellFor returns the register for a field. name is nil for one without a name.
func (c *compiler) cellFor(name *source.Node, kind decode.Kind) *cell {
	shares := name != nil && c.scope.branch && !c.scope.isCertain(name.Text) && !strings.HasPrefix(name.Text, "_")
	if shares {
		if old := c.scope.cells[name.Text]; old != nil && old.kind == kind {
			return old
		}
	}
	fresh := &cell{register: c.newRegister(), kind: kind, record: c.record}
	if shares {
		c.scope.cells[name.Text] = fresh
	}
	return fresh
}

// markFor returns the register that tells whether a field was read. Only events,
// whose fields differ from case to case, need one apart from the value's.
func (c *compiler) markFor(value *cell) int {
	if c.record != nil && c.record.role == roleEvent {
		return c.newRegister()
	}
	return value.register
}

func (c *compiler) newRegister() int {
	c.program.registers++
	return c.program.registers - 1
}
