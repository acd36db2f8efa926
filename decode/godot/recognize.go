package godot

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tickscope/tickscope/decode"
)

// Many messages would parse in any game's traffic, such as raw bytes or a call with
// no count. So each is weighed by how unlikely it is to parse by chance.
const (
	weak    = 1
	strong  = 4
	certain = 12
	// toleratedShare is the one message in so many that may be damaged.
	toleratedShare = 8
)

// Recognize implements [decode.Recognizer].
func (p payloads) Recognize(messages []decode.Message) decode.Recognition {
	var m message
	var weight, failed int
	for _, in := range messages {
		// Without the handshake the direction is a guess, and a server may send anything.
		in.Dir = decode.ServerToClient
		m.reset()
		if _, err := p.version.read(&m, in, nil); err != nil {
			failed++
		} else if p.version == version4 {
			weight += m.weight4(in.Channel)
		} else {
			weight += m.weight3()
		}
	}
	fewFailed := failed*toleratedShare <= len(messages)
	switch {
	case fewFailed && weight >= certain:
		return decode.Recognized
	case fewFailed || (failed == 1 && weight > 0):
		return decode.Undecided
	}
	return decode.NotRecognized
}

// LikeServer reports whether a message is about a node that its sender spawned.
// Clients may spawn too, but seldom do.
func (p payloads) LikeServer(in decode.Message) bool {
	var m message
	if _, err := p.version.read(&m, in, nil); err != nil || m.relayed {
		return false
	}
	replicates := slices.Contains([]command{commandSpawn, commandDespawn, commandSync, commandDelta}, m.command)
	return replicates && slices.ContainsFunc(m.entries, func(e entry) bool { return e.id&topBit == 0 })
}

func (m *message) weight4(channel int) int {
	const reliableChannel, unreliableChannel = 0, 1
	switch {
	case m.command == commandAnnounce:
		return certain
	case m.command == commandCall:
		return m.callWeight4()
	case m.command == commandSpawn && channel == reliableChannel:
		return strong
	case len(m.values) == 0:
		return 0
	case m.command == commandDelta && channel == reliableChannel, m.command == commandSync && channel == unreliableChannel:
		return strong
	}
	return 0
}

func (m *message) callWeight4() (weight int) {
	e := &m.entries[0]
	if e.id == 0 {
		// The offset led exactly to a path, or else the id is none that Godot gives.
		if e.path != "" {
			return strong
		}
		return 0
	}
	for _, v := range m.values {
		switch {
		case v.HasFullHeader() && v.Size() > 4:
			return strong
		case !v.HasFullHeader() && v.Type.Kind() != decode.KindText:
			weight = weak
		}
	}
	return weight
}

func (m *message) weight3() int {
	switch m.command {
	case commandCall, commandSet:
		if isIdentifier(m.name) {
			return strong
		}
	case commandAnnounce, commandConfirm:
		if m.entries[0].path != "" {
			return 2 * weak
		}
	default:
	}
	return 0
}

func isIdentifier(name string) bool {
	isForeign := func(char rune) bool { return char != '_' && !unicode.IsLetter(char) && !unicode.IsDigit(char) }
	return name != "" && !strings.ContainsFunc(name, isForeign)
}
