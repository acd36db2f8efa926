package decode

// Layered is a [Protocol] or a [Payloads] that names the layers it is made of.
type Layered interface {
	// Layers lists them from the outermost in, such as "enet" and "godot4". If the
	// outermost is a protocol of its own too, the stack is asked only about the flows which that claims.
	Layers() []string
}

// Layers returns the layers of a protocol or of payloads. One that is not
// [Layered] is a single layer, under the name in its traits.
func Layers(p interface{ Traits() Traits }) []string {
	if layered, ok := p.(Layered); ok {
		return layered.Layers()
	}
	return []string{p.Traits().Name}
}

// Recognition is a [Recognizer]'s answer.
type Recognition uint8

// The answers of a recognizer.
const (
	NotRecognized Recognition = iota
	// Undecided says that more messages may show the format.
	Undecided
	Recognized
)

// Recognizer is a [Payloads] that can tell its own messages from others. A
// [Transport] that carries it claims a flow only once it is Recognized. If its
// traits have no name, the protocol has the transport's.
type Recognizer interface {
	// Recognize takes the first whole messages of a flow, which may be none.
	Recognize(messages []Message) Recognition
}

// Waiter is a [Protocol] that needs more datagrams than a plainer one for the
// same traffic, as a game's messages come after its transport's handshake.
type Waiter interface {
	// Waits reports whether a flow should stay undecided for now, whatever Detect says.
	// More datagrams may show the protocol, or which end is the server.
	Waits(flow []Datagram) bool
}
