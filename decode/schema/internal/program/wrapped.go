package program

import (
	"errors"
	"slices"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// A group may wrap its fields: its bytes are then decrypted, joined with other
// fragments and decoded by a payload format, in that order, before the fields are read.

var wrapKeys = []string{"decrypt", "fragments", "payload"}

// wrapper is what lies between a group's bytes and its fields. Each part may be nil.
type wrapper struct {
	label     label
	cipher    *decryption
	fragments *fragments
	format    values.Format

	outer *wrapper
	// isEnvelope says that the game's message lies deeper, behind a cipher or in fragments.
	isEnvelope bool
	// isMessage says that the content may be listed as a message of the game.
	isMessage bool
	// inNamedCase says that a case around the group has named the packet.
	inNamedCase bool
	strict      bool
}

// openWrapper compiles a group's wrapping, and sets the context for its fields.
// It returns nil for a plain group.
func (c *compiler) openWrapper(l label, s *spec) *wrapper {
	if !s.has(wrapKeys...) {
		return nil
	}
	if c.inValue {
		s.at.Fail(`say where they lie with "bytes_at"`, "this group needs bytes, and stands among decoded values")
	}
	if s.has("max_depth") || len(c.recursions) > 0 {
		s.at.Fail("move it out", "a recursive type cannot decrypt, join fragments or have a payload format")
	}
	w := &wrapper{
		label: l, outer: c.wrapper, inNamedCase: c.namedMessage, strict: c.program.complete && s.has("fields"),
		isMessage: !c.program.overPayload && (c.loop == nil || !c.program.carried),
	}
	if node := s.get("fragments"); node != nil {
		w.fragments = c.fragments(node, l)
	}
	if node := s.get("decrypt"); node != nil {
		w.cipher = c.decryption(node, l)
	}
	for outer := w.outer; outer != nil && (w.cipher != nil || w.fragments != nil); outer = outer.outer {
		outer.isEnvelope = true
	}
	if node := s.get("payload"); node != nil {
		w.format = c.format(node)
		c.inValue, c.overValues = true, true
	}
	if layers := w.layers(); len(layers) > len(c.program.layers) {
		c.program.layers = layers
	}
	c.wrapper = w
	c.namedMessage = false
	return w
}

// around returns the step that unwraps the rest of the bytes for a group's fields.
func (w *wrapper) around(fields step) step {
	body := fields
	if w.format != nil {
		body = w.decoding(body)
	}
	if w.isMessage && !w.isEnvelope {
		body = w.listing(body)
	}
	if w.fragments != nil {
		body = w.fragments.joining(w, body)
	}
	if w.cipher != nil {
		body = w.cipher.opening(w, body)
	}
	return func(m *machine) bool {
		if w.fragments != nil && !w.fragments.locate(m) {
			return false
		}
		if m.Pos()%8 != 0 {
			return m.fail(w.label, m.Pos(), `does not start at a whole byte; add "align: 8"`)
		}
		return w.naming(m, body)
	}
}

// naming lets a name from inside the wrapping replace that of the case around it.
func (w *wrapper) naming(m *machine, body step) bool {
	outer, count := m.lastKind, len(m.kinds)
	m.lastKind = ""
	ok := body(m)
	switch {
	case m.lastKind == "":
		m.lastKind = outer
	case w.inNamedCase && count > 0 && m.kinds[count-1] == outer && m.lastKind != outer:
		m.kinds = slices.Delete(m.kinds, count-1, count)
	}
	return ok
}

// listing makes the unwrapped bytes a message of the packet. They take the place
// of the message around them, which is the transport's or that of an outer group.
func (w *wrapper) listing(body step) step {
	return func(m *machine) bool {
		packet, place := m.packet, m.outerMessage
		if place < 0 && m.carriedMessage {
			return body(m)
		}
		if place < 0 {
			m.state.messages[m.dir]++
			place = len(packet.Messages)
			packet.Messages = append(packet.Messages, decode.Carried{ID: m.state.messages[m.dir]})
		}
		message := &packet.Messages[place]
		message.Data, message.Content = m.Rest(), nil
		message.Fragmented = message.Fragmented || m.joined
		m.outerMessage = place
		ok := body(m)
		if m.outerMessage == place {
			packet.Messages[place].Name = m.lastKind
		}
		m.outerMessage = -1
		return ok
	}
}

// inDerived runs a step on bytes that were made from the rest of the current ones.
func (m *machine) inDerived(w *wrapper, name string, data []byte, body step) bool {
	m.Seek(m.Pos() + m.Left())
	outer, exact := m.Reader, m.exact
	previous := m.Tree.Derive(name, data)
	if m.program.msbFirst {
		m.Tree.MarkMSBFirst()
	}
	m.Reader = decode.NewReader(data, outer.Tree)
	m.Buffer = name
	m.exact = false
	ok := body(m) && m.finishPart(w.label, w.strict)
	m.exact = exact
	outer.Tree.Resume(previous)
	m.resume(outer, 0)
	return ok
}

// resume goes back to an outer reader, with the error of the inner one, if any.
// The inner one's bytes began at the given bit of the outer's, unless they have a name of their own.
func (m *machine) resume(outer decode.Reader, start int) {
	err := m.Err()
	m.Reader = outer
	m.adopt(err, start)
}

// adopt fails with an error whose bits count from start.
func (m *machine) adopt(err error, start int) {
	if err == nil {
		return
	}
	at, _ := errors.AsType[*decode.Error](err)
	if at.Buffer != "" && at.Buffer != m.Buffer {
		m.Buffer = at.Buffer
		start = 0
	}
	m.Fail(at.Field, start+at.Bit, "%s", at.Reason)
}

// layers names the ciphers and formats that lead to a group's fields. w may be nil.
func (w *wrapper) layers() (names []string) {
	if w == nil {
		return nil
	}
	names = w.outer.layers()
	if w.cipher != nil {
		names = append(names, w.cipher.kind.name)
	}
	if w.format != nil {
		names = append(names, w.format.Name())
	}
	return names
}

// bySender returns the two nodes of a key that is one value, or a map with one for each end.
func bySender(node *source.Node) [2]*source.Node {
	if node == nil || node.Kind != source.Map || (node.Get("client") == nil && node.Get("server") == nil) {
		return [2]*source.Node{node, node}
	}
	node.Allow("a value for each end", "client", "server")
	if node.Get("client") == nil || node.Get("server") == nil {
		node.Fail("write {client: ..., server: ...}", "this needs a value for both ends")
	}
	return [2]*source.Node{node.Get("client"), node.Get("server")}
}
