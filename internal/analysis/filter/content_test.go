package filter

import (
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

func TestContentAndPayload(t *testing.T) {
	content := decode.List(
		decode.Object(decode.Text("fire").Named("name"), decode.List(decode.Float(3.5), decode.Text("left"), decode.Value{}).Named("args")),
		decode.Object(decode.Bool(true).Named("delta"), decode.Object(decode.Int(-7).Named(".:health")).Named("values")),
	)
	message := &record.Message{Data: "00686900ffab", Content: &content}
	for expr, want := range map[string]bool{
		`any(content, .name == "fire")`:                    true,
		`any(content, .name == "fire" && .args[0] > 3)`:    true,
		`any(content, .args[0] > 4)`:                       false,
		`any(content, .args[1] > 3)`:                       false,
		`any(content, "left" in .args)`:                    true,
		`any(content, "f" in .name)`:                       false,
		`any(content, any(.values, # < 0))`:                true,
		`any(content, any(.name, true))`:                   false,
		`content[-1].values[".:health"] * 2 == -14`:        true,
		`content[1].delta && content[1].delta == true`:     true,
		`content[0].args[0]`:                               false,
		`has(content[0].args[2])`:                          false,
		`has(content.name)`:                                false,
		`content[0] == content[1]`:                         false,
		`len(content) == 2 && len(content[0].name) == 4`:   true,
		`content contains "lef"`:                           true,
		`content not contains "lef"`:                       false,
		`content matches "^right"`:                         false,
		`payload contains "hi"`:                            true,
		`payload contains hex("00 FF:ab")`:                 true,
		`payload contains hex("06")`:                       false,
		`payload startsWith hex("0068") && data != "0000"`: true,
	} {
		f, err := Compile(expr)
		if err != nil {
			t.Errorf("%s: %v", expr, err)
			continue
		}
		if got := f.Match(message); got != want {
			t.Errorf("%s is %v", expr, got)
		}
		if strings.Contains(expr, "content") && f.Match(&record.Message{}) {
			t.Errorf("%s holds for a message without content", expr)
		}
	}

	f, err := Compile(`payload endsWith hex("ff")`)
	if err != nil || !f.Match(&record.Datagram{Payload: "a\xff"}) {
		t.Errorf("a datagram's payload is not searched (error %v)", err)
	}
	for _, expr := range []string{`payload contains hex("abc")`, `payload contains hex(name)`} {
		if _, err := Compile(expr); err == nil || !strings.Contains(err.Error(), "hex takes") {
			t.Errorf("%s gives %v", expr, err)
		}
	}
}
