package bandwidth

import (
	"cmp"
	"slices"
)

const (
	// maxMessageKinds bounds a protocol that names its messages by their content.
	maxMessageKinds = 256
	// maxListed is how many of a group's members are found without the map.
	maxListed = 64
)

// pathID is a field together with the groups around it. 0 is the top of a tree.
type pathID int32

type path struct {
	parent pathID
	name   string
}

// field is a path, and what was sent under it.
type field struct {
	path
	// members are a group's fields, and next is the place after the one found last.
	members []member
	next    int

	byMessage []messageAmount
	// These are its part of the snapshots: as the player's, as another entity's, and as a value that had not changed.
	ofPlayer, ofEntity, unchanged amount
}

type member struct {
	name string
	id   pathID
}

// messageAmount is what one kind of message spent on a field.
type messageAmount struct {
	kind *messageKind
	amount
}

type messageKind struct {
	name      string
	datagrams int64
}

// fieldTable adds up the fields of one direction of a connection.
type fieldTable struct {
	fields   []field
	ids      map[path]pathID
	messages map[string]*messageKind

	entities                        tally[int64]
	noEntity, player, otherEntities amount

	scratch split
}

func newFieldTable() *fieldTable {
	return &fieldTable{fields: []field{{}}, ids: map[path]pathID{}, messages: map[string]*messageKind{}, entities: tally[int64]{}}
}

// pathOf returns the path of a group's member. Members mostly come in the same
// order, so going round their list is quicker than hashing each name.
func (t *fieldTable) pathOf(parent pathID, name string) pathID {
	group := &t.fields[parent]
	members, at := group.members, group.next
	for range members {
		if at == len(members) {
			at = 0
		}
		if members[at].name == name {
			group.next = at + 1
			return members[at].id
		}
		at++
	}
	return t.lookUp(path{parent, name})
}

func (t *fieldTable) lookUp(p path) pathID {
	id, known := t.ids[p]
	if !known && len(t.fields) >= maxRowsByName {
		p = path{name: rowOthers}
		id, known = t.ids[p]
	}
	if known {
		return id
	}
	id = pathID(len(t.fields))
	t.ids[p] = id
	t.fields = append(t.fields, field{path: p})
	if group := &t.fields[p.parent]; len(group.members) < maxListed {
		group.members = append(group.members, member{p.name, id})
	}
	return id
}

func (t *fieldTable) name(id pathID) string {
	f := &t.fields[id]
	if f.parent == 0 {
		return f.name
	}
	return t.name(f.parent) + "/" + f.name
}

func (f *field) in(kind *messageKind) *amount {
	for i := range f.byMessage {
		if f.byMessage[i].kind == kind {
			return &f.byMessage[i].amount
		}
	}
	f.byMessage = append(f.byMessage, messageAmount{kind: kind})
	return &f.byMessage[len(f.byMessage)-1].amount
}

// takeBack removes up to the wanted bits from what earlier fragments left under
// a field, now that it is known what they held.
func (t *fieldTable) takeBack(id pathID, wanted int64) (taken int64) {
	held := t.fields[id].byMessage
	slices.SortFunc(held, func(a, b messageAmount) int { return cmp.Compare(a.kind.name, b.kind.name) })
	for i := range held {
		bits := max(0, min(held[i].bits, wanted-taken))
		held[i].bits -= bits
		taken += bits
	}
	t.noEntity.bits -= taken
	return taken
}

func (t *fieldTable) kindOf(message string) *messageKind {
	if t.messages[message] == nil && len(t.messages) >= maxMessageKinds {
		message = rowOthers
	}
	if t.messages[message] == nil {
		t.messages[message] = &messageKind{name: message}
	}
	return t.messages[message]
}

func (t *fieldTable) amountOf(who owner) *amount {
	switch who.kind {
	case ownerNone:
		return &t.noEntity
	case ownerPlayer:
		return &t.player
	case ownerEntity:
	}
	if known := t.entities[who.entity]; known != nil {
		return known
	}
	if len(t.entities) >= maxRowsByName {
		return &t.otherEntities
	}
	t.entities[who.entity] = &amount{}
	return t.entities[who.entity]
}

// count adds a datagram's pieces to the table.
func (t *fieldTable) count(s *split) {
	kind := t.kindOf(s.message)
	kind.datagrams++
	t.noEntity.count++
	var current owner
	owned := &t.noEntity
	for i := range s.pieces {
		p := &s.pieces[i]
		if p.bits == 0 {
			continue
		}
		t.fields[p.path].in(kind).add(p.bits, 1)
		if p.owner != current {
			current = p.owner
			owned = t.amountOf(current)
			if current.kind != ownerNone && p.leaf {
				owned.count++
			}
		}
		owned.bits += p.bits
	}
}

// rollUp adds the table to a direction's rows.
func (t *fieldTable) rollUp(b *breakdowns) {
	for _, kind := range t.messages {
		b.messages.add(kind.name, 0, kind.datagrams)
	}
	for id := range t.fields {
		f := &t.fields[id]
		name := t.name(pathID(id))
		for _, sent := range f.byMessage {
			b.messages.add(sent.kind.name, sent.bits, 0)
			b.fields.add(name, sent.bits, sent.count)
		}
		if f.unchanged.count > 0 {
			b.unchanged.add(name, f.unchanged.bits, f.unchanged.count)
		}
	}
	b.entities.add(rowNoEntity, t.noEntity.bits, t.noEntity.count)
	b.entities.add(rowPlayer, t.player.bits, t.player.count)
	b.entities.add(rowOthers, t.otherEntities.bits, t.otherEntities.count)
	for id, sent := range t.entities {
		b.entities.add(entityName(id), sent.bits, sent.count)
	}
}
