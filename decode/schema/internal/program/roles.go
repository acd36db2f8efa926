package program

import (
	"slices"
	"strings"
)

// role is what a field or group means to the analysis.
type role uint8

const (
	roleSequence role = iota
	roleAck
	roleAckBits
	roleNoAck
	roleConnect
	roleDisconnect
	rolePlayerEntity
	rolePlayerName
	roleMap
	roleTickRate

	roleInput
	roleInputTick
	roleOldestInputTick
	roleButtons
	roleRunLength
	rolePrediction
	rolePredictionTick
	roleChecksum
	roleChecksumTick

	roleEvent
	roleEventID
	roleEventName
	roleEventChannel
	roleText
	roleEventAck
	roleEventAckSingle

	roleSnapshot
	roleServerTick
	roleLastInput
	roleBaselineSequence
	roleBaselineSequenceDistance
	roleBaselineTick
	roleBaselineTickDistance
	roleSnapshotPart
	roleSnapshotParts
	roleLastPart
	roleEntity
	rolePlayer
	roleEntityID
	roleEntityKind
	roleRemoved
	roleRemovedID
	rolePosition
	roleX
	roleY
	roleZ

	roleCount
)

type roleSet uint64

func (s roleSet) holds(r role) bool { return s&(1<<r) != 0 }

const (
	baselineRoles roleSet = 1<<roleBaselineSequence | 1<<roleBaselineSequenceDistance | 1<<roleBaselineTick | 1<<roleBaselineTickDistance
	partRoles     roleSet = 1<<roleSnapshotPart | 1<<roleSnapshotParts | 1<<roleLastPart
	snapshotRoles         = baselineRoles | partRoles | 1<<roleServerTick | 1<<roleLastInput
	tickRoles     roleSet = 1<<roleInputTick | 1<<roleOldestInputTick
	entityRoles   roleSet = 1<<roleEntityID | 1<<roleEntityKind | 1<<roleRemoved
	eventRoles    roleSet = 1<<roleEventID | 1<<roleEventName | 1<<roleEventChannel | 1<<roleText
	eventAckRoles roleSet = 1<<roleEventAck | 1<<roleEventAckSingle
	recordRoles   roleSet = 1<<roleInput | 1<<rolePrediction | 1<<roleEvent | 1<<roleSnapshot | 1<<roleEntity | 1<<rolePlayer
	bodies        roleSet = 1<<roleEntity | 1<<rolePlayer | 1<<rolePrediction
	positionRoles roleSet = 1<<rolePosition | 1<<roleX | 1<<roleY | 1<<roleZ
	// countingRoles are those whose values run on and wrap.
	countingRoles = tickRoles | 1<<roleSequence | 1<<roleAck | 1<<roleServerTick | 1<<roleLastInput | 1<<roleEventID | eventAckRoles
	// packetRoles are those that a transport fills itself.
	packetRoles roleSet = 1<<roleSequence | 1<<roleAck | 1<<roleAckBits | 1<<roleNoAck | 1<<roleBaselineSequence | 1<<roleBaselineSequenceDistance
	// dataRoles leave a field among the fields of its record.
	dataRoles roleSet = 1<<roleButtons | 1<<roleText | 1<<roleEntityKind | positionRoles |
		1<<rolePlayerEntity | 1<<rolePlayerName | 1<<roleMap | 1<<roleTickRate

	// A flag is a number that is not zero, or a group that is reached.
	flag = whole | familyGroup | familyRest
)

// roleRule says where a role may stand.
type roleRule struct {
	name string
	on   family
	// inside lists the records of which the innermost must be one, if any.
	inside roleSet
}

var roleRules = [roleCount]roleRule{
	roleSequence:     {"sequence", whole, 0},
	roleAck:          {"ack", whole, 0},
	roleAckBits:      {"ack_bits", whole, 0},
	roleNoAck:        {"no_ack", flag, 0},
	roleConnect:      {"connect", flag, 0},
	roleDisconnect:   {"disconnect", flag, 0},
	rolePlayerEntity: {"player_entity", whole, 0},
	rolePlayerName:   {"player_name", familyString, 0},
	roleMap:          {"map", familyString | whole, 0},
	roleTickRate:     {"tick_rate", numeric, 0},

	roleInput:           {"input", familyGroup, 0},
	roleInputTick:       {"input_tick", whole, 0},
	roleOldestInputTick: {"oldest_input_tick", whole, 0},
	roleButtons:         {"buttons", whole, 1 << roleInput},
	roleRunLength:       {"run_length", whole, 1 << roleInput},
	rolePrediction:      {"prediction", familyGroup, 0},
	rolePredictionTick:  {"prediction_tick", whole, 0},
	roleChecksum:        {"checksum", whole, 0},
	roleChecksumTick:    {"checksum_tick", whole, 0},

	roleEvent:          {"event", familyGroup, 0},
	roleEventID:        {"event_id", whole, 0},
	roleEventName:      {"event_name", familyString | whole, 1 << roleEvent},
	roleEventChannel:   {"event_channel", whole, 0},
	roleText:           {"text", familyString, 1 << roleEvent},
	roleEventAck:       {"event_ack", whole, 0},
	roleEventAckSingle: {"event_ack_single", whole, 0},

	roleSnapshot:                 {"snapshot", familyGroup, 0},
	roleServerTick:               {"server_tick", whole, 0},
	roleLastInput:                {"last_input", whole, 0},
	roleBaselineSequence:         {"baseline_sequence", whole, 0},
	roleBaselineSequenceDistance: {"baseline_sequence_distance", whole, 0},
	roleBaselineTick:             {"baseline_tick", whole, 0},
	roleBaselineTickDistance:     {"baseline_tick_distance", whole, 0},
	roleSnapshotPart:             {"snapshot_part", whole, 0},
	roleSnapshotParts:            {"snapshot_parts", whole, 0},
	roleLastPart:                 {"last_part", whole, 0},
	roleEntity:                   {"entity", familyGroup, 1 << roleSnapshot},
	rolePlayer:                   {"player", familyGroup, 1 << roleSnapshot},
	roleEntityID:                 {"entity_id", whole, 1 << roleEntity},
	roleEntityKind:               {"entity_kind", whole, 1 << roleEntity},
	roleRemoved:                  {"removed", flag, 1 << roleEntity},
	roleRemovedID:                {"removed_id", whole, 1 << roleSnapshot},
	rolePosition:                 {"position", familyGroup | numeric, bodies | 1<<roleEvent | 1<<roleInput},
	roleX:                        {"x", numeric, bodies | 1<<roleEvent | 1<<roleInput},
	roleY:                        {"y", numeric, bodies | 1<<roleEvent | 1<<roleInput},
	roleZ:                        {"z", numeric, bodies | 1<<roleEvent | 1<<roleInput},
}

