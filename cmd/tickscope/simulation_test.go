package main

import (
	"fmt"
	"testing"
)

func TestParseTolerance(t *testing.T) {
	for list, want := range map[string]string{"0": "{0 map[]}", "x=1": "{1e-05 map[x:1]}", "x=1, 0.01, z = 2": "{0.01 map[x:1 z:2]}"} {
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
