package main

import (
	"strings"
	"testing"
)

func TestServe(t *testing.T) {
	requests := `{"type":"hello","version":1}
{"type":"settings","tick_rate":30}
{"type":"set","state":{"x":65530,"y":0,"z":0,"heading":250,"speed":195,"vy":0}}
{"type":"step","input":{"buttons":49,"yaw":900}}
{"type":"get","id":1}
`
	// It turns the short way, reaches top speed, jumps, and crosses the world's edge.
	want := `{"type":"hello","version":1}
{"type":"state","id":1,"state":{"x":-65357,"y":40,"z":14,"heading":238,"speed":200,"vy":35}}
`
	var answers strings.Builder
	if err := serve(strings.NewReader(requests), &answers); err != nil || answers.String() != want {
		t.Errorf("%v; answers:\n%s", err, &answers)
	}
}
