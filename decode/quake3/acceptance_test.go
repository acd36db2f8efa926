package quake3_test

import (
	"fmt"
	"io"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// fact is an input, an event or a snapshot, as the corpus describes them.
type fact struct {
	Type, Client, Dir, Text string
	Frame, Tick, ID, Weapon int64
	Buttons                 uint64
	Angles, Move            [3]int64
	Origin                  record.Position
	Entities                map[int64]record.Position
}

type analysis struct {
	facts       []fact
	findings    []*record.Finding
	connections []*record.Connection
	// absent counts the sequences of each direction that are not in the capture.
	absent [2]int
}

type replayed []decode.Datagram

func (r *replayed) Next(datagram *decode.Datagram) error {
	if len(*r) == 0 {
		return io.EOF
	}
	*datagram, *r = (*r)[0], (*r)[1:]
	return nil
}

func analyse(t *testing.T, datagrams replayed) *analysis {
	t.Helper()
	var a analysis
	options := dissect.Options{Games: []dissect.Game{{Protocol: quake3.New()}}}
	if err := dissect.Run(t.Context(), &datagrams, options, a.take); err != nil {
		t.Fatal(err)
	}
	return &a
}

func (a *analysis) take(r record.Record) error {
	add := func(head record.Header, f fact) {
		f.Type, f.Client, f.Frame = string(head.Type), head.Client.String(), head.Frame
		a.facts = append(a.facts, f)
	}
	switch r := r.(type) {
	case *record.Input:
		get := func(name string) int64 { value, _ := r.Fields.Get(name); return value }
		if r.Buttons != nil {
			add(r.Header, fact{
				Tick: r.Tick, Buttons: *r.Buttons, Weapon: get("weapon"),
				Angles: [3]int64{get("pitch"), get("yaw"), get("roll")}, Move: [3]int64{get("forward"), get("right"), get("up")},
			})
		}
	case *record.Event:
		add(r.Header, fact{Dir: r.Dir.String(), ID: r.ID, Text: *r.Text})
	case *record.Snapshot:
		if r.Complete {
			entities := map[int64]record.Position{}
			for _, entity := range r.Entities {
				entities[entity.ID] = *entity.Pos
			}
			add(r.Header, fact{Tick: r.Tick, Origin: *r.Player.Pos, Entities: entities})
		}
	case *record.Packet:
		if !r.Captured {
			a.absent[r.Dir]++
		}
	case *record.Finding:
		a.findings = append(a.findings, r)
	case *record.Connection:
		a.connections = append(a.connections, r)
	}
	return nil
}

func (a *analysis) requireNoErrors(t *testing.T, except ...record.Kind) {
	t.Helper()
	for _, finding := range a.findings {
		if finding.Severity == record.SeverityError && !slices.Contains(except, finding.Kind) {
			t.Errorf("frame %d: %s: %s", finding.Frame, finding.Kind, finding.Message)
		}
	}
}

func expectedFacts(t *testing.T, path string) []fact {
	t.Helper()
	return corpustest.Lines[fact](t, strings.TrimSuffix(path, filepath.Ext(path))+".expected.jsonl.gz")
}

func sameFacts(t *testing.T, got, want []fact) {
	t.Helper()
	surplus := map[string]int{}
	for _, f := range got {
		surplus[fmt.Sprintf("%+v", f)]++
	}
	for _, f := range want {
		surplus[fmt.Sprintf("%+v", f)]--
	}
	wrong := 0
	for f, count := range surplus {
		if count != 0 {
			if wrong++; wrong <= 5 {
				t.Errorf("%+d of %.300s", count, f)
			}
		}
	}
	equal(t, "records that differ", wrong, 0)
}

func TestCorpus(t *testing.T) {
	for name, port := range serverPorts {
		t.Run(name, func(t *testing.T) {
			path := corpustest.Path(t, "quake3/"+name)
			a := analyse(t, load(t, path))
			sameFacts(t, a.facts, expectedFacts(t, path))
			if strings.HasPrefix(name, "lossy") {
				a.requireNoErrors(t, record.KindInputLost)
			} else {
				a.requireNoErrors(t)
			}
			equal(t, "absent sequences", a.absent, map[string][2]int{"lossy.pcap": {43, 65}}[name])
			for _, c := range a.connections {
				equal(t, "connection", fmt.Sprint(c.Protocol, c.Server.Port()), fmt.Sprint("quake3", port))
				advised := strings.Contains(strings.Join(c.Notes, " "), "before joining")
				equal(t, "advice to capture earlier", advised, strings.HasPrefix(name, "midgame"))
			}
		})
	}
}

func TestShippedCapture(t *testing.T) {
	a := analyse(t, load(t, shipped))
	counts := map[string]int{}
	for _, f := range a.facts {
		counts[f.Type]++
	}
	equal(t, "records", fmt.Sprint(counts), "map[event:42 input:1738 snapshot:555]")
	equal(t, "absent sequences", a.absent, [2]int{43, 65})
	a.requireNoErrors(t, record.KindInputLost)
	if len(a.connections) != 1 {
		t.Fatalf("%d connections", len(a.connections))
	}
	c := a.connections[0]
	equal(t, "player and map", c.Player+" on "+c.Map, "Tamsin on aggressor")
	equal(t, "why replay is off", strings.Contains(c.ReplayOff, "geometry"), true)
}

func TestPortChange(t *testing.T) {
	r := shippedRecording(t)
	want := analyse(t, r.flow)
	moved := false
	for i := 500; i < len(r.flow); i++ {
		if r.dir(i) == c2s {
			r.flow[i].Src, moved = netip.AddrPortFrom(r.flow[i].Src.Addr(), 40404), true
		} else if moved {
			r.flow[i].Dst = netip.AddrPortFrom(r.flow[i].Dst.Addr(), 40404)
		}
	}
	got := analyse(t, r.flow)
	equal(t, "connections", len(got.connections), 1)
	equal(t, "later ports", fmt.Sprint(got.connections[0].LaterPorts), "[40404]")
	for i := range got.facts {
		got.facts[i].Client = want.facts[0].Client
	}
	sameFacts(t, got.facts, want.facts)
}

func TestEveryPacketCapturedTwice(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		var twice replayed
		for i, datagram := range r.flow {
			twice = append(twice, datagram)
			if i > 0 {
				late := r.flow[i-1]
				late.Frame, late.Time, late.Elapsed = datagram.Frame, datagram.Time, datagram.Elapsed
				twice = append(twice, late)
			}
		}
		got := analyse(t, twice)
		got.requireNoErrors(t, record.KindInputLost)
		sameFacts(t, got.facts, analyse(t, r.flow).facts)
	})
}

// What is read from a capture with holes must be true, and accuse nobody.
func TestCaptureWithHoles(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		whole := analyse(t, r.flow)
		truth := map[string]bool{}
		for _, f := range whole.facts {
			f.Frame = 0
			truth[fmt.Sprint(f)] = true
		}
		for _, hole := range [][2]int{{0, 12}, {0, 200}, {300, 303}, {300, 420}} {
			got := analyse(t, slices.Delete(slices.Clone(r.flow), hole[0], hole[1]))
			got.requireNoErrors(t, record.KindInputLost)
			for _, f := range got.facts {
				if f.Frame = 0; !truth[fmt.Sprint(f)] {
					t.Fatalf("without packets %v: made up %+v", hole, f)
				}
			}
		}
	})
}
