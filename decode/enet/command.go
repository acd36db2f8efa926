package enet

import (
	"encoding/binary"
	"fmt"

	"github.com/tickscope/tickscope/decode"
)

// commandType is the low four bits of a command's first byte.
type commandType uint8

const (
	acknowledge commandType = iota + 1
	connect
	verifyConnect
	disconnect
	ping
	reliable
	unreliable
	fragment
	unsequenced
	bandwidthLimit
	throttleConfigure
	unreliableFragment
)

const (
	flagWantsAck    = 0x80
	flagUnsequenced = 0x40
	// controlChannel carries the commands about the connection itself.
	controlChannel = 0xFF
	commonSize     = 4
	// maxCommands bounds the work for one datagram. A sender stops at 32.
	maxCommands = 128
)

// field is a big-endian number at a fixed place in a command.
type field struct {
	name         string
	offset, size int
}

var (
	channelField  = field{"channel", 1, 1}
	sequenceField = field{"reliable sequence", 2, 2}

	ackedSequence  = field{"acked sequence", 4, 2}
	echoedTime     = field{"echoed sent time", 6, 2}
	mtu            = field{"mtu", 8, 4}
	channelCount   = field{"channel count", 16, 4}
	connectID      = field{"connect id", 40, 4}
	unreliableSeq  = field{"unreliable sequence", 4, 2}
	group          = field{"group", 4, 2}
	startSequence  = field{"start sequence", 4, 2}
	fragmentCount  = field{"fragment count", 8, 4}
	fragmentIndex  = field{"fragment index", 12, 4}
	messageLength  = field{"message length", 16, 4}
	fragmentOffset = field{"fragment offset", 20, 4}

	connectionBlock = []field{
		{"peer id", 4, 2}, {"incoming session", 6, 1}, {"outgoing session", 7, 1}, mtu, {"window size", 12, 4}, channelCount,
		{"incoming bandwidth", 20, 4}, {"outgoing bandwidth", 24, 4},
		{"throttle interval", 28, 4}, {"throttle acceleration", 32, 4}, {"throttle deceleration", 36, 4}, connectID,
	}
	fragmentBlock = []field{startSequence, {"length", 6, 2}, fragmentCount, fragmentIndex, messageLength, fragmentOffset}
)

// format is the layout of one type of command.
type format struct {
	name string
	// flags are those that ENet sends it with.
	flags byte
	// size leaves out the payload, whose length is at lengthAt if there is one.
	size, lengthAt int
	fields         []field
}

var formats = [16]format{
	acknowledge:        {"ack", 0, 8, 0, []field{ackedSequence, echoedTime}},
	connect:            {"connect", flagWantsAck, 48, 0, append(connectionBlock, field{"data", 44, 4})},
	verifyConnect:      {"verify connect", flagWantsAck, 44, 0, connectionBlock},
	disconnect:         {"disconnect", flagWantsAck, 8, 0, []field{{"data", 4, 4}}},
	ping:               {"ping", flagWantsAck, 4, 0, nil},
	reliable:           {"reliable", flagWantsAck, 6, 4, []field{{"length", 4, 2}}},
	unreliable:         {"unreliable", 0, 8, 6, []field{unreliableSeq, {"length", 6, 2}}},
	fragment:           {"fragment", flagWantsAck, 24, 6, fragmentBlock},
	unsequenced:        {"unsequenced", flagUnsequenced, 8, 6, []field{group, {"length", 6, 2}}},
	bandwidthLimit:     {"bandwidth limit", flagWantsAck, 12, 0, []field{{"incoming bandwidth", 4, 4}, {"outgoing bandwidth", 8, 4}}},
	throttleConfigure:  {"throttle configure", flagWantsAck, 16, 0, []field{{"interval", 4, 4}, {"acceleration", 8, 4}, {"deceleration", 12, 4}}},
	unreliableFragment: {"unreliable fragment", 0, 24, 6, fragmentBlock},
}

// command is one command, of a known type and with all its bytes.
type command struct {
	bytes []byte
	// at is its offset in the UDP payload, or in the expanded bytes.
	at int
}

