package project

import (
	"crypto/md5"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	// NoMethods is the checksum of a node that has none.
	NoMethods = "d41d8cd98f00b204e9800998ecf8427e"

	// configuredFlag marks the number of a method that rpc_config registered.
	configuredFlag = 0x8000
	// maxBases bounds a chain of scripts that extend each other, which may be a circle.
	maxBases = 64
	// maxOptional bounds the rpc_config names whose every subset is tried.
	maxOptional = 6
)

// Method is a function that peers can call.
type Method struct {
	Name       string
	Parameters []string
}

// Methods is all that peers can call on one node. A nil one has none.
type Methods struct {
	// Checksum is what Godot announces for such a node.
	Checksum             string
	configured, declared []Method
}

// ByNumber returns the method that a call names, or nil.
func (m *Methods) ByNumber(number int) *Method {
	if m == nil {
		return nil
	}
	list := m.declared
	if number&configuredFlag != 0 {
		list = m.configured
	}
	if i := number &^ configuredFlag; i < len(list) {
		return &list[i]
	}
	return nil
}

func newMethods(configured []string, declared []Method) *Methods {
	m := &Methods{declared: declared}
	var names []byte
	for _, name := range configured {
		m.configured = append(m.configured, Method{Name: name})
		names = append(names, name...)
	}
	for _, method := range declared {
		names = append(names, method.Name...)
	}
	sum := md5.Sum(names)
	m.Checksum = hex.EncodeToString(sum[:])
	return m
}

// class is what one script, or one class in it, declares.
type class struct {
	path, name, namespace string
	// The base is named in one of these ways.
	basePath, baseName string
	inner, cSharp      bool
	methods            []Method
	// configured has the names that it gives to rpc_config.
	configured []string

	// variants has the methods of a node with this script, for each choice of
	// rpc_config calls that may have run. The last is for all of them.
	variants []*Methods
}

// addClasses registers the classes of one file.
func (b *builder) addClasses(classes []*class) {
	for _, c := range classes {
		named := b.classesByName[c.name]
		part := slices.IndexFunc(named, func(other *class) bool { return c.cSharp && other.cSharp && other.namespace == c.namespace })
		whole := c
		if part >= 0 {
			whole = named[part]
			whole.join(c)
		} else {
			b.classes = append(b.classes, c)
			b.classesByName[c.name] = append(named, c)
		}
		// Godot attaches the C# class that has the name of its file.
		attachable := !c.cSharp || path.Base(c.path) == c.name+".cs"
		if !c.inner && attachable {
			b.classesByPath[c.path] = whole
		}
	}
}

// join adds another part of a partial class.
func (c *class) join(part *class) {
	c.methods = append(c.methods, part.methods...)
	c.configured = append(c.configured, part.configured...)
	// A part may list only interfaces, whose names start with an I by custom.
	if c.baseName == "" || (part.baseName != "" && isInterfaceName(c.baseName)) {
		c.baseName = part.baseName
	}
}

func isInterfaceName(name string) bool {
	return len(name) > 1 && name[0] == 'I' && name[1] >= 'A' && name[1] <= 'Z'
}

// baseOf returns nil for a class that extends one of the engine's own.
func (b *builder) baseOf(c *class) *class {
	if c.basePath != "" {
		return b.classesByPath[b.resolve(c.path, c.basePath)]
	}
	if c.baseName == "" {
		return nil
	}
	var base *class
	for _, other := range b.classesByName[c.baseName] {
		nearest := !other.inner && other.namespace == c.namespace
		if other != c && other.cSharp == c.cSharp && (base == nil || nearest) {
			base = other
		}
	}
	return base
}

// listMethods fills in a class's variants. It also returns the methods of a node
// with no script, since a call to rpc_config may be on such a node.
func (b *builder) listMethods(c *class) (scriptless []*Methods) {
	byName := map[string]Method{}
	var configured []string
	ancestor := c
	for depth := 0; ancestor != nil && depth < maxBases; depth++ {
		for _, method := range ancestor.methods {
			if _, overridden := byName[method.Name]; !overridden {
				byName[method.Name] = method
			}
		}
		configured = append(configured, ancestor.configured...)
		ancestor = b.baseOf(ancestor)
	}
	declared := slices.SortedFunc(maps.Values(byName), func(x, y Method) int { return strings.Compare(x.Name, y.Name) })
	slices.Sort(configured)
	configured = slices.Compact(configured)

	choices := [][]string{nil, configured}
	if len(configured) <= maxOptional {
		choices = subsets(configured)
	}
	for _, chosen := range choices {
		c.variants = append(c.variants, newMethods(chosen, declared))
		if len(chosen) > 0 && len(declared) > 0 {
			scriptless = append(scriptless, newMethods(chosen, nil))
		}
	}
	return scriptless
}

// subsets returns every choice of items, in their order. The first is empty, and the last has all.
func subsets[T any](items []T) [][]T {
	all := [][]T{nil}
	for _, item := range items {
		for _, subset := range all {
			all = append(all, append(slices.Clip(subset), item))
		}
	}
	return all
}
