package project

import (
	"path"
	"slices"
	"strings"
)

// maxLeftOut bounds the synchronizers of a scene whose every subset is tried.
const maxLeftOut = 8

// Project answers what a node on the wire may be. Code can build any tree, so an
// answer is a list of candidates, which the caller holds against the messages.
// It never changes, and a nil one knows nothing.
type Project struct {
	byChecksum   map[string][]*Methods
	scenes       []*scene
	scenesByPath map[string]*scene
	// root holds the autoloads and the main scene.
	root *node
}

// Place is a node's path, with what is known of the spawned node that it lies in.
type Place struct {
	Path string
	// Spawned is the path of that node, and Fits what it may be.
	Spawned string
	Fits    []Fit
}

// Synchronizer is a MultiplayerSynchronizer at a path.
type Synchronizer struct {
	// Root is the path of the node that its properties start from.
	Path, Root string
	Config     *Config
}

// Fit is one way in which a scene explains a spawn.
type Fit struct {
	scene *scene
	// Synchronizers are those that the spawn lists, with paths from the new node.
	Synchronizers []Synchronizer
}

// candidates is a list of nodes, each listed once.
type candidates []*node

func (c *candidates) add(n *node) {
	if n != nil && !slices.Contains(*c, n) {
		*c = append(*c, n)
	}
}

// nodesAt returns the nodes that may be at a place. sure is false if nothing
// but the end of the path speaks for them.
func (p *Project) nodesAt(place Place) (found candidates, sure bool) {
	if p == nil || place.Path == "" {
		return nil, false
	}
	steps := stepsOf(place.Path)
	spawnedDepth := min(len(stepsOf(place.Spawned)), len(steps))
	for _, fit := range place.Fits {
		found.add(fit.scene.root.descend(steps[spawnedDepth:]))
	}
	if len(found) == 0 {
		found.add(p.root.descend(steps))
	}
	// Code has added a scene somewhere on the way, whose root may have kept its name.
	for i := 0; i < len(steps) && len(found) == 0; i++ {
		for _, s := range p.scenes {
			if s.isNamed(steps[i]) {
				found.add(s.root.descend(steps[i+1:]))
			}
		}
	}
	if len(found) > 0 {
		return found, true
	}
	// It has renamed that root, or moved the multiplayer root there.
	for i := 0; i < len(steps) && len(found) == 0; i++ {
		for _, s := range p.scenes {
			found.add(s.root.descend(steps[i:]))
		}
	}
	return found, false
}

// isNamed allows for the number that Godot appends to tell siblings apart.
func (s *scene) isNamed(name string) bool {
	number, ok := strings.CutPrefix(name, s.name)
	return ok && strings.Trim(number, "0123456789") == ""
}

// MethodsWith returns the methods that have a checksum, or nil. Where several
// scripts do, the one at the place gives the names of the parameters.
func (p *Project) MethodsWith(checksum string, place Place) *Methods {
	if p == nil || checksum == NoMethods || len(p.byChecksum[checksum]) == 0 {
		return nil
	}
	all := p.byChecksum[checksum]
	if len(all) > 1 {
		nodes, _ := p.nodesAt(place)
		for _, n := range nodes {
			if methods := n.methodsWith(checksum); methods != nil {
				return methods
			}
		}
	}
	return all[0]
}

func (n *node) methodsWith(checksum string) *Methods {
	if n.script == nil {
		return nil
	}
	for _, methods := range n.script.variants {
		if methods.Checksum == checksum {
			return methods
		}
	}
	return nil
}

// MethodsAt goes by the scenes alone, for a node whose checksum is not known yet.
// It returns nil unless all that may be there agree.
func (p *Project) MethodsAt(place Place) (methods *Methods) {
	nodes, sure := p.nodesAt(place)
	for _, n := range nodes {
		if n.script == nil || !sure {
			continue
		}
		all := n.script.variants[len(n.script.variants)-1]
		if methods != nil && methods.Checksum != all.Checksum {
			return nil
		}
		methods = all
	}
	return methods
}

// SynchronizersAt returns the synchronizers that may be at a place.
func (p *Project) SynchronizersAt(place Place) (found []Synchronizer) {
	nodes, _ := p.nodesAt(place)
	for _, n := range nodes {
		if n.config != nil {
			found = append(found, n.synchronizerAt(place.Path))
		}
	}
	return found
}

// Spawn is what the wire says of a spawned node.
type Spawn struct {
	Name string
	// Scene is an index into the spawner's list, or beyond it where code chose the scene.
	Scene                 int
	Synchronizers, Values int
}

// Explain returns the path of a spawned node, which is empty if the spawner is not
// known, and the scenes that fit.
func (p *Project) Explain(spawner Place, spawn Spawn) (nodePath string, fits []Fit) {
	if p == nil {
		return "", nil
	}
	var parents []string
	var listed []*scene
	nodes, _ := p.nodesAt(spawner)
	for _, n := range nodes {
		if n.spawnPath != "" {
			parents = append(parents, follow(spawner.Path, n.spawnPath))
		}
		if spawn.Scene < len(n.spawnable) {
			listed = append(listed, p.scenesByPath[n.spawnable[spawn.Scene]])
		}
	}
	parents = slices.Compact(parents)
	if len(parents) == 1 {
		nodePath = path.Join(parents[0], spawn.Name)
	}
	if len(listed) > 0 {
		return nodePath, fitsAmong(listed, spawn)
	}
	fits = fitsAmong(p.scenes, spawn)
	hasName := func(fit Fit) bool { return fit.scene.isNamed(spawn.Name) }
	if spawn.Synchronizers == 0 && !slices.ContainsFunc(fits, hasName) {
		// Every scene fits, which says nothing.
		return nodePath, nil
	}
	return nodePath, Narrow(fits, hasName)
}

// fitsAmong tries each choice of synchronizers, since a spawn lists only those
// that its sender has authority over.
func fitsAmong(scenes []*scene, spawn Spawn) (fits []Fit) {
	for _, s := range scenes {
		if s == nil || s.root == nil {
			continue
		}
		choices := [][]Synchronizer{s.synchronizers}
		if len(s.synchronizers) > spawn.Synchronizers && len(s.synchronizers) <= maxLeftOut {
			choices = subsets(s.synchronizers)
		}
		for _, chosen := range choices {
			fit := Fit{scene: s, Synchronizers: chosen}
			if len(chosen) == spawn.Synchronizers && len(fit.SpawnProperties()) == spawn.Values {
				fits = append(fits, fit)
			}
		}
	}
	return fits
}

// SpawnProperties returns the paths of the values in the spawn.
func (f Fit) SpawnProperties() (properties []string) {
	for _, s := range f.Synchronizers {
		properties = append(properties, s.Config.Spawn...)
	}
	return properties
}

// Allows reports whether the fit agrees with the announcement of a node at a
// path from the spawned one. A synchronizer is announced only if no spawn lists it.
func (f Fit) Allows(beneath, checksum string) bool {
	n := f.scene.root.descend(stepsOf(beneath))
	switch {
	case n == nil || slices.ContainsFunc(f.Synchronizers, func(s Synchronizer) bool { return s.Path == beneath }):
		return false
	case n.script == nil:
		return checksum == NoMethods
	}
	return n.methodsWith(checksum) != nil
}

// Narrow returns the fits that pass a test, or all of them if none does.
func Narrow(fits []Fit, test func(Fit) bool) []Fit {
	kept := slices.DeleteFunc(slices.Clone(fits), func(fit Fit) bool { return !test(fit) })
	if len(kept) == 0 {
		return fits
	}
	return kept
}
