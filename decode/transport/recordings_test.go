package transport_test

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

var libraries = []string{"kcp", "kcp2k", "litenetlib", "raknet"}

// libraryOf returns the library that a recording is named after.
func libraryOf(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".pcap")
	name, _, _ = strings.Cut(name, "-")
	return name
}

func wholeRecordings(t *testing.T) []string {
	t.Helper()
	return corpustest.Captures(t, "engines/kcp", "engines/kcp2k", "engines/litenetlib", "engines/raknet")
}

// samples are the first 500 frames of such recordings.
func samples(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.pcap.gz")
	if err != nil || len(paths) == 0 {
		t.Fatal("no samples", err)
	}
	return paths
}

func forEach(t *testing.T, paths []string, test func(t *testing.T, path string)) {
	t.Helper()
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path) })
	}
}

// loggedMessage is a message as the two programs logged it.
type loggedMessage struct {
	Client   string
	Dir      decode.Direction
	Channel  int
	Reliable bool
	Size     int
	SHA256   string
}

func TestEveryLoggedMessageIsFound(t *testing.T) {
	forEach(t, wholeRecordings(t), func(t *testing.T, path string) {
		a := detect(t, load(path))
		surplus := map[loggedMessage]int{}
		for _, m := range corpustest.Lines[loggedMessage](t, strings.TrimSuffix(path, "pcap")+"expected.jsonl.gz") {
			surplus[m]--
		}
		for _, m := range a.messages {
			data, _ := hex.DecodeString(m.Data)
			surplus[loggedMessage{a.client(m.Conn), m.Dir, m.Channel, m.Reliable, m.Size, fmt.Sprintf("%x", sha256.Sum256(data))}]++
		}
		for m, count := range surplus {
			if count != 0 {
				t.Errorf("%+d of %+v", count, m)
			}
		}
		for _, c := range a.connections {
			if c.Protocol != libraryOf(path) || c.Errors > 0 || len(c.Notes) > 0 || c.RTT == nil {
				t.Errorf("%+v", c)
			}
		}
	})
}

// loggedDatagram is a datagram as the network logged it. The captures are taken at the server.
type loggedDatagram struct {
	Client string
	Dir    decode.Direction
	Frame  int64 `json:"server_frame"`
	Lost   bool
	Delay  float64 `json:"delay_ms"`
}

func TestNothingContradictsTheNetwork(t *testing.T) {
	forEach(t, wholeRecordings(t), func(t *testing.T, path string) {
		a := detect(t, load(path))
		network := corpustest.Lines[loggedDatagram](t, strings.TrimSuffix(path, "pcap")+"network.jsonl.gz")
		lost := map[int64]bool{}
		for _, d := range network {
			lost[d.Frame] = d.Lost
		}
		for _, p := range a.packets {
			wronglyDelivered := p.Fate == record.PacketDelivered && lost[p.Frame]
			wronglyLost := p.Fate == record.PacketLostAfter && !p.Inferred && !lost[p.Frame]
			if wronglyDelivered || wronglyLost {
				t.Errorf("frame %d is %s", p.Frame, p.Fate)
			}
		}
		for _, f := range a.findings {
			checkFinding(t, f, a.client(f.Conn), network)
		}
		for _, c := range a.connections {
			// The network delays by 20 to 40 ms each way, with jitter, and acks wait for a timer.
			if c.RTT.Mean < 40 || c.RTT.Mean > 150 {
				t.Errorf("the round trip is %+v", c.RTT)
			}
		}
	})
}

