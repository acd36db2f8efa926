package main

import (
	"testing"

	"github.com/tickscope/tickscope/decode/decodetest"
)

func TestTheDecoderKeepsTheContract(t *testing.T) {
	decodetest.Check(t, slider.Protocol, decodetest.Load(t, "slider.pcap")[0])
}

func FuzzDecode(f *testing.F) {
	decodetest.Fuzz(f, slider.Protocol, decodetest.Load(f, "slider.pcap")[0])
}
