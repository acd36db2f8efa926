package schema_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/schema"
)

// jsonFormat is a payload format whose messages are their own content. Each item with a label is an event.
type jsonFormat struct{}

type content struct{ value decode.Value }

func (c content) Value() decode.Value { return c.value }

func (jsonFormat) Traits() decode.Traits                    { return decode.Traits{Name: "json"} }
func (jsonFormat) NewMessageDecoder() decode.MessageDecoder { return jsonFormat{} }
func (jsonFormat) Clone() decode.MessageDecoder             { return jsonFormat{} }

func (jsonFormat) DecodeMessage(m decode.Message, packet *decode.Packet, tree *decode.Tree) error {
	tokens := json.NewDecoder(bytes.NewReader(m.Data))
	tokens.UseNumber()
	value := readValue(tokens)
	packet.Messages[len(packet.Messages)-1].Content = content{value}
	for _, item := range value.Items {
		if label := item.Member("label"); label != nil {
			packet.Events = append(packet.Events, decode.Event{ID: decode.Unnumbered, Name: label.Text})
		}
	}
	tree.Add("json", 0, 8*len(m.Data), "")
	return nil
}

func readValue(tokens *json.Decoder) decode.Value {
	token, _ := tokens.Token()
	switch token := token.(type) {
	case bool:
		return decode.Bool(token)
	case string:
		return decode.Text(token)
	case json.Number:
		if n, err := token.Int64(); err == nil {
			return decode.Int(n)
		}
		f, _ := token.Float64()
		return decode.Float(f)
	case json.Delim:
		var items []decode.Value
		for tokens.More() {
			key := ""
			if token == '{' {
				key = readValue(tokens).Text
			}
			items = append(items, readValue(tokens).Named(key))
		}
		_, _ = tokens.Token()
		if token == '{' {
			return decode.Object(items...)
		}
		return decode.List(items...)
	}
	return decode.Value{}
}

const (
	atTick     = "t: {role: input_tick}, "
	atSnapshot = "s: {role: snapshot, fields: [t: {role: server_tick}, "
)