// checkFinding requires the losses that a finding's kind implies.
func checkFinding(t *testing.T, f *record.Finding, client string, network []loggedDatagram) {
	t.Helper()
	const outage = 10
	var lost, run [2]int64
	var hasOutage [2]bool
	var frame int64
	for _, d := range network {
		frame = max(frame, d.Frame)
		if d.Client != client {
			continue
		}
		if !d.Lost {
			run[d.Dir] = 0
			continue
		}
		lost[d.Dir]++
		run[d.Dir]++
		during := frame >= slices.Min(f.Frames) && frame <= slices.Max(f.Frames)
		hasOutage[d.Dir] = hasOutage[d.Dir] || (during && run[d.Dir] >= outage)
	}
	var explained bool
	switch f.Kind {
	case record.KindPacketLoss:
		// One datagram can hold several of the messages that are counted.
		explained = f.Count <= lost[*f.Dir] || (strings.Contains(f.Message, "messages") && f.Count <= 2*lost[*f.Dir])
	case record.KindSilence:
		explained = hasOutage[*f.Dir]
	case record.KindEventStalled, record.KindLatencySpike, record.KindHeadOfLine:
		explained = hasOutage[c2s] || hasOutage[s2c]
	case record.KindOversize:
		explained = true
	default:
	}
	if !explained {
		t.Errorf("the network does not explain %s: %s", f.Kind, f.Message)
	}
}

func TestDetectedFromAnywhere(t *testing.T) {
	t.Run("samples", func(t *testing.T) { forEach(t, samples(t), checkFromAnywhere) })
	t.Run("whole", func(t *testing.T) { forEach(t, wholeRecordings(t), checkFromAnywhere) })
}

// checkFromAnywhere starts a connection at many points, with and without a snap length.
func checkFromAnywhere(t *testing.T, path string) {
	const length, stride = 80, 29
	for _, flow := range decodetest.Load(t, path) {
		known := map[string]bool{}
		wrong, all := 0, 0
		for _, m := range detect(t, recording(flow)).messages {
			known[m.Data] = true
		}
		for start := 0; start+length < len(flow); start += stride {
			part := recording(flow[start : start+length])
			// These are left of snap lengths of 64, 96 and 128 on Ethernet.
			for _, size := range []int{22, 54, 86, 1 << 16} {
				a := detect(t, part.cut(size))
				c := a.connections[0]
				if c.Protocol != libraryOf(path) || c.Errors > 0 {
					t.Errorf("from %d, cut to %d: %s with %d errors", start, size, c.Protocol, c.Errors)
				}
				all++
				if c.Server != flow[0].Dst {
					wrong++
				}
				if slices.ContainsFunc(a.messages, func(m *record.Message) bool { return !known[m.Data] }) {
					t.Errorf("from %d, cut to %d: a message that was never sent", start, size)
				}
			}
		}
		// Both ports are ones that clients get too, so the server is a guess. It fails
		// where the client has stopped reading, and the server therefore sends less.
		if 4*wrong > all && !strings.Contains(path, "window") {
			t.Errorf("the server is wrong from %d of %d starts", wrong, all)
		}
	}
}

func TestContract(t *testing.T) {
	forEach(t, samples(t), func(t *testing.T, path string) {
		decodetest.Check(t, protocols[libraryOf(path)], decodetest.Load(t, path)[0])
	})
}

func TestPublicCaptures(t *testing.T) {
	for name, library := range map[string]string{"game-genshin.pcap": "kcp", "game-raknet.pcap": "raknet"} {
		a := detect(t, load(corpustest.Path(t, "capture-files/"+name)))
		recognised := 0
		for _, c := range a.connections {
			if c.Protocol == library && c.RTT != nil && c.Errors == 0 {
				recognised++
			} else if c.Errors > 0 || (c.Protocol != library && c.Protocol != record.UnknownProtocol) {
				t.Errorf("%s: %+v", name, c)
			}
		}
		if recognised != 3 {
			t.Errorf("%s: %d of its 3 connections are recognised", name, recognised)
		}
	}
}

func TestAGamesOwnDatagramsBesideKCP(t *testing.T) {
	c := detect(t, load(corpustest.Path(t, "capture-files/lz4.pcap.lz4"))).connections[0]
	if c.Protocol != "kcp" || c.Errors > 0 {
		t.Errorf("%+v", c)
	}
}

