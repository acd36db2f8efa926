package program

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
	"github.com/tickscope/tickscope/internal/text/words"
)

// path leads from one value of a message's content to another. An empty one stays.
type path []pathStep

// pathStep is the name of an object's member, or the place of a list's item.
type pathStep struct {
	key string
	// index is -1 if the key is no place.
	index int
}

var brackets = strings.NewReplacer("[", ".", "]", "")

// valuePath compiles "args.0.x", "args[0].x", or a list of keys that may hold dots themselves.
func (c *compiler) valuePath(node *source.Node) (p path) {
	var keys []string
	for _, item := range node.Items {
		keys = append(keys, item.Word())
	}
	if node.Kind != source.List && node.Word() != "." {
		keys = strings.Split(strings.TrimPrefix(brackets.Replace(node.Text), "."), ".")
		if slices.Contains(keys, "") {
			node.Fail(`write the like of args.0, or a list such as [values, ".:position"]`, "the path %q has an empty step", node.Text)
		}
	}
	for _, key := range keys {
		c.spend(node)
		p = append(p, stepTo(key))
	}
	return p
}

func stepTo(key string) pathStep {
	if index, err := strconv.Atoi(key); err == nil && index >= 0 {
		return pathStep{key, index}
	}
	return pathStep{key, slices.Index([]string{"x", "y", "z", "w"}, key)}
}

func (p path) String() string {
	if len(p) == 0 {
		return "the value"
	}
	keys := make([]string, len(p))
	for i, step := range p {
		keys[i] = step.key
	}
	return strings.Join(keys, ".")
}

// unwrapped returns what lies in an object that only names a type, such as {"Vector2": [1, 2]}.
func unwrapped(v *decode.Value) *decode.Value {
	if v.Type == decode.ValueObject && len(v.Items) == 1 && v.Items[0].Type != decode.ValueObject {
		return &v.Items[0]
	}
	return v
}

// from returns the value that the step leads to, or nil. cost is the number of values that it looked at.
func (s pathStep) from(v *decode.Value) (found *decode.Value, cost int) {
	if v.Type == decode.ValueObject {
		found, cost = v.Member(s.key), len(v.Items)
	}
	if found != nil {
		return found, cost
	}
	list := unwrapped(v)
	switch {
	case list.Type != decode.ValueList:
		return nil, cost
	case isDictionary(v):
		return s.fromPairs(list.Items), len(list.Items)
	case s.index >= 0 && s.index < len(list.Items):
		return &list.Items[s.index], cost
	}
	return nil, cost
}

// isDictionary reports whether a value is a list of pairs that stands for a map whose keys have any type.
func isDictionary(v *decode.Value) bool {
	return v.Type == decode.ValueObject && len(v.Items) == 1 && v.Items[0].Key == "Dictionary"
}

func (s pathStep) fromPairs(pairs []decode.Value) *decode.Value {
	for i := range pairs {
		if pair := pairs[i].Items; len(pair) == 2 && plainText(unwrapped(&pair[0])) == s.key {
			return &pair[1]
		}
	}
	return nil
}

// plainText returns a string, a number or a truth value as a description writes it.
func plainText(v *decode.Value) string {
	switch v.Type {
	case decode.ValueText, values.Enum, values.Case:
		return v.Text
	case decode.ValueList, decode.ValueObject, values.Bytes:
		return ""
	default:
		return string(v.AppendJSON(nil))
	}
}

// follow goes along a path as far as it leads, and returns the number of steps taken.
func (m *machine) follow(p path) (v *decode.Value, steps int) {
	v = m.value
	for i, step := range p {
		if m.work > maxWork {
			return v, i
		}
		next, cost := step.from(v)
		m.work += cost
		if next == nil {
			return v, i
		}
		v = next
	}
	return v, len(p)
}

// find returns the value at a path, or nil if it is absent or null.
func (m *machine) find(p path) *decode.Value {
	v, steps := m.follow(p)
	if steps < len(p) || v.Type == decode.ValueNull {
		return nil
	}
	return v
}

// need is like find, but fails and says what is there instead.
func (m *machine) need(l label, p path) *decode.Value {
	if v := m.find(p); v != nil {
		return v
	}
	v, steps := m.follow(p)
	switch {
	case m.work > maxWork:
		m.fail(l, 0, tooManyItems)
	case steps == len(p):
		m.fail(l, 0, `%s is null; if it may be, add "optional: true"`, p)
	case v.Type == decode.ValueObject && unwrapped(v).Type != decode.ValueList:
		m.fail(l, 0, "%s has no member %q; %s", p[:steps], p[steps].key, memberHint(v, p[steps].key))
	default:
		m.fail(l, 0, "there is no %s, since %s is %s", p[:steps+1], p[:steps], shapeOf(v))
	}
	return nil
}

func memberHint(object *decode.Value, key string) string {
	const most, longest = 20, 60
	var keys []string
	for _, member := range object.Items[:min(len(object.Items), most)] {
		keys = append(keys, member.Key[:min(len(member.Key), longest)])
	}
	if len(keys) == 0 {
		return "it is empty"
	}
	if source.Closest(key, keys) != "" {
		return source.Choices(key, keys)
	}
	// They may be text from the wire.
	for i := range keys {
		keys[i] = strconv.Quote(keys[i])
	}
	return "choose from " + strings.Join(keys, ", ")
}

// shapeOf words what a value is, for an error.
func shapeOf(v *decode.Value) string {
	switch inner := unwrapped(v); {
	case isDictionary(v):
		return "a dictionary without that key"
	case inner.Type == decode.ValueList:
		return "a list of " + words.Count(len(inner.Items), "item")
	case inner.Type == decode.ValueObject:
		return "an object"
	case inner.Type == values.Bytes:
		return "some bytes"
	case inner.Type == decode.ValueText:
		return "the string " + values.Quoted(inner.Text)
	default:
		return plainText(inner)
	}
}
