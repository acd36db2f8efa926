package quake3

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
)

const (
	maxString = 1023
	// hashedChars is how much of a command goes into the usercmd mask.
	hashedChars = 32
)

// command is one reliable command. It never changes.
type command struct {
	id         int32
	name, text string
	// shown is the text, unless that holds a password.
	shown string
	// key and hash are what the command adds to the masks of messages that ack it.
	key  string
	hash uint32
	// reusesID says that it took the place of another command.
	reusesID bool
}

// noCommand is what a command ack of 0 names.
var noCommand = &command{}

func newCommand(id int32, text string) *command {
	key := []byte(text)
	var sum uint32
	for i := range key {
		if key[i] == '%' || key[i] > 127 {
			key[i] = '.'
		}
		if i < hashedChars {
			sum += uint32(key[i]) * uint32(119+i)
		}
	}
	name, _ := cutWord(text)
	return &command{id: id, name: name, text: text, shown: withoutPassword(text), key: string(key), hash: sum ^ sum>>10 ^ sum>>20}
}

// commandLog holds the latest commands of one direction: twice the 64 that can
// be outstanding, so that a late packet still finds its key.
type commandLog [128]*command

func (l *commandLog) slot(id int32) **command { return &l[uint32(id)%uint32(len(l))] }

func (l *commandLog) find(id int32) *command {
	if found := *l.slot(id); found != nil && found.id == id {
		return found
	}
	return nil
}

// key returns the command that an ack names.
func (l *commandLog) key(ack int32) (*command, bool) {
	if ack == 0 {
		return noCommand, true
	}
	found := l.find(ack)
	return found, found != nil
}

// add reports whether the command is new. Like the receiver, the log keeps to
// the first copy.
func (l *commandLog) add(c *command) bool {
	slot := l.slot(c.id)
	if *slot != nil && uint32((*slot).id-c.id) < lateWindow {
		return false
	}
	*slot = c
	return true
}

func (d *decoder) readCommand(dir decode.Direction) {
	r, m := &d.reader, &d.message
	id := r.within("id", 32, 1, math.MaxInt32)
	text := r.takeString("text", maxString)
	c := d.commands[dir].find(id)
	if c == nil || c.text != string(text) {
		c = newCommand(id, string(text))
	}
	if r.Showing() {
		r.note("text", strconv.Quote(c.shown))
		r.Tree.Summarize(strconv.Quote(c.name))
	}
	r.mark = r.Pos()
	m.commands = append(m.commands, c)
	m.alsoHolds("command")
}

func (c *command) disconnects() bool { return c.name == "disconnect" }

// reuse gives a logged id a new text. The key stays, since a client that acks
// this id, and none of those sent with the new text, has the old one.
func (l *commandLog) reuse(old, c *command) {
	replaced := *c
	replaced.key = old.key
	replaced.hash = old.hash
	replaced.reusesID = true
	*l.slot(c.id) = &replaced
}

// commitCommand takes one command of a message. drops says that the message drops
// the client, for which the server may discard its unacked commands and use their ids again.
func (s *state) commitCommand(head header, c *command, drops bool, packet *decode.Packet) {
	event := decode.Event{ID: int64(c.id), Name: c.name, Text: c.shown, HasText: true}
	if old := s.commands[head.dir].find(c.id); old != nil && old.text != c.text {
		if old.reusesID {
			return // a late copy of the discarded command
		}
		if drops {
			s.commands[head.dir].reuse(old, c)
			event.Replaces = true
		}
	}
	packet.Events = append(packet.Events, event)
	if c.disconnects() {
		packet.Closes, s.closed = true, true
	}
	if !s.commands[head.dir].add(c) {
		return
	}
	if head.dir == decode.ServerToClient {
		if index, value, ok := s.commands[head.dir].configstring(c); ok {
			s.setConfigstring(head.seq, c.id, index, value, packet)
		}
	} else if c.name == "userinfo" && !s.settings.HasPlayerEntity && head.seq > s.newest[head.dir] {
		// With no slot known, the server's own word on the name cannot be found.
		s.setPlayer(infoValue(quoted(c.text), "name"), packet)
	}
}

// configstring returns the configstring that a command sets or completes.
func (l *commandLog) configstring(last *command) (index int32, value string, ok bool) {
	if last.name != "cs" && last.name != "bcs2" {
		return 0, "", false
	}
	parts := []string{quoted(last.text)}
	for c := last; c.name != "cs" && c.name != "bcs0"; {
		if c = l.find(c.id - 1); c == nil || c.name != "bcs0" && c.name != "bcs1" {
			return 0, "", false
		}
		parts = append(parts, quoted(c.text))
	}
	slices.Reverse(parts)
	_, arguments := cutWord(last.text)
	number, _ := cutWord(arguments)
	index, ok = parseNumber(number)
	return index, strings.Join(parts, ""), ok
}