func TestOtherTrafficIsNotClaimed(t *testing.T) {
	t.Run("repository", func(t *testing.T) { checkNotClaimed(t, "../../captures", "../../examples", "testdata") })
	t.Run("corpus", func(t *testing.T) { checkNotClaimed(t, corpustest.Path(t, ".")) })
}

func checkNotClaimed(t *testing.T, folders ...string) {
	t.Helper()
	owners := map[string]string{"game-genshin.pcap": "kcp", "game-raknet.pcap": "raknet", "mirror.pcap": "kcp2k"}
	// These two are copies of a real KCP capture.
	owners["lz4.pcap.lz4"], owners["snaplen-68.pcap"] = "kcp", "kcp"
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !strings.Contains(entry.Name(), ".pcap") {
				return err
			}
			for _, flow := range flowsOf(load(path)) {
				for _, library := range libraries {
					if library != libraryOf(path) && library != owners[entry.Name()] {
						checkFlowNotClaimed(t, path, library, flow)
					}
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func flowsOf(r recording) map[string]recording {
	flows := map[string]recording{}
	for _, d := range r {
		key := min(d.Src.String(), d.Dst.String()) + " " + max(d.Src.String(), d.Dst.String())
		flows[key] = append(flows[key], d)
	}
	return flows
}

func checkFlowNotClaimed(t *testing.T, path, library string, flow recording) {
	t.Helper()
	for start := 0; start < len(flow); start += 1 + len(flow)/3 {
		part := flow[start:min(start+64, len(flow))]
		for _, shown := range []recording{part, part.cut(54), part.cut(22)} {
			for count := 2; count <= 64; count *= 2 {
				if _, ok := protocols[library].Detect(shown[:min(count, len(shown))]); ok {
					t.Errorf("%s is taken for %s from frame %d, by %d datagrams (%x)", path, library, flow[start].Frame, count, shown[0].Payload)
					return
				}
			}
		}
	}
}

func fuzz(f *testing.F, name string) {
	f.Helper()
	decodetest.Fuzz(f, protocols[libraryOf(name)], decodetest.Load(f, "testdata/"+name+".pcap.gz")[0])
}

func FuzzKCP(f *testing.F)         { fuzz(f, "kcp") }
func FuzzKCP2K(f *testing.F)       { fuzz(f, "kcp2k") }
func FuzzLiteNetLib1(f *testing.F) { fuzz(f, "litenetlib") }
func FuzzLiteNetLib2(f *testing.F) { fuzz(f, "litenetlib-2") }
func FuzzRakNet(f *testing.F)      { fuzz(f, "raknet") }

// BenchmarkDecode decodes one connection of each library's recording, from a new decoder.
func BenchmarkDecode(b *testing.B) {
	for _, name := range []string{
		"own-protocols/dungeon/dungeon", "engines/godot4/godot4", "engines/kcp/kcp", "engines/kcp2k/kcp2k",
		"engines/litenetlib/litenetlib", "engines/litenetlib/litenetlib-2", "engines/raknet/raknet",
	} {
		protocol, ok := protocols[libraryOf(name)]
		if !ok {
			protocol = protocols["enet"]
		}
		b.Run(protocol.Traits().Name+"/"+filepath.Base(name), func(b *testing.B) {
			flow := decodetest.Load(b, corpustest.Path(b, name+".pcap"))[0]
			var packet decode.Packet
			// The quickest run is the one that other programs disturbed least.
			best := time.Hour
			for b.Loop() {
				start := time.Now()
				d := protocol.NewDecoder()
				for i := range flow {
					dir := c2s
					if flow[i].Src != flow[0].Src {
						dir = s2c
					}
					packet.Reset()
					if err := d.Decode(dir, flow[i].Payload, &packet, nil); err != nil {
						b.Fatal(err)
					}
				}
				best = min(best, time.Since(start))
			}
			b.ReportMetric(float64(best.Nanoseconds())/float64(len(flow)), "ns/packet")
		})
	}
}
