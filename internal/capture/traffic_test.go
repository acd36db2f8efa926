package capture

import (
	"bytes"
	"testing"

	ct "github.com/tickscope/tickscope/internal/capture/capturetest"
)

func TestOnlyTheChosenTrafficIsReadOrMissed(t *testing.T) {
	const ethernet, udp = 1, 17
	firstHalf := func(id, port int) []byte {
		return ct.Ethernet("0800", ct.IPv4Fragment(udp, id, 0, true, ct.UDP(port, make([]byte, 64))[:32]))
	}
	other := ct.Ethernet("0800", ct.IPv4(udp, ct.UDP(53, []byte("other"))))
	file := le.Pcap(ethernet, other, firstHalf(1, 53), ct.Frame("game"), firstHalf(2, 27500), other)
	reader, err := NewReader("x.pcap", bytes.NewReader(file))
	must(t, err)
	reader.Only(Traffic{Ports: []uint16{27500}})

	datagrams := readAll(t, reader)
	if payloads(datagrams) != "game" || datagrams[0].Frame != 3 {
		t.Errorf("read %+v", datagrams)
	}
	if stats := reader.Stats(); stats.Incomplete != 1 || reader.Dropped() != 2 {
		t.Errorf("%+v, and %d dropped", stats, reader.Dropped())
	}
}
