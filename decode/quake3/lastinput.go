package quake3

import "github.com/tickscope/tickscope/decode"

const (
	// firstStillType is the lowest pm_type in which the server runs no usercmds:
	// frozen, then the intermissions.
	firstStillType = 4
	// proofOfOwnState is how many commandTimes in a row must be this client's
	// ticks when its slot is unknown. A watched player's can match by chance.
	proofOfOwnState = 4
)

var (
	commandTimeField = playerLayout.Index("commandTime")
	moveTypeField    = playerLayout.Index("pm_type")
	clientNumField   = playerLayout.Index("clientNum")
)

// follower works out whether commandTime follows this client's usercmds. Where
// it does not, it would make inputs that did arrive look lost.
type follower struct {
	// history holds twice the 32 messages that a snapshot can be based on.
	history [64]playerProgress
	// proven is the newest commandTime shown to be a usercmd's tick. A long
	// outage keeps it current after the input log has forgotten it.
	proven provenTick
	// provenInput is the tick of that usercmd.
	provenInput int32
	streak      int
}

type provenTick struct {
	epoch          int
	serverID, tick int32
}

// playerProgress is the little of a playerstate that the follower needs.
type playerProgress struct {
	seq                              uint32
	commandTime, moveType, clientNum optional
}

type optional struct {
	value int32
	known bool
}

// rebuild applies a snapshot to its baseline, and keeps the result.
func (f *follower) rebuild(seq uint32, s *snapshot) playerProgress {
	const size = uint32(len(f.history))
	var state playerProgress
	if base := seq - uint32(s.distance); base == seq {
		zero := optional{known: true}
		state = playerProgress{commandTime: zero, moveType: zero, clientNum: zero}
	} else if f.history[base%size].seq == base {
		state = f.history[base%size]
	}
	for i := range s.player {
		switch sent := (optional{int32(s.player[i].Raw), true}); s.player[i].Field {
		case commandTimeField:
			state.commandTime = sent
		case moveTypeField:
			state.moveType = sent
		case clientNumField:
			state.clientNum = sent
		}
	}
	state.seq = seq
	if slot := &f.history[seq%size]; slot.seq-seq >= lateWindow {
		*slot = state
	}
	return state
}

// lastInput returns the newest usercmd that a snapshot shows to be applied.
//
// commandTime must be the tick of a captured usercmd, sent under the current
// server id: the server drops the others, and sets commandTime from its own
// clock when a player spawns.
func (s *state) lastInput(seq uint32, snap *snapshot, level *level) (decode.InputID, bool) {
	f := &s.follower
	state := f.rebuild(seq, snap)
	slotKnown := s.settings.HasPlayerEntity && state.clientNum.known
	watching := slotKnown && int64(state.clientNum.value) != s.settings.PlayerEntity
	serverID, follows := level.serverID()
	follows = follows && state.commandTime.known && !watching &&
		snap.flags&flagNotInPlay == 0 && state.moveType.value < firstStillType

	now := provenTick{level.epoch, serverID, state.commandTime.value}
	repeated := f.streak > 0 && now == f.proven
	tick := f.provenInput
	if follows && !repeated {
		in := s.inputs.earliest(now.epoch, s.firstRoundedTo(now.tick, slotKnown), now.tick)
		follows = in != nil && in.serverID == serverID
		if follows {
			tick = in.tick
		}
	}
	if seq > s.newest[decode.ServerToClient] {
		if !follows {
			f.streak = 0
		} else if !repeated {
			f.proven = now
			f.provenInput = tick
			f.streak = min(f.streak+1, proofOfOwnState)
		}
	}
	if !follows || !slotKnown && f.streak < proofOfOwnState {
		return decode.InputID{}, false
	}
	return decode.InputID{Epoch: now.epoch, Tick: int64(tick)}, true
}

// firstRoundedTo returns the lowest tick that gives a commandTime. With pmove_fixed
// several do, and the server runs the first of them to arrive. A watched player's
// time would nearly always match one, so the client's slot must be known.
func (s *state) firstRoundedTo(commandTime int32, slotKnown bool) int32 {
	if s.moveStep == 0 || !slotKnown || commandTime%s.moveStep != 0 {
		return commandTime
	}
	return commandTime - s.moveStep + 1
}
