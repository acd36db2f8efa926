package filter

import (
	"encoding"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// kind is the sort of a value.
type kind uint8

const (
	kindAbsent kind = iota
	kindBool
	kindNumber
	kindText
	kindList
	kindObject
	kindFields
	// kindField is a protocol's own value, which may be a number or text.
	kindField
	// kindContent is a message's content or a part of it, which may be anything.
	kindContent
)

func (k kind) String() string {
	return [...]string{"nothing", "a condition", "a number", "text", "a list", "an object", "an object", "a number or text", "content"}[k]
}

// shape is what is known of a value before there is a record.
type shape struct {
	kind kind
	// values lists all that an enumerated member can hold.
	values []string
	// vocabulary is set for text that is one of a protocol's names.
	vocabulary vocabulary
	address    bool
	element    *shape
	// length is that of a list that always has the same, or 0.
	length  int
	members []member
	read    func(reflect.Value) value
}

type member struct {
	name  string
	index []int
	// optional says that a zero means the member is absent.
	optional bool
	shape    *shape
}

var (
	absentShape = &shape{kind: kindAbsent}
	boolShape   = &shape{kind: kindBool}
	numberShape = &shape{kind: kindNumber}
	textShape   = &shape{kind: kindText}
	fieldShape  = &shape{kind: kindField}
)

func (s *shape) member(name string) *member {
	if i := slices.IndexFunc(s.members, func(m member) bool { return m.name == name }); i >= 0 {
		return &s.members[i]
	}
	return nil
}

func (s *shape) memberNames() (names []string) {
	for _, m := range s.members {
		names = append(names, m.name)
	}
	return names
}

func (m *member) of(parent reflect.Value) value {
	field := parent.FieldByIndex(m.index)
	if m.optional && field.IsZero() {
		return value{}
	}
	return m.shape.read(field)
}

// enumerations holds what reflection cannot find: the constants of a type.
var enumerations = map[reflect.Type][]string{
	reflect.TypeFor[record.Type]():      words.Strings(record.Types()...),
	reflect.TypeFor[record.Kind]():      words.Strings(record.Kinds()...),
	reflect.TypeFor[record.Severity]():  words.Strings(record.SeverityError, record.SeverityWarning, record.SeverityInfo),
	reflect.TypeFor[decode.Direction](): {decode.ClientToServer.String(), decode.ServerToClient.String()},
	reflect.TypeFor[record.EventFate](): words.Strings(record.EventDelivered, record.EventLost, record.EventUnknown),
	reflect.TypeFor[record.InputFate](): words.Strings(record.InputDelivered, record.InputRecovered, record.InputArrived, record.InputLost, record.InputUnknown),
	reflect.TypeFor[record.PacketFate](): words.Strings(record.PacketDelivered, record.PacketLostAfter, record.PacketLostBefore,
		record.PacketUncaptured, record.PacketMissing, record.PacketUnknown),
	reflect.TypeFor[record.ReplayStatus](): words.Strings(record.ReplayVerified, record.ReplayUnverified, record.ReplayDesync),
	reflect.TypeFor[record.ShotOutcome](): words.Strings(record.ShotHit, record.ShotMiss, record.ShotDenied, record.ShotTargetGone,
		record.ShotRefused, record.ShotUnknown),
	reflect.TypeFor[record.Check](): words.Strings(record.CheckSpeed, record.CheckAcceleration, record.CheckTeleport, record.CheckFlight, record.CheckWalls,
		record.CheckFireRate, record.CheckInputRate, record.CheckDead, record.CheckState, record.CheckReplay),
}

// countedFromZero are members that the JSON leaves out when they are 0, which is
// not the same as unknown.
var countedFromZero = []string{"epoch", "ordinal", "part", "channel"}

var recordShapes = sync.OnceValue(func() map[record.Type]*shape {
	shapes := map[record.Type]*shape{}
	for _, t := range record.Types() {
		shapes[t] = shapeOf(reflect.TypeOf(record.New(t)).Elem())
	}
	shapes[record.TypePacket].member("kind").shape.vocabulary = packetKinds
	shapes[record.TypeInput].member("keys").shape.element.vocabulary = keyNames
	message, datagram := shapes[record.TypeMessage], shapes[record.TypeDatagram]
	message.members = append(message.members, payloadMember(reflect.TypeFor[record.Message](), "Data", fromHex))
	datagram.members = append(datagram.members, payloadMember(reflect.TypeFor[record.Datagram](), "Payload", func(data string) string { return data }))
	return shapes
})

func shapeOf(t reflect.Type) *shape {
	s := &shape{values: enumerations[t], address: t == reflect.TypeFor[netip.AddrPort]()}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		target := shapeOf(t.Elem())
		*s = *target
		s.read = func(v reflect.Value) value {
			if v.IsNil() {
				return value{}
			}
			return target.read(v.Elem())
		}
	case t == reflect.TypeFor[decode.Value]():
		return contentShape
	case t == reflect.TypeFor[decode.Fields]():
		s.kind, s.read = kindFields, func(v reflect.Value) value { return value{kind: kindFields, ref: v} }
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		s.kind, s.read = kindText, readMarshaled
	case t.Kind() == reflect.Struct:
		s.kind = kindObject
		s.members = membersOf(t)
		s.read = func(v reflect.Value) value { return value{kind: kindObject, ref: v} }
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		s.kind = kindList
		s.element = shapeOf(t.Elem())
		s.read = func(v reflect.Value) value { return value{kind: kindList, ref: v} }
		s.length = zero.Len()
	case t.Kind() == reflect.String:
		s.kind, s.read = kindText, func(v reflect.Value) value { return text(v.String()) }
	case t.Kind() == reflect.Bool:
		s.kind, s.read = kindBool, func(v reflect.Value) value { return boolean(v.Bool()) }
	case zero.CanInt():
		s.kind, s.read = kindNumber, func(v reflect.Value) value { return integer(v.Int()) }
	case zero.CanUint():
		s.kind, s.read = kindNumber, func(v reflect.Value) value { return unsigned(v.Uint()) }
	case zero.CanFloat():
		s.kind, s.read = kindNumber, func(v reflect.Value) value { return float(v.Float()) }
	default:
		s.read = func(reflect.Value) value { return value{} }
	}
	return s
}

func readMarshaled(v reflect.Value) value {
	marshaler, _ := reflect.TypeAssert[encoding.TextMarshaler](v.Addr())
	marshaled, err := marshaler.MarshalText()
	if err != nil {
		return value{}
	}
	return text(string(marshaled))
}

func membersOf(t reflect.Type) (members []member) {
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		optional := options != "" && field.Type.Kind() != reflect.Bool && !slices.Contains(countedFromZero, name)
		members = append(members, member{name: name, index: field.Index, optional: optional, shape: shapeOf(field.Type)})
	}
	return members
}
