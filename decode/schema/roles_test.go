package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

const (
	seq      = "s: {type: u8, role: sequence}, "
	tick     = "t: {type: u8, role: input_tick}, "
	id       = "id: {type: u8, role: entity_id}"
	snapshot = "snap: {role: snapshot, if: sender == server, fields: [st: {type: u8, role: server_tick}, "
)

// meanings gives fields, then datagrams (">" from the client, "<" from the
// server), each followed by what it must say.
var meanings = [][]string{
	{seq + "a: {type: u8, role: ack, none: 255}, b: {type: u8, role: ack_bits}", "> 01 05 03", "seq 1 ack 5 11/8", "> 02 ff 00", "seq 2"},
	{seq + "a: {type: u8, role: ack, value: raw - 1}, b: {type: u8, role: ack_bits, ack_order: newest_highest}", "> 01 00 a0", "seq 1 ack 255 101/8"},
	{seq + "a: {type: u8, role: ack}, b: {type: u8, role: ack_bits, includes_ack: true}", "> 01 05 05", "seq 1 ack 5 10/7", "> 02 00 00", "seq 2"},
	{seq + "a: {type: u8, role: ack, value: s - raw}, n: {value: a == 0, role: no_ack}", "> 01 03", "seq 1 ack 254 0/0", "> 01 01", "seq 1"},
	{"s: {type: u24, role: sequence}, a: {type: varint, value: s - raw, role: ack}", "> 01 00 00 02", "seq 1 ack 16777215 0/0"},
	{"w: u8, s: {value: w & 0x3F, role: sequence}, a: {type: u8, value: (raw >> 2) - 1, role: ack}", "> c1 03", "seq 1 ack 63 0/0"},
	{seq + "a: {type: u8, role: ack}, b: {type: u8, role: ack_bits, value: ~raw}", "> 01 05 03", "seq 1 ack 5 11111100/8"},
	{seq + "a: {type: u8, role: ack}, b: {type: uint, width: {type: u8, value: 8 * raw}, role: ack_bits}", "> 01 05 01 03", "seq 1 ack 5 11/8", "> 02 05 00", "seq 2 ack 5 0/0"},
	{seq + "a: {type: u8, role: ack}, b: {type: varint, wrap: 20, role: ack_bits}", "> 01 05 03", "seq 1 ack 5 11/20"},

	{"s: {type: u24, role: [sequence, input_tick]}, i: {role: input, fields: [v: u8]}", "> ff ff ff 01", `seq 16777215 16777215{"v":1}`, "> 00 00 00 02", `seq 0 16777216{"v":2}`},
	{"t: {type: f32, value: round(raw * 10), role: input_tick}, i: {role: input, fields: [v: u8]}", "> 00 00 c0 3f 01", `15{"v":1}`},
	{"hi: u4, lo: u4, t: {value: hi << 4 | lo, role: input_tick}, i: {role: input, fields: [v: u8]}", "> ff 01", `255{"v":1}`, "> 10 02", `257{"v":2}`},
	{"hi: u4, t: {type: u4, value: 16 * hi + raw, role: input_tick}, i: {role: input, fields: [v: u8]}", "> ff 01", `255{"v":1}`, "> 10 02", `257{"v":2}`},
	{tick + "h: {repeat: 2, role: input, fields: [at: {type: varint, value: previous - raw, starts_at: t, role: input_tick}, v: u8]}",
		"> ff 00 01 02 02", `253{"v":2} 255{"v":1}`, "> 01 00 03 02 01", `255{"v":1} 257{"v":3}`},
	{"types: {stick: {history: {depth: 1, order: newest_first}, fields: [x: u8]}}\n|\n" + tick + "l: {type: stick, prefix: left}, r: {type: stick, prefix: right}",
		"> 05 01 02", `5{"left.x":1,"right.x":2}`},
	{"types: {pad: [keys: {type: u8, history: {depth: 2, order: oldest_first}}]}\n|\n" + tick +
		"pads: {repeat: to_end, fields: [{switch: u8, cases: {0: {type: pad, prefix: one}, 1: {type: pad, prefix: two}}}]}",
		"> 05 01 03 04 00 01 02", `4{"one.keys":1,"two.keys":3} 5{"one.keys":2,"two.keys":4}`,
		"> 05 00 01 02 00 01 03", `pads.case_0.keys at bit 56: input 5 has two values for one.keys; if they are different things, give one a "prefix"`},
	{tick + "now: {role: input, fields: [v: u8]}, before: {value: t - 1, role: input_tick}, " +
		"old: {history: {depth: 2, order: newest_first}, fields: [v: {type: u8, value: now.v ^ raw}]}",
		"> 05 07 01 02", `3{"v":5} 4{"v":6} 5{"v":7}`},
	{tick + "i: {role: input, fields: [a: u8, check: a < 9, n: u8, b: {type: u8, if: n}, _c: u8, d: {type: u8, keep: true}, e: {value: d + 1}]}",
		"> 05 01 01 02 03 04", `5{"a":1,"b":2,"d":4,"e":5}`},
	{tick + "h: {type: u8, history: {depth: 3, key: {type: u8, value: ~raw}, order: newest_first}}", "> 05 fa 01 02", `3{"h":2} 4{"h":1} 5{"h":1} key 101`},
	{tick + "h: {type: u6, history: {depth: 3, key: {type: u2, value: raw << 1 | 1}, order: newest_first}}", "> 05 06 02", `3{"h":2} 4{"h":1} 5{"h":1} key 101`},
	{tick + "k: u8, h: {history: {depth: 3, order: oldest_first}, fields: [v: {type: u8, if: k >> index & 1, default: previous}]}", "> 05 02 07", `3{"v":0} 4{"v":7} 5{"v":7}`},
	{tick + "h: {type: u8, history: {depth: 2, order: newest_first}}", "> ff 01 02", `254{"h":2} 255{"h":1}`, "> 00 03 01", `255{"h":1} 256{"h":3}`},
	{tick + "h: {type: u8, history: {depth: u8, order: oldest_first}}", "> 05 02 01 02", `4{"h":1} 5{"h":2}`, "> 05 00", "", "< 05 00", "h at bit 8: only the client sends this"},
	{"t: {type: u8, role: oldest_input_tick}, h: {type: u7, while: bool, history: {order: newest_first}}", "> 05 03 05 00", `5{"h":2} 6{"h":1}`},
	{"first_tick: 1\n|\n" + tick + "h: {type: u8, history: {depth: 3, order: newest_first}}", "> 01 07 00 00", `1{"h":7}`},
	{tick + "h: {type: u8, history: {depth: 3, key: u8, order: newest_first}}", "> 05 05 01 02", `3{"h":2} 4{"h":1} 5{"h":1} key 101`,
		"> 05 04 01", "h key at bit 8: does not have the bit of the first value set", "> 05 09 01 02", "h key at bit 8: has a bit set beyond the 3 inputs of the history"},
	{tick + "h: {type: u8, history: {depth: 3, key: u8, order: newest_first, key_order: newest_highest}}", "> 05 a0 01 02", `3{"h":2} 4{"h":1} 5{"h":1} key 101`},
	{tick + "h: {type: u8, history: {depth: 3, key: u8, order: newest_first, key_order: oldest_lowest}}", "> 05 06 01 02", `3{"h":2} 4{"h":2} 5{"h":1} key 11`},
	{tick + "h: {type: u8, history: {depth: 3, key: u8, order: oldest_first}}", "> 05 03 01 02", `3{"h":1} 4{"h":2} 5{"h":2} key 101`},
	{tick + "h: {type: u8, history: {depth: 3, key: u8, order: oldest_first, key_order: oldest_highest}}", "> 05 a0 01 02", `3{"h":1} 4{"h":1} 5{"h":2} key 11`},
	{tick + "h: {type: u8, history: {depth: 3, key: u8, order: oldest_first, key_order: newest_highest}}", "> 05 60 01 02", `3{"h":1} 4{"h":2} 5{"h":2} key 101`},
	{tick + "i: {role: input, fields: [a: {type: u8, history: {depth: 1, order: newest_first}}, b: {type: u8, history: {depth: 2, order: newest_first}}, c: u8]}",
		"> 05 01 02 03 04", `4{"b":3} 5{"c":4,"a":1,"b":2}`},
	{tick + "h: {repeat: 2, history: {order: oldest_first}, fields: [n: {type: u4, role: run_length}, v: u4]}", "> 05 12 31", `3{"v":1} 4{"v":1} 5{"v":3}`},
	{tick + "h: {repeat: 1, history: {order: oldest_first}, fields: [n: {type: u32, role: run_length}]}", "> 05 ff ff ff ff", "h at bit 40: there are more than 2048 inputs"},
	{"h: {history: {depth: 2, order: newest_first}, fields: [t: {type: u8, role: input_tick}, v: u8]}", "> 09 01 04 02", `4{"v":2} 9{"v":1}`},
	{tick + "h: {repeat: 2, role: input, fields: [d: {type: u4, value: t - raw, role: input_tick}, new: bool, v: {type: u3, if: new, default: previous}]}",
		"> 09 30 03", `6{"v":1} 9{"v":1}`},
	{tick + "p: {role: prediction, fields: [pos: {type: i8, repeat: 2, role: position}]}", "> 09 01 ff", "predicts 9 [1 -1 0]"},
	{tick + "p: {role: prediction, fields: [at: {type: u4, role: prediction_tick}, z: {type: u4, role: z}]}", "> 21 3f", "predicts 31 [0 0 3]"},

	{"first: {type: u8, role: event_id}, e: {role: event, repeat: 2, fields: [k: {type: u8, role: event_name, enum: [hit]}]}", "> ff 00 01", "hit 0:255 {} k 1 0:256 {}"},
	{"e: {role: event, fields: [c: {type: u8, role: event_channel}, i: {type: u8, role: event_id}, {switch: u8, cases: {0 a: [v: u8], 1 b: [v: i8, w: {type: string, length: 1, role: text}]}}]}",
		"> 02 05 00 07", `a 2:5 {"v":7}`, "> 02 06 01 ff 78", `b 2:6 {"v":-1,"w":"x"} x`},
	{"e: {role: event, repeat: u8, fields: [i: {type: u8, role: event_id}]}", "> 01 05", "e 0:5 {}",
		"> 03 70 e0", "e.i at bit 24: needs 8 bits, and 0 are left", "> 01 06", "e 0:6 {}"},
	{"ping: {role: event}", "> 00", "ping 256:1 {}", "> 00", "ping 256:2 {}"},
	{"{switch: sender, cases: {client: {role: event, fields: [i: {type: u16, role: event_id}]}, server: [a: {type: u8, role: event_ack}, " +
		"more: {repeat: 8, fields: [b: {if: bool, value: a + 2 + index, role: event_ack_single}]}]}}",
		"< 00 00", "", "> 00 01", "client 0:256 {}", "< ff 05", "acks {0 255 true} acks {0 257 false} acks {0 259 false}"},

	{"i: {role: input, if: sender == client, fields: [t: {type: u16, role: input_tick}]}, " + snapshot + "l: {type: u8, role: last_input, none: 0}]}",
		"< 01 02", "snapshot 1", "> 03 01", "259{}", "< 02 02", "snapshot 2 applied 258", "< 03 00", "snapshot 3"},
	{snapshot + "b: {type: u4, role: baseline_tick, none: 15}]}", "< ff 0f", "snapshot 255", "< 01 0e", "snapshot 257 from tick 254"},
	{snapshot + "b: {type: u8, role: baseline_tick_distance}]}", "< 09 00", "snapshot 9", "< 09 02", "snapshot 9 from tick 7"},
	{seq + snapshot + "b: {type: u8, role: baseline_sequence_distance}]}", "< 01 09 03", "seq 1 snapshot 9 from seq 254"},
	{seq + snapshot + "b: {type: u4, role: baseline_sequence}]}", "< 21 09 0e", "seq 33 snapshot 9 from seq 30"},
	{snapshot + "b: {type: varint, value: st - raw, role: baseline_tick}]}", "< ff 00", "snapshot 255", "< 01 03", "snapshot 257 from tick 254"},
	{snapshot + "e: {role: entity, fields: [" + id + ", cell: u8, x: {type: u8, value: cell * 256 + raw, scale: 1/16, role: x}, y: {type: i8, role: y}]}]}",
		"< 09 01 02 01 ff", "snapshot 9 #1 x=513 y=-1"},
	{snapshot + "e: {role: entity, fields: [" + id + ", me: {if: u8, value: id, role: player_entity, keep: false}]}]}", "< 09 04 00", "snapshot 9 #4", "< 0a 05 01", "snapshot 10 #5 is #5"},
	{snapshot + "me: {role: player, fields: [hp: u8]}, gone: {type: u8, repeat: 2, role: removed_id}]}", "< 09 64 03 04", "snapshot 9 player hp=100 -3 -4"},
	{snapshot + "e: {role: entity, until: id == 255, fields: [id: {type: u8, role: entity_id, none: 255}, v: {type: u8, if: id != 255}]}]}", "< 09 01 07 ff", "snapshot 9 #1 v=7"},
	{snapshot + "a: {role: entity, fields: [" + id + ", v: u8]}, b: {role: entity, kind: shot, fields: [" + id + ", v: f16]}]}", "< 09 01 07 02 00 3c", "snapshot 9 #1 v=7 #2 v=1"},
	{snapshot + "e: {role: entity, fields: [" + id + ", k: {type: u7, if: bool, role: entity_kind}, align: 8, {switch: k, cases: {1: [hp: u8], 2: [ttl: u16]}}]}]}",
		"< 08 01 00 05 00", "unreadable", "< 09 01 05 07 00", "snapshot 9 #1 k=2 ttl=7", "< 0a 01 03", "snap.e.case_1.hp at bit 24: needs 8 bits, and 0 are left",
		"< 0b 01 00 06 00", "snapshot 11 #1 ttl=6"},

	{snapshot + "p: {type: u8, role: snapshot_part}, n: {type: i8, role: snapshot_parts}]}", "< 09 01 03", "snapshot 9 part 1/3", "< 09 01 ff", "snap at bit 24: cannot be part 1 of -1"},
	{snapshot + "p: {type: u7, role: snapshot_part}, l: {type: bool, role: last_part}]}", "< 09 01", "snapshot 9 part 1/0", "< 09 82", "snapshot 9 part 2/3"},
	{"types: {node: {max_depth: 4, fields: [e: {role: entity, fields: [" + id + ", v: u8]}, kids: {type: node, repeat: u8}]}}\n|\n" + snapshot + "root: node]}",
		"< 09 01 07 01 02 08 00", "snapshot 9 #1 v=7 #2 v=8"},
	{"e: {role: event, fields: [{switch: {type: string, length: 2}, cases: {hi: [v: u8]}}]}", "> 68 69 07", `hi 256:1 {"v":7}`},

	{"tick_rate: 20\n|\n{switch: u8, cases: {0 hi: {role: connect}, 1 bye: {role: disconnect}, 2 map: [m: {type: u8, role: map, enum: [pit]}, r: {type: u8, role: tick_rate}]}}",
		"> 00", "settings  20", "> 00", "", "< 02 00", "map.r at bit 16: needs 8 bits, and 0 are left", "> 00", "", "< 02 00 3c", "settings pit 60",
		"> 01", "closes", "> 00", "restarts settings  20"},
}

