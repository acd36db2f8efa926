package godot

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
)

// note says why some names are missing. NODE stands for the first node that it applies to.
type note uint8

const (
	noteNoProject note = iota
	noteMidGame
	noteMismatch
	noteMethod
	noteProperties
	noteDisputed
	noteFull
)

const guessedPosition = " Without names, the first vector that a spawned node syncs is taken as its position."

var noteTexts = [...]string{
	noteNoProject: "Godot 4 sends methods and properties as numbers; give --project DIR to see their names." + guessedPosition,
	noteMidGame: "Some nodes are shown by number, since they were used before any announcement or spawn of theirs in the capture. " +
		"If it starts in mid-game, start it before connecting." + guessedPosition,
	noteMismatch: "No script in the project has the checksum of the RPC methods of NODE, so the calls of such nodes are shown by number. " +
		"The project may not be the version that was captured.",
	noteMethod: "A call on NODE is shown by number, since it came before the checksum of that node's methods or does not fit it.",
	noteProperties: "The project does not show which properties NODE sends, so those of such nodes are shown by number. " +
		"Code may set it up, or the project may not be the version that was captured." + guessedPosition,
	noteDisputed: "The peers have different RPC methods on NODE, as Godot's checksum shows, so a call may run the wrong method.",
	noteFull:     "The connection has more nodes than tickscope keeps, so later ones are shown by number or left out of the world.",
}

// notes gives each note once. A packet holds only one, so the others wait.
type notes struct {
	given   [len(noteTexts)]bool
	waiting []string
}

func (n notes) clone() notes {
	n.waiting = slices.Clone(n.waiting)
	return n
}

func (n *notes) add(kind note, node string) {
	if !n.given[kind] {
		n.given[kind] = true
		n.waiting = append(n.waiting, strings.Replace(noteTexts[kind], "NODE", node, 1))
	}
}

func (n *notes) flush(packet *decode.Packet) {
	if len(n.waiting) > 0 && packet.Unreadable == "" {
		packet.Unreadable = n.waiting[0]
		n.waiting = n.waiting[1:]
	}
}
