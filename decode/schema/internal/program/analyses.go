package program

import (
	"slices"
	"strings"

	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// Analysis is one of the things that a description can turn on.
type Analysis struct {
	Name string
	// Lacks says what the description must add. It is empty if the analysis is on.
	Lacks string
	// Fields names the values that its records hold.
	Fields []string
}

// need is one thing that an analysis asks for.
type need struct {
	met  bool
	what string
}

// Analyses lists every analysis, on or off.
func (p *Program) Analyses() []Analysis {
	has := func(roles roleSet, what string) need { return need{p.roles&roles != 0, what} }
	role := func(r role) need { return has(1<<r, "role "+r.String()) }
	packets := func(r need) need { return need{r.met || p.carried, r.what} }
	var (
		inputs   = has(1<<roleInput, "a history or role input")
		player   = has(1<<rolePlayer|1<<rolePlayerEntity, "role player or player_entity")
		position = has(1<<roleX|1<<roleY|1<<roleZ, "role position, or x, y and z")
		answers  = has(1<<roleAck|1<<roleLastInput, "role ack or last_input")
		acked    = need{p.roles&eventAckRoles != 0 || p.traits.EventsAckedByPacket, "role event_ack or event_ack_single, or event_acks: by_packet"}
	)
	return []Analysis{
		analysis("packet loss", nil, packets(role(roleSequence))),
		analysis("round trip", nil, packets(need{p.roles.holds(roleAck) || inputs.met && answers.met, "role ack"})),
		analysis("inputs", p.fieldsOf(roleInput), inputs),
		analysis("lost inputs", nil, inputs, answers),
		analysis("events", nil, role(roleEvent)),
		analysis("event acks", nil, role(roleEvent), packets(acked)),
		analysis("snapshots", append(p.fieldsOf(roleEntity), p.fieldsOf(rolePlayer)...), role(roleSnapshot)),
		analysis("world view", nil, has(1<<roleEntity|1<<rolePlayer, "role entity or player"), position),
		analysis("misprediction", nil, role(rolePrediction), role(roleLastInput), player, position),
		analysis("replay with --sim", nil, inputs, role(roleLastInput), player),
	}
}

func analysis(name string, fields []string, needs ...need) Analysis {
	var lacks []string
	for _, n := range needs {
		if !n.met {
			lacks = append(lacks, n.what)
		}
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
	for _, name := range source.Keys(p.tables) {
		if rec := p.tables[name].records[0]; rec.role == r {
			for _, plan := range rec.plans {
				for _, field := range plan.layout.Fields {
					names = append(names, field.Name)
				}
			}
		}
	}
	return names
}
