package quake3

import "slices"

const (
	maxLevels    = 8
	maxServerIDs = 8
)

// level is one load of a map: one checksum feed, one clock and one epoch.
type level struct {
	epoch int
	// serverIDs has one id for each restart, oldest first. It is replaced, never
	// changed, so that clones can share it.
	serverIDs []int32

	// stated says that its gamestate was captured, and gave feed and baselines.
	stated    bool
	feed      uint32
	baselines baselines

	// The level begins after this message and this command of the server.
	seq     uint32
	command int32
}

func (l *level) addServerID(id int32) {
	if !slices.Contains(l.serverIDs, id) {
		kept := l.serverIDs[max(0, len(l.serverIDs)+1-maxServerIDs):]
		l.serverIDs = append(slices.Clone(kept), id)
	}
}

// serverID returns the only id under which the server runs the client's moves.
func (l *level) serverID() (id int32, ok bool) {
	if len(l.serverIDs) == 0 {
		return 0, false
	}
	return l.serverIDs[len(l.serverIDs)-1], true
}

// levels holds the latest levels, oldest first, and always at least one.
// Packets of two levels mingle around a map change.
type levels struct {
	list      []level
	nextEpoch int
	// client is the epoch of the client's newest move, or -1 before the first.
	client int
}

// newLevels begins with the level that was running when the capture started.
func newLevels() levels { return levels{list: []level{{}}, nextEpoch: 1, client: -1} }

func (ls *levels) newest(matches func(*level) bool) *level {
	for i := len(ls.list) - 1; i >= 0; i-- {
		if matches(&ls.list[i]) {
			return &ls.list[i]
		}
	}
	return nil
}

func (ls *levels) byServerID(id int32) *level {
	return ls.newest(func(l *level) bool { return slices.Contains(l.serverIDs, id) })
}

// running returns the newest level that had begun by some point. One without a
// gamestate counts only while the client is in it: its id may have been damage.
func (ls *levels) running(begun func(*level) bool) *level {
	found := ls.newest(func(l *level) bool { return (l.stated || l.epoch == ls.client) && begun(l) })
	if found == nil {
		return &ls.list[0]
	}
	return found
}

// bySequence returns the level in which the server sent a message.
func (ls *levels) bySequence(seq uint32) *level {
	return ls.running(func(l *level) bool { return l.seq <= seq })
}

func (ls *levels) add(seq uint32, command int32) *level {
	if len(ls.list) == maxLevels {
		// A run of unknown ids must not push out the keys that are in use.
		oldest := max(0, slices.IndexFunc(ls.list, func(l level) bool { return !l.stated }))
		ls.list = slices.Delete(ls.list, oldest, oldest+1)
	}
	ls.list = append(ls.list, level{epoch: ls.nextEpoch, seq: seq, command: command})
	ls.nextEpoch++
	return &ls.list[len(ls.list)-1]
}

// enter returns the level of a client's move. An unknown server id means that
// the capture missed a gamestate or a restart, and nothing says which.
func (ls *levels) enter(m *message, isNewest bool) *level {
	found := ls.byServerID(m.serverID)
	if found == nil {
		if found = &ls.list[0]; ls.client >= 0 || found.stated {
			found = ls.add(uint32(m.messageAck), m.commandAck)
		}
		// Any id that a restart announced is newer than this one.
		found.serverIDs = append([]int32{m.serverID}, found.serverIDs...)
	}
	if isNewest || ls.client < 0 {
		ls.client = found.epoch
	}
	return found
}

// addGamestate takes in a gamestate, which may be a repeat. joined says that no
// level can have come before the first.
func (ls *levels) addGamestate(seq uint32, state *gamestate, joined bool) {
	id, hasID := serverIDOf(state.configstrings[configSystemInfo])
	found := ls.newest(func(l *level) bool {
		if l.stated {
			return l.feed == state.feed
		}
		return hasID && slices.Contains(l.serverIDs, id) || joined && ls.client < 0
	})
	if found == nil {
		found = ls.add(seq, state.newestCommand)
	}
	found.stated, found.feed, found.baselines = true, state.feed, state.baselines
	if hasID {
		found.addServerID(id)
	}
}

// restart takes in a server id that a command announced. The feed stays.
func (ls *levels) restart(command, id int32) {
	if known := ls.byServerID(id); known != nil {
		if known.stated || known.command < command || len(ls.list) == 1 {
			return
		}
		// The client's answer passed the capture point before the announcement.
		epoch := known.epoch
		ls.list = slices.DeleteFunc(ls.list, func(l level) bool { return l.epoch == epoch })
	}
	ls.running(func(l *level) bool { return l.command < command }).addServerID(id)
}
