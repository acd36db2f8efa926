package mirror

import (
	"strings"
	"unicode/utf16"
)

// hashing is the function that turns a name into a 16-bit id.
type hashing uint8

const (
	hashFNV hashing = iota
	// hashTimes31 was in use until October 2023.
	hashTimes31
	hashings
)

// of hashes the UTF-16 units of a name, as C# holds it.
func (h hashing) of(name string) uint16 {
	units := utf16.Encode([]rune(name))
	if h == hashTimes31 {
		sum := uint32(23)
		for _, unit := range units {
			sum = sum*31 + uint32(unit)
		}
		return uint16(sum)
	}
	sum := uint32(0x811C9DC5)
	for _, unit := range units {
		sum = (sum ^ uint32(byte(unit))) * 0x01000193
	}
	return uint16(sum>>16 ^ sum)
}

type fieldType uint8

const (
	typeByte fieldType = iota
	typeHash
	typeID
	typeLongID
	typeSeconds
	typeVector
	typeRotation
	typeString
	typeBytes
	// The flags were once two bools, in a different order in the two messages.
	typeSpawnFlags
	typeOwnerFlags
)

type field struct {
	name string
	fieldType
}

// maxFields is the number of fields in the longest message.
const maxFields = 8

// kind is one of Mirror's own messages.
type kind struct {
	// name is the type's, and label the same without namespace and suffix.
	name, label string
	fields      []field
	// optional counts the last fields, which older versions lack.
	optional int
	// call is "command" or "rpc" for a remote call.
	call string
	// keepAlive marks what is sent all the time, whatever happens in the game.
	keepAlive bool
}

var (
	netID       = field{"net_id", typeID}
	state       = field{"state", typeBytes}
	callFields  = []field{netID, {"component", typeByte}, {"function_hash", typeHash}, {"arguments", typeBytes}}
	deltaFields = []field{{"baseline_tick", typeByte}, netID, state}
)

// callHash is the place of the function hash in callFields.
const callHash = 2

var kinds = []kind{
	{name: "TimeSnapshotMessage", fields: []field{{"scaled_time", typeSeconds}}, optional: 1, keepAlive: true},
	{name: "NetworkPingMessage", fields: []field{{"local_time", typeSeconds}, {"predicted_time", typeSeconds}}, optional: 1, keepAlive: true},
	{name: "NetworkPongMessage", optional: 2, keepAlive: true, fields: []field{
		{"local_time", typeSeconds}, {"error_unadjusted", typeSeconds}, {"error_adjusted", typeSeconds},
	}},
	{name: "ReadyMessage"},
	{name: "NotReadyMessage"},
	{name: "AddPlayerMessage"},
	{name: "SceneMessage", fields: []field{{"scene", typeString}, {"operation", typeByte}, {"custom_handling", typeByte}}},
	{name: "CommandMessage", fields: callFields, call: "command"},
	{name: "RpcMessage", fields: callFields, call: "rpc"},
	{name: "SpawnMessage", fields: []field{
		netID, {"flags", typeSpawnFlags}, {"scene_id", typeLongID}, {"asset_id", typeID},
		{"position", typeVector}, {"rotation", typeRotation}, {"scale", typeVector}, state,
	}},
	{name: "ChangeOwnerMessage", fields: []field{netID, {"flags", typeOwnerFlags}}},
	{name: "ObjectSpawnStartedMessage"},
	{name: "ObjectSpawnFinishedMessage"},
	{name: "ObjectDestroyMessage", fields: []field{netID}},
	{name: "ObjectHideMessage", fields: []field{netID}},
	{name: "EntityStateMessage", fields: []field{netID, state}},
	{name: "EntityStateMessageUnreliableBaseline", fields: deltaFields},
	{name: "EntityStateMessageUnreliableDelta", fields: deltaFields},
}

var kindsByID = indexKinds()

func indexKinds() (byID [hashings]map[uint16]*kind) {
	for h := range byID {
		byID[h] = map[uint16]*kind{}
	}
	for _, k := range kinds {
		k.label = strings.Replace(k.name, "Message", "", 1)
		k.name = "Mirror." + k.name
		for h := range hashings {
			byID[h][h.of(k.name)] = &k
		}
	}
	return byID
}
