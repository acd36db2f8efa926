package godot

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode/godot/internal/project"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// maxHeld bounds the bytes that one connection's names take, at recordSize for
	// each record besides its text.
	maxHeld    = 32 << 20
	recordSize = 400
	// maxLabel bounds a name from the wire that is shown.
	maxLabel = 200
)

// ref is a path id or a net id. Each peer numbers its own, and the connection's client is peer 0 here.
type ref struct {
	peer int32
	id   uint32
}

// names is what a connection's announcements and spawns have said of its nodes.
// The slices in its records never change, so a clone can share them.
type names struct {
	project *project.Project
	paths   map[ref]announced
	// byPath has the last announcement of each path, by any peer.
	byPath map[string]ref

	nodes  map[ref]spawned
	nodeAt map[string]ref
	// listed has the synchronizers that spawns gave a net id.
	listed map[ref]source
	// despawned lists the nodes that are kept for the sake of late messages, and
	// orphans those whose spawner is not announced yet.
	despawned, orphans []ref
	// generation rises whenever a path may have come to mean another node.
	generation int

	// outdated is set once a checksum shows that the project is not the one captured.
	outdated bool
	held     int
}

// announced is a node that has a path id.
type announced struct {
	path string
	// label is the path as it is shown, and family a name that its siblings share.
	label, family string
	// methods is nil unless the project has the node's checksum.
	methods *project.Methods
	// source is for a synchronizer, and holds for one generation.
	source     source
	generation int
}

func newNames(p *project.Project) names {
	return names{
		project: p, generation: 1,
		paths: map[ref]announced{}, byPath: map[string]ref{},
		nodes: map[ref]spawned{}, nodeAt: map[string]ref{}, listed: map[ref]source{},
	}
}

func (n names) clone() names {
	n.paths = maps.Clone(n.paths)
	n.byPath = maps.Clone(n.byPath)
	n.nodes = maps.Clone(n.nodes)
	n.nodeAt = maps.Clone(n.nodeAt)
	n.listed = maps.Clone(n.listed)
	n.despawned = slices.Clone(n.despawned)
	n.orphans = slices.Clone(n.orphans)
	return n
}

func (n *names) full() bool { return n.held >= maxHeld }

// announce takes a path id, and reports whether the project contradicts its checksum.
func (n *names) announce(id ref, nodePath, checksum string) (mismatch bool) {
	if n.full() {
		return false
	}
	a := describePath(nodePath)
	if checksum != "" && n.project != nil {
		n.narrow(nodePath, checksum)
		a.methods = n.project.MethodsWith(checksum, n.place(nodePath))
		mismatch = a.methods == nil && checksum != project.NoMethods
		n.outdated = n.outdated || mismatch
	}
	n.held += recordSize + len(nodePath)
	n.paths[id] = a
	n.byPath[nodePath] = id
	n.adoptOrphans(id)
	return mismatch
}

func describePath(nodePath string) announced {
	label := labelOf(nodePath)
	parent, name := path.Split(label)
	family := strings.TrimRight(name, "0123456789")
	if family == "" {
		// Games often name a player's node after its peer id.
		family = path.Base(parent) + "/*"
	}
	return announced{path: nodePath, label: label, family: family}
}

// labelOf makes a name from the wire fit to be shown.
func labelOf(name string) string {
	if len(name) > maxLabel {
		name = strings.ToValidUTF8(name[:maxLabel], "") + "…"
	}
	if !strings.ContainsFunc(name, func(char rune) bool { return char < ' ' || char > '~' }) {
		return name
	}
	return words.Printable(name)
}

// target returns the node of a call, which names it by path or by id.
func (n *names) target(peer int32, e *entry) announced {
	if e.path == "" {
		if a, ok := n.paths[ref{peer, e.id}]; ok {
			return a
		}
		label := "path " + strconv.Itoa(int(e.id))
		return announced{label: label, family: label}
	}
	if id, ok := n.byPath[e.path]; ok && n.paths[id].path == e.path {
		return n.paths[id]
	}
	// The call has overtaken its announcement, so there is no checksum to go by.
	a := describePath(e.path)
	if !n.outdated {
		a.methods = n.project.MethodsAt(n.place(e.path))
	}
	return a
}

// place finds the innermost spawned node that a path lies in.
func (n *names) place(nodePath string) project.Place {
	for within := nodePath; within != "" && len(n.nodeAt) > 0; within = within[:max(strings.LastIndexByte(within, '/'), 0)] {
		if id, ok := n.nodeAt[within]; ok {
			return project.Place{Path: nodePath, Spawned: within, Fits: n.nodes[id].fits}
		}
	}
	return project.Place{Path: nodePath}
}
