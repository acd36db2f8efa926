package wire

import "fmt"

// MaxText is the most bytes in a chat line or a goodbye.
const MaxText = 200

// Reason says why a session ends or does not begin. Later versions of the game
// may add reasons, so any value is valid on the wire.
type Reason uint8

// The reasons.
const (
	ReasonLeft Reason = iota
	ReasonShutdown
	ReasonTimeout
	ReasonFull
	ReasonOvertaken
	ReasonKicked
	ReasonProtocol
)

var reasonNames = [...]string{"left", "shutdown", "timeout", "full", "overtaken", "kicked", "protocol"}

func (r Reason) String() string {
	if int(r) < len(reasonNames) {
		return reasonNames[r]
	}
	return fmt.Sprintf("reason %d", uint8(r))
}

// Goodbye is the body of a refuse or a disconnect.
type Goodbye struct {
	Reason Reason
	Text   []byte
}

func (g *Goodbye) parse(r *reader) {
	g.Reason = Reason(r.fixed("reason", 1))
	if r.Showing() {
		r.Tree.Describe(g.Reason.String())
	}
	g.Text = r.text("text", MaxText)
}

// Append appends the message's body.
func (g *Goodbye) Append(out []byte) []byte {
	return appendText(append(out, byte(g.Reason)), g.Text, MaxText)
}
