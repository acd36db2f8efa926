package usersim

import (
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

func TestReadState(t *testing.T) {
	layout := &decode.Layout{Fields: []decode.Field{
		{Name: "n"}, {Name: "u", Kind: decode.KindUint}, {Name: "f", Kind: decode.KindFloat}, {Name: "name", Kind: decode.KindText},
	}}
	for given, want := range map[string]string{
		`{"f":0.5,"n":-9007199254740993,"u":18446744073709551615}`: `{"n":-9007199254740993,"u":18446744073709551615,"f":0.5}`,
		`{"n":1.2e3,"u":true,"f":"NaN","name":"x"}`:                `{"n":1200,"u":1,"f":"NaN"}`,
		`{"n":null,"f":2}`: `{"f":2}`,
		`{}`:               "none of the player's numbers",
		`{"name":"x"}`:     "none of the player's numbers",
		`{"n":1,"N":2}`:    `the field "N", but the player has only n, u, f, name`,
		`{"n":1.5}`:        "round it as the server does",
		`{"n":"NaN"}`:      "round it as the server does",
		`{"f":"1"}`:        "not a number",
		`[1]`:              `gave "state" a value of the wrong type`,
	} {
		state := decode.Fields{Layout: layout}
		err := readState([]byte(`{"type":"state","id":3,"state":`+given+`}`), 3, &state)
		got := string(state.AppendJSON(nil))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", given, got, want)
		}
	}
}

func TestReadHelloRefuses(t *testing.T) {
	for members, want := range map[string]string{
		`"version":2`: "speaks version 2",
		`"version":1,"arena":{"size":[1,1],"edge":1}`:                           "three numbers",
		`"version":1,"arena":{"size":[4096,4096,4096],"edge":1}`:                "must hold 1 to",
		`"version":1,"arena":{"size":[2,2,2],"edge":1,"boxes":[[0,0,0,1,3,1]]}`: "box number 1",
	} {
		if _, err := readHello([]byte(`{"type":"hello",` + members + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", members, err)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add(`{"type":"hello","version":1,"arena":{"size":[8,4,8],"edge":0.5,"boxes":[[0,0,0,8,1,8]]}}`)
	f.Add(`{"type":"state","id":7,"state":{"x":1.5,"hp":3}}`)
	layout := &decode.Layout{Fields: []decode.Field{{Name: "x", Kind: decode.KindFloat}, {Name: "hp"}}}
	f.Fuzz(func(t *testing.T, line string) {
		_, helloErr := readHello([]byte(line))
		state := decode.Fields{Layout: layout, Raw: make([]int64, 2), Missing: make([]bool, 2)}
		if stateErr := readState([]byte(line), 7, &state); helloErr == nil && stateErr == nil {
			t.Error("one line passes for both kinds of answer")
		}
	})
}
