//go:build linux

package main

import (
	"encoding/binary"
	"io"
	"math"
	"net/netip"
	"path/filepath"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/atomicfile"
	"github.com/tickscope/tickscope/internal/capture"
)

const (
	worldDescription = "tools/bench/world.yaml"
	worldEntities    = 5000
	worldMoving      = 20
	worldTicks       = 6000
	worldTickTime    = time.Second / 30
)

// largeWorld times the commands that rebuild snapshots, on a world that mostly stands still.
func (b *bench) largeWorld() error {
	file, err := b.capture("large-world.pcap", func(path string) error { return atomicfile.Write(path, writeLargeWorld) })
	if err != nil {
		return err
	}
	described := func(args ...string) contender { return b.ours(append(args, "--protocol", worldDescription)...) }
	return b.compare(file,
		described("summary"),
		described("explain", "--at", "3m"),
		described("report"),
		described("report", "-o", filepath.Join(b.folder, "bug.html")),
		described("summary", "--bandwidth"),
		described("smoothing"),
		described("export", "--type", "snapshot", "-Y", "tick == 5"),
	)
}

func writeLargeWorld(out io.Writer) error {
	writer, err := capture.NewWriter(out, capture.Pcap)
	if err != nil {
		return err
	}
	ends := [2]netip.AddrPort{netip.MustParseAddrPort("192.0.2.1:50000"), netip.MustParseAddrPort("192.0.2.2:7777")}
	start := time.Unix(1_700_000_000, 0)
	for tick := uint32(1); tick <= worldTicks; tick++ {
		for dir, payload := range [][]byte{worldInput(tick), worldState(tick)} {
			at := start.Add(time.Duration(tick)*worldTickTime + time.Duration(dir)*time.Millisecond)
			err := writer.Write(&decode.Datagram{Time: at, Src: ends[dir], Dst: ends[1-dir], Payload: payload, Length: len(payload)})
			if err != nil {
				return err
			}
		}
	}
	return writer.Flush()
}

var wire = binary.LittleEndian

func worldHeader(kind byte, tick, acked uint32) []byte {
	data := wire.AppendUint32(nil, 0x574f524c)
	data = wire.AppendUint16(data, uint16(tick))
	data = wire.AppendUint16(data, uint16(acked))
	data = wire.AppendUint32(data, math.MaxUint32)
	return wire.AppendUint32(append(data, kind), tick)
}

func worldInput(tick uint32) []byte {
	// A history that contradicts itself once, late, gives a finding to report.
	var keys byte
	if tick == worldTicks*9/10 {
		keys = 1
	}
	return append(worldHeader(0, tick, tick-1), keys, 0)
}

func worldState(tick uint32) []byte {
	baseline, count := byte(1), uint16(worldMoving)
	if tick == 1 {
		baseline, count = 0, worldEntities
	}
	data := wire.AppendUint32(worldHeader(1, tick, tick), tick)
	data = wire.AppendUint16(append(data, baseline), count)
	for id := range count {
		data = wire.AppendUint16(data, id)
		data = wire.AppendUint16(data, uint16(tick))
		data = wire.AppendUint16(data, id)
	}
	return data
}
