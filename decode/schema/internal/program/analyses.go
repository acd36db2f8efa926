package program

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Analysis is one of the things that a description can turn on.
type Analysis struct {
	Name string
	// Lacks says what the description must add. It is empty if the analysis is on.
	Lacks string
	// Fields names the values that its records hold.
	Fields []string
}

// need is one thing that an analysis asks for. Its words name all that the
// compiler would ask for next, so that following them is never refused.
type need struct {
	met  bool
	what string
}

// Analyses lists every analysis, on or off, as far as the roles tell.
func (p *Program) Analyses() []Analysis {
	role := func(r role) need { return need{p.roles.holds(r), "role " + r.String()} }
	var (
		inputs   = []need{{p.roles.holds(roleInput), "a history or role input"}, {p.roles&tickRoles != 0, "role input_tick"}}
		snapshot = []need{role(roleSnapshot), role(roleServerTick)}
		applied  = append(slices.Clip(snapshot), role(roleLastInput))
		sequence = []need{role(roleSequence)}
		ack      = []need{role(roleSequence), role(roleAck)}
		ackBits  = append(slices.Clip(ack), role(roleAckBits))
		events   = []need{role(roleEvent)}
	)
	if p.carried {
		sequence, ack = nil, nil
	}
	roundTrip := ack
	if allMet(inputs) && allMet(applied) {
		roundTrip = nil
	}

	answers := applied
	if p.traits.StepsByClock {
		answers = []need{{false, "ack bits, since with steps_by_clock the last input applied proves no arrival"}}
	}
	if !p.carried && (allMet(ackBits) || p.traits.StepsByClock) {
		answers = ackBits
	}

	eventAcks := []need{role(roleEventID), {p.roles&eventAckRoles != 0, "role event_ack or event_ack_single"}}
	switch {
	case p.carried || p.traits.EventsAckedByPacket:
		eventAcks = nil
	case allMet(ack):
		eventAcks[1].what += ", or event_acks: by_packet"
	}

	playerBody := roleEntity
	if p.roles.holds(rolePlayer) {
		playerBody = rolePlayer
	}
	player := []need{{p.roles.holds(rolePlayer) || (p.roles.holds(roleEntity) && p.roles.holds(rolePlayerEntity)), "role player"}}
	if p.roles.holds(roleEntity) {
		player[0].what += " or player_entity"
	}
	const position = "a position in the "
	world := []need{
		{p.roles&(1<<roleEntity|1<<rolePlayer) != 0, "role player, or entity with entity_id"},
		{p.placed(roleEntity) || p.placed(rolePlayer), position + "player or the entities"},
	}
	prediction := []need{
		role(rolePrediction), {p.roles&(tickRoles|1<<rolePredictionTick) != 0, "role input_tick"},
		{p.placed(rolePrediction), position + "prediction"}, {p.placed(playerBody), position + "player"},
		{!p.settings.ClientAuthority, "client_authority: false"},
	}
	all := []Analysis{
		analysis("packet loss", nil, sequence),
		analysis("round trip", nil, roundTrip),
		analysis("inputs", p.fieldsOf(roleInput), inputs),
		analysis("lost inputs", nil, inputs, answers),
		analysis("events", nil, events),
		analysis("event acks", nil, events, eventAcks),
		analysis("snapshots", append(p.fieldsOf(roleEntity), p.fieldsOf(rolePlayer)...), snapshot),
		analysis("world view", nil, snapshot, world),
		analysis("misprediction", nil, applied, player, prediction),
		analysis("replay with --sim", nil, inputs, applied, player),
	}
	if p.roles.holds(roleChecksum) {
		all = append(all, analysis("checksums", nil, inputs, []need{{p.peers, "a game between peers, with no role snapshot"}}))
	}
	return all
}

func allMet(needs []need) bool {
	return !slices.ContainsFunc(needs, func(n need) bool { return !n.met })
}

// placed reports whether some record of a kind has a position.
func (p *Program) placed(r role) bool {
	return slices.ContainsFunc(p.fields(r), func(f decode.Field) bool { return f.Role >= decode.RoleX })
}

func analysis(name string, fields []string, needs ...[]need) Analysis {
	var roles, lacks []string
	for _, n := range slices.Concat(needs...) {
		switch role := strings.TrimPrefix(n.what, "role "); {
		case n.met:
		case slices.Contains(roleNames, role):
			roles = append(roles, role)
		default:
			lacks = append(lacks, n.what)
		}
	}
	if len(roles) > 0 {
		lacks = slices.Insert(lacks, 0, words.Plural(len(roles), "role ", "roles ")+strings.Join(roles, ", "))
	}
	a := Analysis{Name: name, Lacks: strings.Join(lacks, "; ")}
	for _, field := range fields {
		if !slices.Contains(a.Fields, field) {
			a.Fields = append(a.Fields, field)
		}
	}
	return a
}

func (p *Program) fieldsOf(r role) (names []string) {
	for _, field := range p.fields(r) {
		names = append(names, field.Name)
	}
	return names
}

func (p *Program) fields(r role) (fields []decode.Field) {
	for _, name := range source.Keys(p.tables) {
		if rec := p.tables[name].records[0]; rec.role == r {
			for _, plan := range rec.plans {
				fields = append(fields, plan.layout.Fields...)
			}
		}
	}
	return fields
}
