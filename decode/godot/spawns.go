package godot

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode/godot/internal/project"
)

const (
	// maxDespawned nodes keep their names, since unreliable messages can arrive after a despawn.
	maxDespawned = 256
	maxOrphans   = 256
)

// spawned is a node that a spawner made.
type spawned struct {
	project.Spawn
	spawner         uint32
	synchronizerIDs []uint32
	// path and fits come from the project.
	path string
	fits []project.Fit
	gone bool
	// awaited says that its despawn has overtaken its spawn, which is still to come.
	awaited bool
	// size is its share of [names.held].
	size int
}

func (s *spawned) label() string { return labelOf(cmp.Or(s.path, s.Name)) }

// source is a synchronizer, or a node in Godot 3 whose properties are set.
type source struct {
	// path is empty if it is not known, but there is always a label.
	path, label string
	// candidates are the project's synchronizers that it may be.
	candidates []project.Synchronizer
	// index is its place in the spawn's list.
	index int
	// entity is the node whose properties it sends, and entityLabel that node's name.
	entity      entityKey
	entityLabel string
}

// spawn takes a new node. It is not kept if there is no room.
func (n *names) spawn(id ref, s *spawn, values int) spawned {
	overtaken := n.nodes[id].awaited
	n.forget(id)
	node := spawned{
		Spawn:   project.Spawn{Name: s.name, Scene: s.scene, Synchronizers: len(s.synchronizers), Values: values},
		spawner: s.spawner, synchronizerIDs: s.synchronizers, gone: overtaken,
	}
	if n.full() {
		return node
	}
	spawner, known := n.paths[ref{id.peer, s.spawner}]
	if !known && len(n.orphans) < maxOrphans {
		n.orphans = append(n.orphans, id)
	}
	node.path, node.fits = n.project.Explain(n.place(spawner.path), node.Spawn)
	return n.keep(id, node)
}

// adoptOrphans explains anew the spawns that came before their spawner's announcement.
func (n *names) adoptOrphans(spawner ref) {
	n.orphans = slices.DeleteFunc(n.orphans, func(id ref) bool {
		node, exists := n.nodes[id]
		adopted := exists && spawner == ref{id.peer, node.spawner}
		if adopted {
			node.path, node.fits = n.project.Explain(n.place(n.paths[spawner].path), node.Spawn)
			n.keep(id, node)
		}
		return adopted || !exists
	})
}

// narrow drops the scenes that an announcement within a spawned node rules out.
func (n *names) narrow(nodePath, checksum string) {
	place := n.place(nodePath)
	if len(place.Fits) < 2 {
		return
	}
	beneath := strings.TrimPrefix(nodePath[len(place.Spawned):], "/")
	id := n.nodeAt[place.Spawned]
	node := n.nodes[id]
	node.fits = project.Narrow(node.fits, func(fit project.Fit) bool { return fit.Allows(beneath, checksum) })
	n.keep(id, node)
}

// keep stores a node and its synchronizers.
func (n *names) keep(id ref, node spawned) spawned {
	n.held -= node.size
	node.size = (1 + len(node.synchronizerIDs)) * (1 + len(node.fits)) * (recordSize + len(node.Name) + len(node.path))
	n.held += node.size
	n.generation++
	n.nodes[id] = node
	if node.path != "" {
		n.nodeAt[node.path] = id
	}
	label := node.label()
	for i, netID := range node.synchronizerIDs {
		s := source{index: i, entity: entityKey{spawned: id}, entityLabel: label}
		for _, fit := range node.fits {
			s.candidates = append(s.candidates, fit.Synchronizers[i])
		}
		beneath, known := agreed(s.candidates, func(c project.Synchronizer) string { return c.Path })
		if known && node.path != "" {
			s.path = path.Join(node.path, beneath)
		}
		s.label = label + "/" + cmp.Or(labelOf(beneath), "synchronizer "+strconv.Itoa(i))
		n.listed[ref{id.peer, netID}] = s
	}
	return node
}

// agreed returns what all the candidates have in common, if there are any.
func agreed[C any](candidates []C, get func(C) string) (common string, ok bool) {
	for i, candidate := range candidates {
		if i > 0 && get(candidate) != common {
			return "", false
		}
		common = get(candidate)
	}
	return common, len(candidates) > 0
}

// despawn ends a node. fromStart says that the capture has all spawns, so that one
// which has not come must have been lost, and will be sent again.
func (n *names) despawn(id ref, fromStart bool) (node spawned, known bool) {
	node, known = n.nodes[id]
	if node.gone || (!known && !fromStart) {
		return node, known
	}
	node.gone = true
	node.awaited = !known
	n.nodes[id] = node
	n.despawned = append(n.despawned, id)
	if len(n.despawned) > maxDespawned {
		// A node that was only hidden from this peer comes back under its old id.
		if oldest := n.despawned[0]; n.nodes[oldest].gone {
			n.forget(oldest)
		}
		n.despawned = n.despawned[1:]
	}
	return node, known
}

func (n *names) forget(id ref) {
	node, known := n.nodes[id]
	if !known {
		return
	}
	n.held -= node.size
	delete(n.nodes, id)
	if n.nodeAt[node.path] == id {
		delete(n.nodeAt, node.path)
	}
	for _, netID := range node.synchronizerIDs {
		delete(n.listed, ref{id.peer, netID})
	}
}

// synchronizer returns the source that a net id in a sync or a delta stands for.
func (n *names) synchronizer(id ref) source {
	if id.id&topBit == 0 {
		if s, ok := n.listed[id]; ok {
			return s
		}
		label := "net id " + strconv.Itoa(int(id.id))
		return source{label: label, entity: entityKey{spawned: id}, entityLabel: label}
	}
	id.id &^= topBit
	a, ok := n.paths[id]
	if !ok {
		return unannounced(id)
	}
	if a.generation != n.generation {
		a.generation = n.generation
		a.source = n.synchronizerAt(a.path)
		n.paths[id] = a
	}
	return a.source
}

// unannounced returns the source with a path id that was given before the capture began.
func unannounced(id ref) source {
	label := "path " + strconv.Itoa(int(id.id))
	return source{label: label, entity: entityKey{unannounced: id}, entityLabel: label}
}

func (n *names) synchronizerAt(nodePath string) source {
	place := n.place(nodePath)
	s := source{path: nodePath, label: labelOf(nodePath), candidates: n.project.SynchronizersAt(place)}
	root, known := agreed(s.candidates, func(c project.Synchronizer) string { return c.Root })
	if !known {
		root = nodePath
	}
	s.entityLabel = labelOf(root)
	s.entity.path = root
	if place.Spawned != "" {
		s.entity.spawned = n.nodeAt[place.Spawned]
	}
	if root == place.Spawned {
		s.entity.path = ""
	}
	return s
}
