// Package session tells apart the three things that an unexpected datagram can
// be: a duplicate, a stray from another session, or the start of a new session
// between the same two addresses.
//
// Only a decoder can read the signs of its wire format, so each decoder holds an
// [Arbiter] and gives it [Evidence]. How much evidence it takes is decided here.
package session

import (
	"slices"

	"github.com/tickscope/tickscope/decode"
)

const (
	// restartRun datagrams in a row that cannot be the session's mean that the two
	// ends have connected anew, and that the capture missed the handshake.
	restartRun = 4
	// oldRun is far longer, since duplicates come in bunches too.
	oldRun = 33
	// After stragglerRun datagrams under its old id, an end is taken to have kept it.
	stragglerRun = 16
	// Reach is how far a counter moves between datagrams that follow each other,
	// allowing for loss and reordering.
	Reach = 64
	// revivalWeight brings an earlier token back. That happens when a straggler,
	// whose own session the capture never saw, was taken for a new session.
	revivalWeight = 256
)

// A server's datagrams weigh little towards a revival, because it goes on with
// the old session until the new handshake ends.
var stragglerWeight = [2]int{decode.ClientToServer: 32, decode.ServerToClient: 1}

// Hint is what a datagram's numbers and checksums say about its session.
type Hint uint8

// The hints.
const (
	// Fits says that nothing speaks against the current session.
	Fits Hint = iota
	// Proven says that the checksum is right for the current session's key.
	Proven
	// Copy says that the same bytes were seen before.
	Copy
	// Old says that the sequence was seen before, or is too old to tell.
	Old
	// Contested says that the datagram reads well, but another had its sequence.
	Contested
	// Foreign says that the current session cannot have sent it.
	Foreign
	// OtherKey says that the checksum would be right for the key in [Evidence].
	OtherKey
	// Garbled says that it has the session's counters but not its key.
	Garbled
	// Earlier says that it carries on where the session before stopped.
	Earlier
	// Opens says that it can only be the start of a session.
	Opens
)

// Label is a number that a datagram may or may not have.
type Label struct {
	Value uint64
	Known bool
}

// LabelOf returns a label that is known.
func LabelOf(value uint64) Label { return Label{Value: value, Known: true} }

// Evidence is what a decoder can tell about one datagram. Any part may be left out.
type Evidence struct {
	// Token names the session for both ends, as a handshake's random number does.
	Token Label
	// ID is what this end puts in all its datagrams. It is weaker than a token:
	// damage can change it, and the next session may have the same.
	ID   Label
	Hint Hint
	// Key goes with OtherKey.
	Key uint64
	// Seq, unwrapped, keeps Foreign datagrams that have nothing to do with each
	// other from adding up to a run.
	Seq Label
}

// Verdict is what a datagram is taken for.
type Verdict uint8

// The verdicts.
const (
	// Current belongs to the session.
	Current Verdict = iota
	// Duplicate was seen before.
	Duplicate
	// Damaged belongs to the session, but cannot be trusted.
	Damaged
	// Stray belongs to another session, and is left out.
	Stray
	// Restart is the first datagram of a new session.
	Restart
)

// Arbiter judges the datagrams of one connection, in capture order. The zero
// value is ready, and a copy goes on independently.
type Arbiter struct {
	token         Label
	earlierTokens [3]Label
	// earlierWeight adds up the datagrams with an earlier token since the last of the current one.
	earlierWeight int
	senders       [2]sender
	otherKey      run
}

// sender holds what is known of one end, and the doubts since it last moved on.
type sender struct {
	id, earlierID Label
	otherID       run
	foreign       run
	garbled, old  int
}

// run counts datagrams in a row that have something in common.
type run struct {
	value  uint64
	length int
}

// add returns the length of the run, which a new value starts again.
func (r *run) add(value uint64) int {
	if value != r.value {
		*r = run{value: value}
	}
	r.length++
	return r.length
}

// Judge decides on a datagram. After Restart, the arbiter is in the new session.
func (a *Arbiter) Judge(dir decode.Direction, e Evidence) Verdict {
	verdict := a.weigh(dir, &e)
	if verdict == Restart {
		a.restart(dir, &e)
	}
	if verdict == Current || verdict == Restart {
		a.adopt(dir, &e)
	}
	return verdict
}