func (c command) kind() commandType { return commandType(c.bytes[0] & 0x0F) }
func (c command) format() *format   { return &formats[c.kind()] }
func (c command) wantsAck() bool    { return c.bytes[0]&flagWantsAck != 0 }
func (c command) channel() uint8    { return c.bytes[channelField.offset] }
func (c command) payload() []byte   { return c.bytes[c.format().size:] }
func (c command) isMessage() bool   { return c.format().lengthAt != 0 }
func (c command) isFragment() bool  { return c.kind() == fragment || c.kind() == unreliableFragment }
func (c command) isHandshake() bool { return c.kind() == connect || c.kind() == verifyConnect }

func (c command) get(f field) uint32 {
	switch bytes := c.bytes[f.offset:]; f.size {
	case 1:
		return uint32(bytes[0])
	case 2:
		return uint32(binary.BigEndian.Uint16(bytes))
	default:
		return binary.BigEndian.Uint32(bytes)
	}
}

// usual reports whether ENet itself could have made the command. Bytes that
// merely happen to parse seldom pass.
func (c command) usual() bool {
	const leastMTU, mostChannels = 576, 255
	flags := c.bytes[0] &^ 0x0F
	switch {
	case flags != c.format().flags && (c.kind() != disconnect || flags != flagUnsequenced):
		return false
	case c.kind() == acknowledge:
		return c.get(ackedSequence) == c.get(sequenceField)
	case c.isMessage() == (c.channel() == controlChannel):
		return false
	case c.isHandshake():
		return c.get(mtu) >= leastMTU && c.get(mtu) <= maxDatagram && c.get(channelCount)-1 < mostChannels
	}
	return c.kind() != unsequenced || c.get(sequenceField) == 0
}

// split appends the commands that fill data from an offset on. With an error,
// it returns those before the fault.
func split(commands []command, data []byte, at int) ([]command, *decode.Error) {
	if at == len(data) {
		return commands, fault("command", at, "the datagram has none")
	}
	for at < len(data) {
		rest := data[at:]
		f := &formats[rest[0]&0x0F]
		switch {
		case len(commands) == maxCommands:
			return commands, fault("command", at, "more than %d in one datagram", maxCommands)
		case f.size == 0:
			return commands, fault("command", at, "ENet has no command %d", rest[0]&0x0F)
		case len(rest) < f.size:
			return commands, fault(f.name, at, "needs %d bytes, and %d are left", f.size, len(rest))
		}
		size := f.size
		if f.lengthAt != 0 {
			size += int(binary.BigEndian.Uint16(rest[f.lengthAt:]))
		}
		if size > len(rest) {
			return commands, fault("length", at+f.lengthAt, "is %d, and %d bytes are left", size-f.size, len(rest)-f.size)
		}
		c := command{bytes: rest[:size], at: at}
		if c.isFragment() {
			if err := c.checkFragment(); err != nil {
				return commands, err
			}
		}
		commands, at = append(commands, c), at+size
	}
	return commands, nil
}

func (c command) checkFragment() *decode.Error {
	index, count := c.get(fragmentIndex), c.get(fragmentCount)
	end := uint64(c.get(fragmentOffset)) + uint64(len(c.payload()))
	switch {
	case index >= count:
		return c.fault(fragmentIndex, "is %d in a message of %d fragments", index, count)
	case end > uint64(c.get(messageLength)):
		return c.fault(fragmentOffset, "puts the fragment's end at byte %d of a message of %d", end, c.get(messageLength))
	case c.kind() == fragment && uint16(c.get(startSequence)+index) != uint16(c.get(sequenceField)):
		return c.fault(startSequence, "is %d, but fragment %d has sequence %d", c.get(startSequence), index, c.get(sequenceField))
	}
	return nil
}

func (c command) fault(f field, reason string, values ...any) *decode.Error {
	return fault(f.name, c.at+f.offset, reason, values...)
}

func fault(field string, offset int, reason string, values ...any) *decode.Error {
	return &decode.Error{Field: field, Bit: 8 * offset, Reason: fmt.Sprintf(reason, values...)}
}
