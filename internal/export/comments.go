package export

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A pcapng comment holds less than 64 KiB, so whatever can repeat is bounded.
	maxCommentText = 2000
	maxNameText    = 60
	maxListed      = 8
)

// PlaintextComments is the warning for a capture whose comments were decrypted.
const PlaintextComments = "the comments hold plaintext that was decrypted with your keys, though not the keys themselves; whoever has the file can read that"

// commenter words the comments of a capture's frames. It must see every datagram
// of a connection, in order, since a decoder depends on the earlier ones.
type commenter struct {
	loaded *inspect.Capture
	// plaintext allows what was decrypted into the comments, and revealed says that some is there.
	plaintext, revealed bool

	lastFrames map[int]int64
	findings   map[int64][]*record.Finding
	readers    map[int]*stream.Reader
	packet     decode.Packet
	text       []byte
	comments   []string
}

func newCommenter(loaded *inspect.Capture, plaintext bool) *commenter {
	c := &commenter{
		loaded: loaded, plaintext: plaintext,
		lastFrames: map[int]int64{}, findings: map[int64][]*record.Finding{}, readers: map[int]*stream.Reader{},
	}
	overview := loaded.Overview()
	for _, connection := range overview.Connections {
		c.lastFrames[connection.Conn] = connection.LastFrame
	}
	// The worst come first, and so are those that a crowded frame keeps.
	for _, f := range overview.Findings {
		for _, frame := range append([]int64{f.Frame}, f.Frames...) {
			if on := c.findings[frame]; len(on) < maxListed && !slices.Contains(on, f) {
				c.findings[frame] = append(on, f)
			}
		}
	}
	return c
}

func appendFrame(text []byte, frame int64) []byte {
	return strconv.AppendInt(append(text, "frame "...), frame, 10)
}

// read takes the next datagram. The comments are valid until the next call.
func (c *commenter) read(conn int, dir decode.Direction, datagram *decode.Datagram) []string {
	c.text = appendFrame(c.text[:0], datagram.Frame)
	c.number(", conn ", int64(conn))
	switch reader := c.readerOf(conn); {
	case reader != nil:
		c.say(" ", dir.String(), ": ")
		c.describe(reader, dir, datagram)
		if datagram.Frame == c.lastFrames[conn] {
			delete(c.readers, conn)
		}
	case c.isSecret(conn):
		c.say(" ", dir.String(), ": encrypted")
	default:
		c.say(": no known protocol")
	}

	c.comments = append(c.comments[:0], string(c.text))
	for _, f := range c.findings[datagram.Frame] {
		c.comments = append(c.comments, c.ofFinding(f))
	}
	return c.comments
}

// readerOf returns nil for a connection that cannot or must not be decoded.
func (c *commenter) readerOf(conn int) *stream.Reader {
	if reader := c.readers[conn]; reader != nil {
		return reader
	}
	game := c.loaded.Game(conn)
	if game == nil || c.isSecret(conn) {
		return nil
	}
	reader := stream.NewReader(game.Protocol)
	c.readers[conn] = reader
	c.revealed = c.revealed || reader.Traits().Encrypted
	return reader
}

// isSecret reports whether what is decoded of a connection must stay out of the file.
func (c *commenter) isSecret(conn int) bool {
	game := c.loaded.Game(conn)
	return !c.plaintext && game != nil && game.Protocol.Traits().Encrypted
}

func (c *commenter) ofFinding(f *record.Finding) string {
	name := fmt.Sprintf("finding %d", f.ID)
	if f.ID == 0 {
		name = "unsettled finding"
	}
	text := fmt.Sprintf("%s, %s (%s)", name, f.Kind, f.Severity)
	if c.isSecret(f.Conn) || slices.ContainsFunc(f.Others, c.isSecret) {
		// A message cites ticks, positions and the names of events.
		return text
	}
	return text + ": " + words.Clip(words.Printable(f.Message), maxCommentText)
}

func (c *commenter) describe(reader *stream.Reader, dir decode.Direction, datagram *decode.Datagram) {
	read := reader.Read(dir, datagram, &c.packet, nil)
	switch read.Outcome {
	case stream.Decoded:
		c.describePacket(&c.packet)
	case stream.Duplicate:
		c.say("duplicate")
	case stream.Truncated:
		c.say("cut by the snap length")
	case stream.Malformed:
		c.say("malformed")
		if read.Err != nil {
			c.say(": ", words.Clip(words.Printable(read.Err.Error()), maxCommentText))
		}
	case stream.Other:
		c.say("not the game's")
	case stream.Coalesced:
		c.say("several packets")
		for i := range read.Pieces {
			before := len(c.text)
			c.say("; ")
			c.describe(reader, dir, &read.Pieces[i])
			if i >= maxListed || before > maxCommentText {
				c.text = c.text[:before]
			}
		}
	case stream.Unrecognised, stream.Broken:
		c.say("not decoded")
	}
}

func (c *commenter) describePacket(p *decode.Packet) {
	if p.Kind == "" {
		c.say("packet")
	}
	c.say(shortName(p.Kind))
	if p.Locked {
		c.say(", not decrypted")
	}
	if p.HasSeq {
		c.text = strconv.AppendUint(append(c.text, ", seq "...), p.Seq, 10)
	}
	if p.HasAck {
		c.text = strconv.AppendUint(append(c.text, ", ack "...), p.Ack.Seq, 10)
	}
	if ids := p.Inputs.IDs; len(ids) == 1 {
		c.number(", input ", ids[0].Tick)
	} else if len(ids) > 1 {
		c.number(", inputs ", ids[0].Tick)
		c.number("-", ids[len(ids)-1].Tick)
	}
	for i := range min(len(p.Snapshots), maxListed) {
		snapshot := &p.Snapshots[i]
		c.number(", tick ", snapshot.Tick)
		if snapshot.HasLastInput {
			c.number(" after input ", snapshot.LastInput.Tick)
		}
	}
	for i := range min(len(p.Events), maxListed) {
		c.number(", event ", p.Events[i].ID)
		c.say(" ", shortName(p.Events[i].Name))
	}
	for i := range min(len(p.Messages), maxListed) {
		message := &p.Messages[i]
		c.say(", message")
		if message.Name != "" {
			c.say(" ", shortName(message.Name))
		}
		c.number(" of ", int64(len(message.Data)))
		c.say(" B")
		if message.Resend {
			c.say(" sent again")
		}
	}
	if max(len(p.Snapshots), len(p.Events), len(p.Messages)) > maxListed {
		c.say(", and more")
	}
}

func shortName(name string) string { return words.Clip(words.Printable(name), maxNameText) }

func (c *commenter) say(parts ...string) {
	for _, part := range parts {
		c.text = append(c.text, part...)
	}
}

func (c *commenter) number(label string, n int64) {
	c.text = strconv.AppendInt(append(c.text, label...), n, 10)
}