func TestRoles(t *testing.T) {
	for _, test := range meanings {
		t.Run(test[0], func(t *testing.T) {
			decoder := parse(t, described(test[0])).NewDecoder()
			for i := 1; i < len(test); i += 2 {
				dir := decode.Direction(strings.Index("><", test[i][:1]))
				if got := says(decoder, dir, unhex(t, test[i][1:]), nil); got != test[i+1] {
					t.Errorf("%s:\ngot  %s\nwant %s", test[i], got, test[i+1])
				}
			}
		})
	}
}

// says words what a datagram means, or its error.
func says(decoder decode.Decoder, dir decode.Direction, data []byte, tree *decode.Tree) string {
	var p decode.Packet
	if err := decoder.Decode(dir, data, &p, tree); err != nil {
		return err.Error()
	}
	return meaningOf(&p)
}

func meaningOf(p *decode.Packet) string {
	var parts []string
	add := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, strings.TrimSpace(fmt.Sprintf(format, args...)))
		}
	}
	add(p.HasSeq, "seq %d", p.Seq)
	add(p.HasAck, "ack %d %b/%d", p.Ack.Seq, p.Ack.Bits, p.Ack.Width)
	for i, input := range p.Inputs.IDs {
		add(true, "%d%s", input.Tick, p.Inputs.Row(i).AppendJSON(nil))
	}
	for _, key := range p.Inputs.Keys {
		add(true, "key %b", key.Key)
	}
	pos, _ := p.Prediction.State.Position()
	add(p.HasPrediction, "predicts %d %v", p.Prediction.Input.Tick, pos)
	for _, e := range p.Events {
		add(true, "%s %d:%d %s %s", e.Name, e.Channel, e.ID, e.Fields.AppendJSON(nil), e.Text)
	}
	for _, ack := range p.EventAcks {
		add(true, "acks %v", ack)
	}
	for _, s := range p.Snapshots {
		add(true, "snapshot %d", s.Tick)
		add(s.Split, "part %d/%d", s.Part, s.Parts)
		add(s.HasLastInput, "applied %d", s.LastInput.Tick)
		add(s.BaselineBy == decode.BaselineByTick, "from tick %d", s.Baseline)
		add(s.BaselineBy == decode.BaselineBySeq, "from seq %d", s.Baseline)
		add(s.HasPlayer, "player %s", changes(s.Player))
		for _, entity := range s.Entities {
			add(entity.Removed, "-%d", entity.ID)
			add(!entity.Removed, "#%d %s", entity.ID, changes(entity))
		}
	}
	add(p.Unreadable != "", "unreadable")
	add(p.Rejected != nil, "%v", p.Rejected)
	add(p.Restarts, "restarts")
	add(p.Closes, "closes")
	if s := p.Settings; s != nil {
		add(s.Map != "" || s.TickRate != 0, "settings %s %v", s.Map, s.TickRate)
		add(s.HasPlayerEntity, "is #%d", s.PlayerEntity)
	}
	return strings.Join(parts, " ")
}

func changes(delta decode.EntityDelta) (text string) {
	for _, change := range delta.Changes {
		field := &delta.Layout.Fields[change.Field]
		text += fmt.Sprintf("%s=%v ", field.Name, field.Number(change.Raw))
	}
	return text
}
