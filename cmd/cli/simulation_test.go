package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseTolerance(t *testing.T) {
	for list, want := range map[string]string{
		"0": "{0 map[]}", "x=1": "{1e-05 map[x:1]}", "x=1, 0.01, z = 2": "{0.01 map[x:1 z:2]}",
		"x=1,0": "{0 map[x:1]}", "x=1,1e-4": "{0.0001 map[x:1]}", "x=1,0.5": "{0.5 map[x:1]}",
		// A script may append its own number to a default list.
		"1e-3,1e-4": "{0.0001 map[]}", "0.01,x=1,0.001": "{0.001 map[x:1]}", "0.5,0": "{0 map[]}",
	} {
		if got, err := parseTolerance(list); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: %v, %v", list, got, err)
		}
	}
	for _, list := range []string{"-1", "NaN", "inf", "x", "x=", "=1"} {
		if _, err := parseTolerance(list); err == nil {
			t.Errorf("%s is accepted", list)
		}
	}
}

func TestAToleranceForNoFieldIsWarnedOf(t *testing.T) {
	for _, test := range []struct {
		args []string
		want string
	}{
		{[]string{"x=1,speed=2", kartRace, "--protocol", kartLayout}, ""},
		{[]string{"x=1,sped=2", kartRace, "--protocol", kartLayout}, `no field "sped", so its amount does nothing; the fields are x, y, z, heading, speed`},
		{[]string{"vx=1", outageSample}, ""},
		{[]string{"x=1,0", outageSample}, ""},
		{[]string{"x=1,0.5", outageSample}, ""},
		{[]string{"x=1,2", outageSample}, "for a fraction write 1.2"},
		{[]string{",5", outageSample}, "for a fraction write .5"},
		{[]string{"speed=1", outageSample}, `no field "speed"`},
		{[]string{"x=1", outageSample, "--protocol", "enet"}, "no state to compare"},
	} {
		got := invoke(t, append([]string{"summary", "--sim-tolerance"}, test.args...)...)
		if got.status != statusDone || !strings.Contains(got.stderr, test.want) || strings.Count(got.stderr, "--sim-tolerance") != min(1, len(test.want)) {
			t.Errorf("%q: status %d and %q, want %q", test.args, got.status, got.stderr, test.want)
		}
	}
}

func TestADecimalCommaInAToleranceIsRefused(t *testing.T) {
	for list, want := range map[string]string{
		"0,001": "write 0.001", ",05": "write .05", "x=1,05": "write 1.05", "x=0,5": "write 0.5", "x=1,z=0,25,y=1": "write 0.25",
		"1,5e-3": "write 1.5e-3", "0, 001": "write 0.001", "x=1.5,0,001": "write 0.001",
	} {
		got := invoke(t, "check", outageSample, "--sim-tolerance", list)
		if got.status != statusFailure || !strings.Contains(got.stderr, want) || !strings.Contains(got.stderr, "comma") {
			t.Errorf("%s: status %d and %q", list, got.status, got.stderr)
		}
	}
}
