package enet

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

// The flags in a command's first byte.
const (
	flagWantsAck    = 0x80
	flagUnsequenced = 0x40
)

// meaning says what the decoder needs a field for.
type meaning uint8

const (
	onlyShown meaning = iota
	// number is a command's own: the sequence acked, the unreliable one, the
	// group, or that of a message's first fragment.
	number
	echoedTime
	mtu
	channelCount
	connectID
	connectData
	dataLength
	fragmentCount
	fragmentIndex
	messageLength
	fragmentOffset
	meanings
)

// field is a big-endian number of size bytes.
type field struct {
	name    string
	size    int
	meaning meaning
}

// layout is what follows the first four bytes in one type of command.
type layout struct {
	name string
	// flags are those that ENet sends it with.
	flags byte
	// size is that of the whole command, without its data.
	size    int
	hasData bool
	fields  []field
}

var (
	length = field{"length", 2, dataLength}

	connectionFields = []field{
		{"peer id", 2, onlyShown}, {"incoming session", 1, onlyShown}, {"outgoing session", 1, onlyShown},
		{"mtu", 4, mtu}, {"window size", 4, onlyShown}, {"channel count", 4, channelCount},
		{"incoming bandwidth", 4, onlyShown}, {"outgoing bandwidth", 4, onlyShown},
		{"throttle interval", 4, onlyShown}, {"throttle acceleration", 4, onlyShown}, {"throttle deceleration", 4, onlyShown},
		{"connect id", 4, connectID},
	}
	fragmentFields = []field{
		{"start sequence", 2, number}, length, {"fragment count", 4, fragmentCount}, {"fragment index", 4, fragmentIndex},
		{"message length", 4, messageLength}, {"fragment offset", 4, fragmentOffset},
	}
)

var layouts = [16]layout{
	acknowledge:        {"ack", 0, 8, false, []field{{"acked sequence", 2, number}, {"echoed sent time", 2, echoedTime}}},
	connect:            {"connect", flagWantsAck, 48, false, append(connectionFields, field{"data", 4, connectData})},
	verifyConnect:      {"verify connect", flagWantsAck, 44, false, connectionFields},
	disconnect:         {"disconnect", flagWantsAck, 8, false, []field{{"data", 4, onlyShown}}},
	ping:               {"ping", flagWantsAck, 4, false, nil},
	reliable:           {"reliable", flagWantsAck, 6, true, []field{length}},
	unreliable:         {"unreliable", 0, 8, true, []field{{"unreliable sequence", 2, number}, length}},
	fragment:           {"fragment", flagWantsAck, 24, true, fragmentFields},
	unsequenced:        {"unsequenced", flagUnsequenced, 8, true, []field{{"group", 2, number}, length}},
	bandwidthLimit:     {"bandwidth limit", flagWantsAck, 12, false, []field{{"incoming bandwidth", 4, onlyShown}, {"outgoing bandwidth", 4, onlyShown}}},
	throttleConfigure:  {"throttle configure", flagWantsAck, 16, false, []field{{"interval", 4, onlyShown}, {"acceleration", 4, onlyShown}, {"deceleration", 4, onlyShown}}},
	unreliableFragment: {"unreliable fragment", 0, 24, true, fragmentFields},
}
