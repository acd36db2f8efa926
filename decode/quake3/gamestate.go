package quake3

import (
	"strconv"

	"github.com/tickscope/tickscope/decode"
)

const (
	itemConfigstring = 3
	itemBaseline     = 4
	itemEnd          = 8

	maxConfigstrings = 1024
	maxConfigstring  = 8191

	configServerInfo = 0
	configSystemInfo = 1
	configPlayers    = 544
)

type gamestate struct {
	newestCommand int32
	configstrings map[int32]string
	baselines     baselines
	slot          int32
	feed          uint32
}

// baselines holds raw values by entity number. An entity without any has zeros.
type baselines [][]int64

func (b baselines) of(entity int64) []int64 {
	if entity < int64(len(b)) {
		return b[entity]
	}
	return nil
}

func (d *decoder) readGamestate() {
	r, m := &d.reader, &d.message
	if m.gamestate != nil {
		r.Fail("gamestate", r.mark, "the message has one already")
		return
	}
	state := &gamestate{newestCommand: r.signed("newest command"), configstrings: map[int32]string{}}
	for more := true; more && r.OK(); {
		more = state.readItem(r)
	}
	state.slot = r.within("client slot", 32, 0, endOfEntities-1)
	state.feed = uint32(r.signed("checksum feed"))
	m.gamestate, m.kind = state, "gamestate"
}

// readItem reports whether more items follow.
func (g *gamestate) readItem(r *reader) bool {
	const name = "item"
	switch item := r.take(name, 8); item {
	case itemConfigstring:
		r.open("configstring")
		r.note(name, "configstring")
		index := r.within("index", 16, 0, maxConfigstrings-1)
		g.configstrings[index] = string(r.string("text", maxConfigstring))
		r.Tree.Summarize(strconv.Itoa(int(index)))
		r.close()
	case itemBaseline:
		r.open("baseline")
		r.note(name, "baseline")
		g.readBaseline(r)
		r.close()
	case itemEnd:
		r.note(name, "end")
		return false
	default:
		r.Fail(name, r.mark, "no gamestate item has the code %d", item)
	}
	return true
}

func (g *gamestate) readBaseline(r *reader) {
	number := r.unsigned("number", entityBits)
	markEntity(r, number)
	changes, _ := readEntity(r, nil)
	if lacking := number + 1 - len(g.baselines); lacking > 0 {
		g.baselines = append(g.baselines, make(baselines, lacking)...)
	}
	g.baselines[number] = nil
	if len(changes) > 0 {
		g.baselines[number] = make([]int64, len(entityFields))
	}
	for _, change := range changes {
		g.baselines[number][change.Field] = change.Raw
	}
}

func (s *state) commitGamestate(seq uint32, state *gamestate, packet *decode.Packet) {
	s.levels.addGamestate(seq, state, s.joined)
	if seq <= s.settingsSeq {
		return
	}
	s.settingsSeq = seq
	s.moveStep = moveStepOf(state.configstrings[configSystemInfo])
	settings := s.settings
	settings.PlayerEntity, settings.HasPlayerEntity = int64(state.slot), true
	s.publish(settings, packet)
	for _, index := range [...]int32{configServerInfo, configPlayers + state.slot} {
		s.showConfigstring(index, state.configstrings[index], packet)
	}
}

// setConfigstring takes in a change made by the command id, in the message seq.
func (s *state) setConfigstring(seq uint32, id, index int32, value string, packet *decode.Packet) {
	if index == configSystemInfo {
		if seq >= s.settingsSeq {
			s.moveStep = moveStepOf(value)
		}
		if serverID, ok := serverIDOf(value); ok {
			s.levels.restart(id, serverID)
		}
	} else if seq >= s.settingsSeq && s.showConfigstring(index, value, packet) {
		s.settingsSeq = seq
	}
}

func serverIDOf(systemInfo string) (int32, bool) {
	return parseNumber(infoValue(systemInfo, "sv_serverid"))
}

// moveStepOf returns pmove_msec, within the server's own limits, if pmove_fixed is on.
func moveStepOf(systemInfo string) int32 {
	const shortest, longest = 8, 33
	if fixed, _ := parseNumber(infoValue(systemInfo, "pmove_fixed")); fixed == 0 {
		return 0
	}
	step, _ := parseNumber(infoValue(systemInfo, "pmove_msec"))
	return min(max(step, shortest), longest)
}

// showConfigstring reports whether the configstring bears on the settings.
func (s *state) showConfigstring(index int32, value string, packet *decode.Packet) bool {
	switch settings := s.settings; {
	case index == configServerInfo:
		if name := infoValue(value, "mapname"); name != "" {
			settings.Map = name
			s.publish(settings, packet)
		}
	case settings.HasPlayerEntity && int64(index) == configPlayers+settings.PlayerEntity:
		s.setPlayer(infoValue(value, "n"), packet)
	default:
		return false
	}
	return true
}

// setPlayer ignores an empty name, which the server sends as a player leaves.
func (s *state) setPlayer(name string, packet *decode.Packet) {
	if name != "" {
		settings := s.settings
		settings.Player = withoutColours(name)
		s.publish(settings, packet)
	}
}

func (s *state) publish(settings decode.Settings, packet *decode.Packet) {
	old := &s.settings
	if settings.Player != old.Player || settings.Map != old.Map ||
		settings.PlayerEntity != old.PlayerEntity || settings.HasPlayerEntity != old.HasPlayerEntity {
		s.settings, packet.Settings = settings, &settings
	}
}
