package capture

import (
	"slices"
	"testing"

	"golang.org/x/net/bpf"

	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

func TestEthernetFilter(t *testing.T) {
	game, other := ct.UDP(27500, []byte("game")), ct.UDP(53, []byte("other"))
	v4 := func(packet []byte) []byte { return ct.Ethernet("0800", packet) }
	v6 := func(next byte, headers string, udp []byte) []byte {
		return ct.Ethernet("86dd", ct.IPv6(next, ct.Hex(headers, udp)))
	}
	withOptions := ct.IPv4(17, ct.Hex("01010101", game))
	withOptions[0]++
	for name, c := range map[string]struct {
		frame            []byte
		byPort, withNone bool
	}{
		"IPv4":                    {v4(ct.IPv4(17, game)), true, true},
		"reply":                   {v4(ct.IPv4(17, slices.Concat(game[2:4], other[2:]))), true, true},
		"options":                 {v4(withOptions), true, true},
		"other port":              {v4(ct.IPv4(17, other)), false, true},
		"TCP":                     {v4(ct.IPv4(6, game)), false, false},
		"ARP":                     {arpFrame, false, true},
		"two tags":                {ct.Ethernet("88a8 0001 8100 0002 0800", ct.IPv4(17, game)), true, true},
		"first fragment":          {v4(ct.IPv4Fragment(17, 1, 0, true, game)), true, true},
		"other first fragment":    {v4(ct.IPv4Fragment(17, 1, 0, true, other)), false, true},
		"later fragment":          {v4(ct.IPv4Fragment(17, 1, 8, false, other)), true, true},
		"IPv6":                    {v6(17, "", game), true, true},
		"IPv6 TCP":                {v6(6, "", game), false, false},
		"IPv6 extensions":         {v6(0, "3c00 010400000000 2c01 010c00000000 0000000000000000 1100 0001 00000001", game), true, true},
		"IPv6 other with options": {v6(60, "1100 010400000000", other), false, true},
		"IPv6 other first":        {v6(44, "1100 0001 00000001", other), false, true},
		"IPv6 later fragment":     {v6(44, "1100 0008 00000001", other), true, true},
	} {
		for want, ports := range map[*bool][]uint16{&c.byPort: {9, 27500}, &c.withNone: nil} {
			machine, err := bpf.NewVM(ethernetFilter(ports))
			must(t, err)
			if kept, err := machine.Run(c.frame); err != nil || kept > 0 != *want {
				t.Errorf("%s with ports %v: kept %d bytes, %v", name, ports, kept, err)
			}
		}
	}
}