func (r role) String() string { return roleRules[r].name }

// list returns the roles of the set.
func (s roleSet) list() (roles []role) {
	for r := range roleCount {
		if s.holds(r) {
			roles = append(roles, r)
		}
	}
	return roles
}

func (s roleSet) names() (names []string) {
	for _, r := range s.list() {
		names = append(names, r.String())
	}
	return names
}

var roleNames = (1<<roleCount - roleSet(1)).names()

func rolesOf(s *spec) (roles roleSet) {
	for _, node := range s.get("role").Each() {
		if node.Text == "tick" {
			node.Fail(`did you mean "input_tick" or "server_tick"?`, `unknown role "tick"`)
		}
		roles |= 1 << node.OneOf("role", roleNames...)
	}
	return roles
}

// placeRoles checks that some of a field's roles may stand here, and notes that they do.
func (c *compiler) placeRoles(s *spec, among roleSet) roleSet {
	roles, at := rolesOf(s)&among, s.get("role")
	fits := s.family
	if fits == familyFloat && s.has("value") {
		// It may be rounded to a whole number.
		fits |= familyComputed
	}
	for _, r := range roles.list() {
		rule := roleRules[r]
		switch {
		case rule.on&fits == 0:
			at.Fail(wantedFor(rule.on), "the role %s does not fit %s", r, familyNames[s.family])
		case c.program.carried && packetRoles.holds(r):
			at.Fail("remove the role; a baseline is then named by its tick", "the transport numbers and acks the packets, so the role %s has no use", r)
		case rule.inside != 0 && (c.record == nil || !rule.inside.holds(c.record.role)):
			at.Fail(insideHint(rule.inside), "the role %s cannot stand %s", r, c.whereabouts())
		case c.inList && (entityRoles | 1<<roleButtons | 1<<roleX | 1<<roleY | 1<<roleZ).holds(r):
			at.Fail("the group that repeats should have the role of the record", "the role %s cannot repeat within one %s", r, c.record.role)
		}
		c.program.roles |= 1 << r
		c.stated |= 1 << r
		c.unclaimed[r], c.places[r] = at, at
		if c.record != nil {
			c.record.states |= 1 << r
		}
	}
	return roles
}

func wantedFor(on family) string {
	switch on {
	case familyGroup:
		return `put it on a group: {role: ..., fields: [...]}`
	case familyString:
		return "put it on a string"
	default:
		return "put it on an integer field"
	}
}

func insideHint(inside roleSet) string {
	names := inside.names()
	if slices.Equal(names, []string{"input"}) {
		return `give the field a "history", or put it in a group with the role input`
	}
	return "put it in a group with the role " + strings.Join(names, " or ")
}

func (c *compiler) whereabouts() string {
	if c.record == nil {
		return "here"
	}
	return "in this " + c.record.role.String()
}

// claim notes that a record makes use of the roles read so far.
func (c *compiler) claim(roles roleSet) {
	for _, r := range roles.list() {
		c.unclaimed[r] = nil
	}
}

// checkRoles refuses roles that would silently do nothing.
func (c *compiler) checkRoles() {
	for _, need := range []struct {
		roles roleSet
		hint  string
	}{
		{snapshotRoles, "put it inside or before a group with the role snapshot"},
		{tickRoles, "put it inside or before a history, or a group with the role input"},
		{1 << roleEventID, "put it inside or before a group with the role event"},
		{1 << rolePredictionTick, "put it inside or before a group with the role prediction"},
	} {
		for _, r := range need.roles.list() {
			if at := c.unclaimed[r]; at != nil {
				at.Fail(need.hint, "nothing makes use of this %s", r)
			}
		}
	}
	for _, need := range [][2]role{
		{roleAck, roleSequence}, {roleAckBits, roleAck},
		{roleBaselineSequence, roleSequence}, {roleBaselineSequenceDistance, roleSequence},
		{roleSnapshotParts, roleSnapshotPart}, {roleLastPart, roleSnapshotPart},
		{roleChecksum, roleChecksumTick}, {roleChecksumTick, roleChecksum},
	} {
		if at := c.places[need[0]]; at != nil && !c.program.roles.holds(need[1]) {
			at.Fail("give a field the role "+need[1].String(), "the role %s needs the role %s", need[0], need[1])
		}
	}
	if c.program.roles&partRoles == 1<<roleSnapshotPart {
		c.places[roleSnapshotPart].Fail("give a field the role snapshot_parts or last_part", "nothing says how many parts a snapshot has")
	}
}
