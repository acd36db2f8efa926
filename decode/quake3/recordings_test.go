package quake3_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/corpustest"
)

const (
	shipped = "../../captures/quake3.pcap"

	c2s, s2c = decode.ClientToServer, decode.ServerToClient
)

// serverPorts lists the corpus's recordings.
var serverPorts = map[string]uint16{
	"legacy.pcap": 27960, "ioq3.pcap": 28777, "lossy.pcap": 27960, "lossy-ioq3.pcap": 27960,
	"two-clients.pcapng": 27961, "ipv6-any.pcap": 27970, "midgame-ioq3.pcap": 27960, "midgame-legacy.pcap": 27960,
}

func readCapture(path string) ([]decode.Datagram, error) {
	reader, err := capture.Open(path)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var all []decode.Datagram
	for {
		var datagram decode.Datagram
		if err := reader.Next(&datagram); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		datagram.Payload = bytes.Clone(datagram.Payload)
		all = append(all, datagram)
	}
}

func load(tb testing.TB, path string) []decode.Datagram {
	tb.Helper()
	all, err := readCapture(path)
	if err != nil {
		tb.Fatal(err)
	}
	return all
}

func splitFlows(all []decode.Datagram) [][]decode.Datagram {
	var flows [][]decode.Datagram
	places := map[[2]netip.AddrPort]int{}
	for _, datagram := range all {
		ends := [2]netip.AddrPort{datagram.Src, datagram.Dst}
		slices.SortFunc(ends[:], netip.AddrPort.Compare)
		if _, ok := places[ends]; !ok {
			places[ends], flows = len(flows), append(flows, nil)
		}
		flows[places[ends]] = append(flows[places[ends]], datagram)
	}
	return flows
}

// recording is one real connection.
type recording struct {
	flow []decode.Datagram
	port uint16
}

func shippedRecording(tb testing.TB) recording { return recording{load(tb, shipped), 27960} }

func (r recording) dir(i int) decode.Direction {
	if r.flow[i].Src.Port() == r.port {
		return s2c
	}
	return c2s
}

func eachRecording(t *testing.T, check func(*testing.T, recording)) {
	t.Run("shipped", func(t *testing.T) { check(t, shippedRecording(t)) })
	for name, port := range serverPorts {
		t.Run(name, func(t *testing.T) {
			for _, flow := range splitFlows(load(t, corpustest.Path(t, "quake3/"+name))) {
				check(t, recording{flow, port})
			}
		})
	}
}

// outcome decodes a payload, and describes all that came of it.
func outcome(d decode.Decoder, dir decode.Direction, payload []byte, tree *decode.Tree) (string, error) {
	var p decode.Packet
	if err := d.Decode(dir, payload, &p, tree); err != nil {
		return err.Error(), err
	}
	var text strings.Builder
	fmt.Fprintln(&text, p.Kind, p.Seq, p.Part, p.Ack, p.HasAck, p.Inputs.IDs, p.Inputs.Raw, p.Inputs.Missing,
		p.Events, p.EventAcks, p.Settings, p.Restarts, p.Closes, p.Unreadable)
	for _, s := range p.Snapshots {
		fmt.Fprintln(&text, s.Tick, s.Baseline, s.LastInput, s.HasLastInput, s.Filler, s.Player.Changes)
		for _, entity := range s.Entities {
			fmt.Fprintln(&text, entity.ID, entity.Removed, entity.Changes, len(entity.Initial), entity.InitialUnknown)
		}
	}
	return text.String(), nil
}

// checkTiling requires that every bit of every buffer is in exactly one leaf.
func checkTiling(t testing.TB, tree *decode.Tree) {
	t.Helper()
	covered := make([]int, len(tree.Buffers))
	for _, node := range tree.Nodes {
		if node.End < node.Start || node.End > 8*len(tree.Buffers[node.Buffer].Data) {
			t.Fatalf("%+v lies outside its buffer", node)
		}
		if !node.Group {
			if node.Start != covered[node.Buffer] {
				t.Fatalf("%+v follows a leaf that ends at bit %d", node, covered[node.Buffer])
			}
			covered[node.Buffer] = node.End
		}
	}
	for i, buffer := range tree.Buffers {
		if covered[i] != 8*len(buffer.Data) {
			t.Fatalf("leaves cover %d of the %d %s bits", covered[i], 8*len(buffer.Data), buffer.Name)
		}
	}
}

func TestContractAndTiling(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		decodetest.Check(t, quake3.New(), r.flow)
		d := quake3.New().NewDecoder()
		for i, datagram := range r.flow {
			tree := decode.NewTree(datagram.Payload)
			if _, err := outcome(d, r.dir(i), datagram.Payload, tree); err != nil {
				t.Fatalf("frame %d: %v", datagram.Frame, err)
			}
			checkTiling(t, tree)
		}
	})
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		var packet decode.Packet
		d, next := quake3.New().NewDecoder(), 0
		// AllocsPerRun warms up with one batch. New commands allocate by right.
		const batches = 40
		allocs := testing.AllocsPerRun(batches, func() {
			for range 5 {
				for ; next < len(r.flow)/2; next++ {
					_ = d.Decode(r.dir(next), r.flow[next].Payload, &packet, nil)
				}
				packet.Reset()
				_ = d.Decode(r.dir(next), r.flow[next].Payload, &packet, nil)
				next++
			}
		})
		if allocs != 0 {
			t.Errorf("%v allocations in 5 packets", allocs)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	r := shippedRecording(b)
	var packet decode.Packet
	b.ReportAllocs()
	for b.Loop() {
		d := quake3.New().NewDecoder()
		for i := range r.flow {
			packet.Reset()
			if err := d.Decode(r.dir(i), r.flow[i].Payload, &packet, nil); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(r.flow)), "ns/packet")
}

func BenchmarkClone(b *testing.B) {
	r, d := shippedRecording(b), quake3.New().NewDecoder()
	for i := range r.flow {
		_ = d.Decode(r.dir(i), r.flow[i].Payload, &decode.Packet{}, nil)
	}
	b.ReportAllocs()
	for b.Loop() {
		d.Clone()
	}
}