// selections is like meanings, with content in place of datagrams.
var selections = [][]string{
	{atTick + "i: {role: input, fields: [a: u8, b: {at: 'c[1]', type: f32}, d: bool]}",
		`> {"t":5,"a":1,"c":[0,2],"d":true}`, `5{"a":1,"b":2,"d":1}`,
		`> {"t":5,"a":256}`, "i.a: a is 256, which the field's type cannot hold",
		`> {"t":5.5}`, `t: t is 5.5, not a whole number; give the field "type: f64"`,
		`> {"t":"x"}`, `t: t is the string "x", not a number`,
		`> {"t":5,"a":1,"c":[0]}`, "i.b: there is no c.1, since c is a list of 1 item",
		`> {"t":null}`, `t: t is null; if it may be, add "optional: true"`},
	{"tick: {role: input_tick}, i: {role: input}", `> {"ticks":5,"a":1}`, `tick: the value has no member "tick"; did you mean "ticks"?`},
	{"t: {type: u8, role: input_tick}, i: {role: input, fields: [a: {type: u8, optional: true}, b: {type: u8, default: 9}]}",
		`> {"t":255}`, `255{"b":9}`, `> {"t":0,"a":1,"b":2}`, `256{"a":1,"b":2}`, `< {"t":0}`, ""},
	{"t: {type: u8, role: input_tick}, i: {role: input, fields: [a: {optional: true}, b: {default: 9}]}",
		`> {"t":255}`, `255{"b":9}`, `> {"t":0,"a":1,"b":2}`, `256{"a":1,"b":2}`, `< {"t":0}`, ""},
	{"t: {at: 0, role: input_tick}, h: {at: 1, history: {order: newest_first}}", `> [5,[1,2]]`, `4{"h":2} 5{"h":1}`, `> [5,{"PackedInt32Array":[7]}]`, `5{"h":7}`,
		`> [5,3]`, "h: 1 is 3, not a list"},
	{atTick + "h: {history: {depth: {at: n}, key: {at: k, type: u8}, order: newest_first}, fields: [v: u8]}",
		`> {"t":5,"n":3,"k":5,"h":[{"v":1},{"v":2}]}`, `3{"v":2} 4{"v":1} 5{"v":1} key 101`, `> {"t":5,"n":3,"k":5,"h":[{"v":1}]}`, "h: the list has too few items"},
	{"all: {role: input, repeat: to_end, fields: [tick: {role: input_tick}, v: {at: aim.y, type: f32}]}",
		`> {"all":[{"Dictionary":[["tick",7],[{"StringName":"aim"},{"Vector2":[1,2.5]}]]}]}`, `7{"v":2.5}`},
	{atTick + "p: {role: prediction, fields: [pos: {at: [values, '.:position'], repeat: 2, role: position}]}",
		`> {"t":5,"values":{".:position":{"Vector2":[1.5,2]}}}`, "predicts 5 [1.5 2 0]"},
	{"a: {where: {n: [1, go*], on: true}, role: input, fields: [" + atTick + "]}",
		`> [{"n":1,"on":true,"t":1},{"n":"gone","on":true,"t":2},{"n":"ago","on":true,"t":3},{"n":1,"on":false},{}]`, "1{} 2{}",
		`> [{"n":1,"on":true,"t":4},{"n":1,"on":true},{"n":1,"on":true,"t":6}]`, `4{} 6{} a.t: the value has no member "t"; choose from "n", "on"`},
	{"c: {where: {id: $me}, from: client}, " + "w: {where: {id: $me}, fields: [" + atSnapshot + "]}]}",
		`< {"id":3,"t":1}`, "", `> {"id":3}`, "", `< [{"id":3,"t":2},{"id":4,"t":3}]`, "snapshot 2"},
	{atSnapshot + "e: {role: entity, fields: [id: {role: entity_id}, name: string]}]}",
		`< [{"t":1,"id":1,"name":""},{"t":1,"id":2,"name":""},{"t":2,"id":1,"name":""}]`, "snapshot 1 #1 name=0 #2 name=0 snapshot 2 #1 name=0"},
	{"{switch: {at: kind, type: string}, cases: {say: {role: event, at: body, fields: [words: {role: text}]}, else: []}}",
		`> {"kind":"say","body":{"words":"hi"}}`, `say 0:1 {"words":"hi"} hi`, `> {"kind":"nod"}`, ""},
	{"shot: {where: {label: fire, id: 2}, role: event, fields: [id: u8]}",
		`> [{"label":"fire","id":1},{"id":2},{"label":"fire","id":2},{"label":"jump"}]`, `fire 0:1 {} jump 0:2 {} shot 0:3 {"id":2}`},
	{"b: {bytes_at: data, fields: [" + tick + "h: {type: u8, history: {depth: to_end, order: oldest_first}}]}",
		`> {"data":"050102"}`, `4{"h":1} 5{"h":2}`, `> {"data":""}`, "b.t at bit 0 of the data bytes: needs 8 bits, and 0 are left",
		`> {"data":"xy"}`, `b: data is the string "xy", not bytes`},
}

func overJSON(t *testing.T, fields string) *decodetest.Pair {
	t.Helper()
	layers := schema.Layers{Transports: []decode.Transport{enet.Transport()}, Payloads: []decode.Payloads{jsonFormat{}}}
	d, err := layers.Parse("game.yaml", []byte(described("transport: enet\npayload: json\n|\n"+fields)))
	if err != nil {
		t.Fatal(err)
	}
	return decodetest.NewPair(t, d)
}

func TestRolesByPath(t *testing.T) {
	for _, test := range selections {
		t.Run(test[0], func(t *testing.T) {
			pair := overJSON(t, test[0])
			for i := 1; i < len(test); i += 2 {
				dir := decode.Direction(strings.Index("><", test[i][:1]))
				packet, err := pair.Decode(dir, unreliable(i, []byte(test[i][1:])))
				if err != nil {
					t.Fatal(err)
				}
				packet.HasSeq = false
				if got := meaningOf(packet); got != test[i+1] {
					t.Errorf("%s:\ngot  %s\nwant %s", test[i], got, test[i+1])
				}
			}
		})
	}
}

func TestGoingOverOneListAgainAndAgainIsBounded(t *testing.T) {
	pair := overJSON(t, "a: {at: ., repeat: to_end, fields: [b: {at: ., fields: []}]}, "+strings.Repeat("_c: {at: ., repeat: to_end}, ", 100))
	packet, err := pair.Decode(decode.ClientToServer, unreliable(1, []byte("["+strings.Repeat("0,", 2000)+"0]")))
	if err != nil || packet.Rejected == nil || !strings.Contains(packet.Rejected.Error(), "too many items") {
		t.Errorf("got %v and %v", err, packet.Rejected)
	}
}
