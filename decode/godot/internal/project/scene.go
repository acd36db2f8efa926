package project

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxVisits bounds the walk over one scene, since instances of instances multiply.
	maxVisits = 20_000
	// maxSteps bounds the depth of a node path.
	maxSteps = 64
)

// node is one node of a scene. Scenes share the nodes that they instance, so a
// node does not know its parent, and only its owner may change it.
type node struct {
	owner    *scene
	children map[string]*node
	order    []string
	script   *class
	// holdsSynchronizer says that it is one, or has one beneath it.
	holdsSynchronizer bool

	// config and rootPath are a synchronizer's, and spawnPath and spawnable a spawner's.
	config              *Config
	rootPath, spawnPath string
	spawnable           []string
}

// scene is a .tscn file.
type scene struct {
	// name is that of the root, which is nil until the scene is built.
	name string
	root *node
	// synchronizers are those of the root itself, with paths from it, in tree order.
	synchronizers []Synchronizer
}

// sceneFile is a scene while it is being built.
type sceneFile struct {
	*builder
	*scene
	path string
	// external has the path of each ext_resource, and internal each sub_resource, by id.
	external map[string]string
	internal map[string]*section
}

// sceneAt returns nil if there is no such scene. One that instances itself has no root there.
func (b *builder) sceneAt(path string) *scene {
	if s, built := b.scenes[path]; built {
		return s
	}
	sections, ok := b.resources[path]
	if !ok {
		return nil
	}
	f := sceneFile{builder: b, scene: &scene{}, path: path, external: map[string]string{}, internal: map[string]*section{}}
	b.scenes[path] = f.scene
	var root *node
	for i := range sections {
		s := &sections[i]
		switch s.tag {
		case "ext_resource":
			// Godot goes by the uid, so the path may be stale.
			f.external[s.attribute("id")] = cmp.Or(b.uids[s.attribute("uid")], b.resolve(path, s.attribute("path")))
		case "sub_resource":
			f.internal[s.attribute("id")] = s
		case "node":
			root = f.addNode(root, s)
		}
	}
	f.root = root
	f.markSynchronizers(root)
	budget := maxVisits
	f.findSynchronizers(root, ".", &budget)
	return f.scene
}

// addNode applies a node's section, and returns the root.
func (f *sceneFile) addNode(root *node, s *section) *node {
	name := s.attribute("name")
	var instanced *node
	if instance := f.sceneAt(f.instancePath(s)); instance != nil {
		instanced = instance.root
	}
	if _, hasParent := s.attributes["parent"]; !hasParent || root == nil {
		f.name = name
		root = f.own(instanced)
		f.apply(root, s)
		return root
	}

	parent := root
	for _, step := range stepsOf(s.attribute("parent")) {
		parent = f.child(parent, step, nil)
	}
	_, existed := parent.children[name]
	f.apply(f.child(parent, name, instanced), s)
	last := len(parent.order) - 1
	if index, err := strconv.Atoi(s.attribute("index")); err == nil && !existed && index >= 0 && index < last {
		parent.order = slices.Insert(parent.order[:last], index, name)
	}
	return root
}

func (f *sceneFile) instancePath(s *section) string {
	if placeholder := s.attribute("instance_placeholder"); placeholder != "" {
		return f.resolve(f.path, placeholder)
	}
	_, id := referenceIn(s.attributes["instance"])
	return f.external[id]
}

// own returns a node that this scene may change: n itself, a copy of it, or a new one for nil.
func (f *sceneFile) own(n *node) *node {
	switch {
	case n == nil:
		return &node{owner: f.scene, children: map[string]*node{}}
	case n.owner == f.scene:
		return n
	}
	own := *n
	own.owner = f.scene
	own.children = maps.Clone(n.children)
	own.order = slices.Clone(n.order)
	return &own
}

// child returns a child that this scene may change. A new one starts as a copy of model.
func (f *sceneFile) child(parent *node, name string, model *node) *node {
	n, exists := parent.children[name]
	if !exists {
		n = model
		parent.order = append(parent.order, name)
	}
	n = f.own(n)
	parent.children[name] = n
	return n
}

func (f *sceneFile) apply(n *node, s *section) {
	if s.attribute("type") == "MultiplayerSynchronizer" {
		n.config = &Config{}
	}
	for key, value := range s.properties {
		switch key {
		case "script":
			n.script = f.script(value)
		case "replication_config":
			n.config = f.config(value)
		case "root_path":
			n.rootPath = firstString(value)
		case "spawn_path":
			n.spawnPath = firstString(value)
		case "_spawnable_scenes":
			n.spawnable = nil
			for _, reference := range stringsIn(value) {
				n.spawnable = append(n.spawnable, f.resolve(f.path, reference))
			}
		}
	}
}

func (f *sceneFile) script(value string) *class {
	kind, id := referenceIn(value)
	if kind == "SubResource" {
		return f.classesByPath[builtInPath(f.path, id)]
	}
	return f.classesByPath[f.external[id]]
}

// builtInPath names a script that is stored within a scene.
func builtInPath(scene, id string) string { return scene + "::" + id }

func (f *sceneFile) config(value string) *Config {
	kind, id := referenceIn(value)
	if s := f.internal[id]; s != nil && kind == "SubResource" {
		return parseConfig(s.properties)
	}
	for _, s := range f.resources[f.external[id]] {
		if s.tag == "resource" {
			return parseConfig(s.properties)
		}
	}
	return &Config{}
}

// markSynchronizers sets holdsSynchronizer on the scene's own nodes. The others have it already.
func (s *scene) markSynchronizers(n *node) bool {
	if n == nil {
		return false
	}
	if n.owner == s {
		n.holdsSynchronizer = n.config != nil
		for _, child := range n.children {
			if s.markSynchronizers(child) {
				n.holdsSynchronizer = true
			}
		}
	}
	return n.holdsSynchronizer
}

func (s *scene) findSynchronizers(n *node, at string, budget *int) {
	if n == nil || !n.holdsSynchronizer || *budget <= 0 {
		return
	}
	*budget--
	if n.config != nil && n.synchronizerAt(at).Root == "." {
		s.synchronizers = append(s.synchronizers, n.synchronizerAt(at))
	}
	for _, name := range n.order {
		s.findSynchronizers(n.children[name], path.Join(at, name), budget)
	}
}

func (n *node) synchronizerAt(at string) Synchronizer {
	return Synchronizer{Path: at, Root: follow(at, cmp.Or(n.rootPath, "..")), Config: n.config}
}

// follow returns where a NodePath leads from a node, as a path without "/root/".
func follow(from, nodePath string) string {
	if absolute, ok := strings.CutPrefix(nodePath, "/root"); ok {
		return path.Join(".", absolute)
	}
	return path.Join(from, nodePath)
}

// descend returns the node at a path beneath n, or nil.
func (n *node) descend(steps []string) *node {
	for _, step := range steps {
		if n == nil {
			break
		}
		n = n.children[step]
	}
	return n
}

// stepsOf returns the names in a node path, of which "." has none.
func stepsOf(nodePath string) []string {
	if nodePath == "." || nodePath == "" {
		return nil
	}
	return strings.SplitN(strings.TrimPrefix(nodePath, "./"), "/", maxSteps)
}