// Advanced notes that an end has moved the session's numbers on, which ends the
// doubts about it. A datagram that merely fits, such as a lone ack, does not.
func (a *Arbiter) Advanced(dir decode.Direction) {
	from := &a.senders[dir]
	from.foreign.length = 0
	from.garbled = 0
	from.old = 0
	a.earlierWeight = 0
}

// Doubts reports whether an end has sent foreign datagrams since it last moved on.
func (a *Arbiter) Doubts(dir decode.Direction) bool { return a.senders[dir].foreign.length > 0 }

// DoubtsEither is like Doubts, for both ends.
func (a *Arbiter) DoubtsEither() bool {
	return a.Doubts(decode.ClientToServer) || a.Doubts(decode.ServerToClient)
}

func (a *Arbiter) weigh(dir decode.Direction, e *Evidence) Verdict {
	switch {
	case !e.Token.Known:
	case e.Token == a.token:
		a.earlierWeight = 0
		return Current
	case slices.Contains(a.earlierTokens[:], e.Token):
		a.earlierWeight += stragglerWeight[dir]
		return restartIf(a.earlierWeight >= revivalWeight, Stray)
	case a.token.Known:
		return Restart
	}
	if e.Hint == Opens {
		return Restart
	}
	if verdict := a.senders[dir].weighID(e.ID); verdict != Current {
		return verdict
	}
	return a.weighHint(dir, e)
}

func (s *sender) weighID(id Label) Verdict {
	switch {
	case !id.Known, id == s.id:
		return Current
	case s.id.Known:
		return restartIf(s.otherID.add(id.Value) >= restartRun, Stray)
	case id == s.earlierID && s.otherID.add(id.Value) <= stragglerRun:
		return Stray
	}
	return Current
}

func (a *Arbiter) weighHint(dir decode.Direction, e *Evidence) Verdict {
	from := &a.senders[dir]
	switch e.Hint {
	case Proven:
		a.otherKey = run{}
	case Copy:
		return Duplicate
	case Old:
		from.old++
		return restartIf(from.old >= oldRun, Duplicate)
	case Contested:
		return restartIf(from.addForeign(e.Seq) >= restartRun, Current)
	case Foreign:
		return restartIf(from.addForeign(e.Seq) >= restartRun, Stray)
	case OtherKey:
		// One wrong checksum is damage, but damage does not keep pointing to the same key.
		length := a.otherKey.add(e.Key)
		if length == 1 && !a.DoubtsEither() {
			return Damaged
		}
		return restartIf(length >= restartRun, Stray)
	case Garbled:
		// While either direction still reads, the key is right.
		from.garbled++
		return restartIf(min(a.senders[0].garbled, a.senders[1].garbled) >= restartRun, Damaged)
	case Earlier:
		return Stray
	case Fits, Opens:
	}
	return Current
}

// addForeign returns the length of the run. Where there are sequences, only
// different ones that lie near each other make a run.
func (s *sender) addForeign(seq Label) int {
	step := int64(seq.Value - s.foreign.value)
	if step < -Reach || step > Reach {
		s.foreign.length = 0
	}
	repeated := seq.Known && step == 0 && s.foreign.length > 0
	if !repeated {
		s.foreign.length++
	}
	s.foreign.value = seq.Value
	return s.foreign.length
}

func restartIf(proven bool, otherwise Verdict) Verdict {
	if proven {
		return Restart
	}
	return otherwise
}

func (a *Arbiter) restart(dir decode.Direction, e *Evidence) {
	next := Arbiter{earlierTokens: a.earlierTokens}
	if a.token.Known {
		copy(next.earlierTokens[1:], a.earlierTokens[:])
		next.earlierTokens[0] = a.token
	}
	// Without a handshake, the other end may go on under its old id for a while.
	// That id marks stragglers only if the ids change, as this end's has.
	if !e.Token.Known && e.ID != a.senders[dir].id {
		next.senders[dir.Reverse()].earlierID = a.senders[dir.Reverse()].id
	}
	*a = next
}

func (a *Arbiter) adopt(dir decode.Direction, e *Evidence) {
	if e.Token.Known {
		a.token = e.Token
	}
	if e.ID.Known {
		a.senders[dir].id = e.ID
		a.senders[dir].otherID.length = 0
	}
}
