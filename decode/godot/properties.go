package godot

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/godot/internal/project"
)

func (v *visit) spawnNode(e *entry) {
	id := ref{v.sender, e.id}
	values := v.valuesOf(e)
	node := v.names.spawn(id, &v.spawn, len(values))
	// A sync that overtook the spawn has made an entity of its synchronizer.
	for _, netID := range v.spawn.synchronizers {
		early := entityKey{spawned: ref{v.sender, netID}}
		if v.world.entities[early] != nil {
			v.world.removeIf(func(other *entity) bool { return other.key == early })
		}
	}
	e.path = node.path
	v.spawn.spawnerPath = v.names.paths[ref{v.sender, v.spawn.spawner}].path

	var lists [][]string
	for _, fit := range node.fits {
		lists = append(lists, fit.SpawnProperties())
	}
	nameValues(values, lists, 0)
	label := node.label()
	v.update(e, &source{path: e.path, label: label, entity: entityKey{spawned: id}, entityLabel: label}, v.spawn.spawnerPath != "")
}

func (v *visit) despawnNode(e *entry) {
	id := ref{v.sender, e.id}
	node, known := v.names.despawn(id, v.fromStart)
	e.path = node.path
	if known {
		v.renameNode(e, node.label())
	}
	// Its children go with it, though they may have been spawned apart.
	v.world.removeIf(func(other *entity) bool {
		return other.key.spawned == id || (e.path != "" && isBeneath(other.label, e.path))
	})
}

func isBeneath(path, parent string) bool {
	return len(path) > len(parent) && path[len(parent)] == '/' && path[:len(parent)] == parent
}

func (v *visit) set(e *entry) {
	node := v.names.target(v.sender, e)
	e.path = node.path
	v.values[0].key, v.values[0].named = v.name, true
	v.packet.Kind = "set " + labelOf(v.name)
	s := source{path: e.path, label: node.label, entity: entityKey{path: e.path}, entityLabel: node.label}
	if e.path == "" {
		s = unannounced(ref{v.sender, e.id})
		v.notes.add(noteMidGame, "")
	}
	v.update(e, &s, true)
}

// sync takes one entry of a sync or a delta.
func (v *visit) sync(e *entry) {
	s := v.names.synchronizer(ref{v.sender, e.id})
	e.path = s.path
	values := v.valuesOf(e)
	lists := make([][]string, 0, 4)
	for _, candidate := range s.candidates {
		switch config := candidate.Config; {
		case v.command == commandSync && len(config.Always) == len(values):
			lists = append(lists, config.Always)
		case v.command == commandDelta && len(config.OnChange) >= bits.Len64(e.mask):
			lists = append(lists, config.OnChange)
		}
	}
	nameValues(values, lists, e.mask)
	_, wasSpawned := v.names.nodes[s.entity.spawned]
	v.update(e, &s, wasSpawned || e.path != "")
}

// nameValues gives each value the property path on which all the lists agree. If
// there is a mask, its bits are the values' places in the lists.
func nameValues(values []value, lists [][]string, mask uint64) {
	for i := range values {
		place := i
		if mask != 0 {
			place = bits.TrailingZeros64(mask)
			mask &= mask - 1
		}
		values[i].key, values[i].named = agreed(lists, func(list []string) string { return list[place] })
		if !values[i].named {
			values[i].key = strconv.Itoa(place)
		}
	}
}

// update takes the properties of a node. introduced says that the capture has
// the announcement or the spawn that the entry refers to.
func (v *visit) update(e *entry, s *source, introduced bool) {
	values := v.valuesOf(e)
	if slices.ContainsFunc(values, func(v value) bool { return !v.named }) {
		v.notes.add(whyUnnamed(v.names.project, introduced), s.label)
	}
	if v.tree != nil {
		v.renameNode(e, s.label)
		for _, value := range values {
			property := labelOf(value.key)
			v.rename(value.group, property)
			if !value.named {
				// The same number is another property on another node.
				property = s.label + ":" + property
			}
			v.tree.Nodes[value.group].Subject = &decode.Subject{Property: property}
		}
	}

	// A Godot 4 client sends the same to each of the others, under another counter.
	repeated := v.version == version4 && v.hasTo
	if repeated || v.names.nodes[s.entity.spawned].gone {
		return
	}
	entity := v.world.entity(s, v.sender, v.client)
	if entity == nil {
		return
	}
	v.world.update(entity, values, list{v.command, s.index}, v.counter)
	if v.tree != nil {
		group := &v.tree.Nodes[e.group]
		group.Entity, group.HasEntity = entity.id, true
	}
}

func whyUnnamed(p *project.Project, introduced bool) note {
	switch {
	case !introduced:
		return noteMidGame
	case p == nil:
		return noteNoProject
	}
	return noteProperties
}
