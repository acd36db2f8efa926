// Package source reads a description's YAML into nodes that know their place in
// the file, so that every complaint can point at its cause.
package source

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is the shape of a node.
type Kind uint8

// The shapes of a node. Empty is a key or list item with nothing after it.
const (
	Empty Kind = iota
	Scalar
	List
	Map
)

// Node is one YAML value. Scalars stay as written: their use decides their type.
type Node struct {
	Kind         Kind
	Line, Column int
	Text         string
	Quoted       bool
	Items        []*Node
	Pairs        []Pair
}

// Pair is one entry of a map.
type Pair struct{ Key, Value *Node }

// Error is a fault in a description. The methods of [Node] panic with one, and
// [Catch] returns it, which spares the compiler a check after every step.
type Error struct {
	Line, Column  int
	Message, Hint string
}

// Catch runs read, and returns the fault at which it stopped, if any.
func Catch(read func()) (fault *Error) {
	defer func() {
		if cause := recover(); cause != nil {
			var ours bool
			if fault, ours = cause.(*Error); !ours {
				panic(cause)
			}
		}
	}()
	read()
	return nil
}

// Fail stops reading with a fault at this node. hint says what to do about it.
func (n *Node) Fail(hint, format string, args ...any) {
	panic(&Error{Line: n.Line, Column: n.Column, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// Within returns the place that lies offset characters into a scalar's text.
func (n *Node) Within(offset int) *Node {
	if n.Quoted {
		offset++
	}
	return &Node{Line: n.Line, Column: n.Column + offset}
}

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	for _, pair := range n.Pairs {
		if pair.Key.Text == key {
			return pair.Value
		}
	}
	return nil
}

// Allow fails unless the node is a map with no other keys than these.
func (n *Node) Allow(what string, keys ...string) {
	if n.Kind != Map {
		n.Fail("write it as {key: value, ...}; "+Choices("", keys), "%s must be a map", what)
	}
	for _, pair := range n.Pairs {
		key := pair.Key
		if slices.Contains(keys, key.Text) {
			continue
		}
		hint := Choices(key.Text, keys)
		if pair.Value.Kind == Empty && Closest(key.Text, keys) == "" {
			hint = "a colon needs a space after it, and inside {...} a value that holds a comma needs quotes"
		}
		key.Fail(hint, "%s has no key %q", what, key.Text)
	}
}

// Word returns the text of a node that must be a single value.
func (n *Node) Word() string {
	if n.Kind == Empty {
		n.Fail("write one after the colon", "a value is missing")
	} else if n.Kind != Scalar {
		n.Fail("", "a single value is needed here, not a list or a map")
	}
	return n.Text
}

// OneOf returns the place of the node's text among the choices. A nil node
// stands for the first.
func (n *Node) OneOf(what string, choices ...string) int {
	if n == nil {
		return 0
	}
	i := slices.Index(choices, n.Word())
	if i < 0 {
		n.Fail(Choices(n.Text, choices), "unknown %s %q", what, n.Text)
	}
	return i
}

// True reports whether the node says true. A nil node does not.
func (n *Node) True() bool {
	if n == nil {
		return false
	}
	lower := *n
	lower.Text = strings.ToLower(n.Text)
	return lower.OneOf("truth value", "false", "true") == 1
}

// Each returns the items of a list, or else the node itself. A nil node has none.
func (n *Node) Each() []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}
