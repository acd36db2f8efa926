package scene

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// floor is an arena one cell thick.
type floor int

func (f floor) Voxels() ([3]int, float64) { return [3]int{int(f), 2, int(f)}, 0.5 }
func (floor) Solid(_, y, _ int) bool      { return y == 0 }

// object is what a viewer would read.
type object struct {
	vertices  int
	low, high vector
	volume    float64
	edges     map[[2]int]int
}

// read writes a scene and parses it, checking that every object is closed and faces outward.
func read(t *testing.T, s *Scene) (objects map[string]*object, notes string) {
	t.Helper()
	var out strings.Builder
	told, err := s.WriteOBJ(&out)
	if err != nil {
		t.Fatal(err)
	}
	objects = map[string]*object{}
	var o *object
	vertices := []vector{{}}
	for line := range strings.Lines(strings.TrimPrefix(out.String(), heading)) {
		switch words := strings.Fields(line); {
		case words[0] == "o" && len(words) == 2:
			o = &object{edges: map[[2]int]int{}, low: vector{1e9, 1e9, 1e9}, high: vector{-1e9, -1e9, -1e9}}
			objects[words[1]] = o
		case words[0] == "v":
			var v vector
			for i := range v {
				v[i], _ = strconv.ParseFloat(words[i+1], 64)
				o.low[i], o.high[i] = min(o.low[i], v[i]), max(o.high[i], v[i])
			}
			vertices = append(vertices, v)
			o.vertices++
		case words[0] == "f":
			o.addFace(words[1:], vertices)
		default:
			t.Fatalf("stray line %q", line)
		}
	}
	for name, o := range objects {
		for edge, count := range o.edges {
			if o.edges[[2]int{edge[1], edge[0]}] != count {
				t.Fatalf("%s is open at %v", name, edge)
			}
		}
		if o.volume <= 0 || math.IsNaN(o.volume) {
			t.Errorf("%s has volume %v", name, o.volume)
		}
	}
	return objects, strings.Join(told, "\n")
}

func (o *object) addFace(words []string, vertices []vector) {
	corners := make([]int, len(words))
	for i, word := range words {
		corners[i], _ = strconv.Atoi(word)
	}
	for i, a := range corners {
		b := corners[(i+1)%len(corners)]
		o.edges[[2]int{a, b}]++
		normal, apex := vertices[a].cross(vertices[b]), vertices[corners[0]]
		o.volume += (normal[0]*apex[0] + normal[1]*apex[1] + normal[2]*apex[2]) / 6
	}
}

func snapshot(tick int64, pos record.Position, entities ...record.Entity) *record.Snapshot {
	return &record.Snapshot{
		Header: record.Header{Time: float64(tick) / 30}, Tick: tick + 1000, LastInput: &tick,
		Player: &record.Player{Pos: &pos}, Entities: entities,
	}
}

func connection(conn int, player string) *record.Connection {
	return &record.Connection{Header: record.Header{Conn: conn}, Player: player}
}

func TestObjectsAndMarkers(t *testing.T) {
	finding := func(id int, kind record.Kind, tick int64) *record.Finding {
		return &record.Finding{Header: record.Header{Conn: 1, Time: 1}, ID: id, Kind: kind, Tick: &tick}
	}
	findings := []*record.Finding{finding(1, record.KindDesync, 1020), finding(2, record.KindInputLost, 10), finding(3, record.KindPacketLoss, 5)}
	s := New(2)
	s.Arena = floor(8)
	for conn, name := range []string{"a\nv 0 0 0\x1b[2J\\", ""} {
		p := s.AddPlayer(connection(conn+1, name), findings)
		p.SetEntity(int64(conn))
		for tick := range int64(40) {
			pos := record.Position{float64(tick), 1, 1}
			p.Add(snapshot(tick, pos,
				record.Entity{ID: int64(1 - conn), Pos: &record.Position{}}, record.Entity{ID: 7, Pos: &record.Position{0, float64(tick), 2}}))
			p.Add(&record.Replay{Tick: tick, ClientPos: &pos, ReplayPos: &pos})
		}
	}
	objects, notes := read(t, s)
	want := []string{
		"arena", "conn1_server_a_v_0_0_0__2J_", "conn1_client_a_v_0_0_0__2J_", "conn1_replay_a_v_0_0_0__2J_",
		"conn2_server", "conn2_client", "conn2_replay", "entity7", "finding1_desync_conn1", "finding2_input_lost_conn1",
	}
	if len(objects) != len(want) || slices.ContainsFunc(want, func(name string) bool { return objects[name] == nil }) || notes != "" {
		t.Fatalf("got %v and the notes %q", objects, notes)
	}
	for name, x := range map[string]float64{"finding1_desync_conn1": 20, "finding2_input_lost_conn1": 10} {
		if o := objects[name]; math.Abs(o.low[0]+o.high[0]-2*x) > 0.001 {
			t.Errorf("%s spans %v to %v, want it at x %v", name, o.low, o.high, x)
		}
	}
	if got := objects["entity7"].vertices; got != 4*40+2 {
		t.Errorf("an entity that two clients see has %d vertices", got)
	}
	if got := objects["arena"].high; got != (vector{4, 0.5, 4}) {
		t.Errorf("the arena reaches %v", got)
	}
}

func TestZBecomesUpWithoutMirroring(t *testing.T) {
	s := New(1)
	s.Up = decode.RoleZ
	s.AddPlayer(connection(1, ""), nil).Add(snapshot(1, record.Position{1, 2, 3}))
	objects, _ := read(t, s)
	o := objects["conn1_server"]
	if centre := record.Position(o.low.plus(o.high).times(0.5)); centre.Distance(record.Position{1, 3, -2}) > 0.001 {
		t.Errorf("the point is at %v", centre)
	}
}

func TestAPathBreaksAtATeleportAndKeepsItsEndsWhenThinned(t *testing.T) {
	s := New(1000)
	p := s.AddPlayer(connection(1, ""), nil)
	for tick := range int64(10_000) {
		p.Add(snapshot(tick, record.Position{float64(tick), 0, float64(tick / 5000 * 100)}))
	}
	_, notes := read(t, s)
	var ends []float64
	for _, stroke := range p.server.strokes() {
		ends = append(ends, stroke[0].pos[0], stroke[len(stroke)-1].pos[0])
	}
	if !slices.Equal(ends, []float64{0, 4999, 5000, 9999}) || len(p.server.points) > minPoints || !strings.Contains(notes, "thinned") {
		t.Errorf("got %d points, ends at x %v and the notes %q", len(p.server.points), ends, notes)
	}
}

func TestALargeWorldIsCutToThePlayers(t *testing.T) {
	s := New(1)
	s.Arena = floor(4096)
	var crowd []record.Entity
	for id := range int64(2 * maxSeen) {
		crowd = append(crowd, record.Entity{ID: id, Pos: &record.Position{float64(id), 1, 0}})
	}
	s.AddPlayer(connection(1, ""), nil).Add(snapshot(1, record.Position{1000, 1, 500}, crowd...))
	objects, notes := read(t, s)
	if arena := objects["arena"]; arena.low != (vector{992, 0, 492}) || arena.high != (vector{1008, 0.5, 508}) {
		t.Errorf("the arena spans %v to %v", arena.low, arena.high)
	}
	if len(objects) != 2+maxEntities || !strings.Contains(notes, "32×2×32") || !strings.Contains(notes, fmt.Sprint(maxEntities)) {
		t.Errorf("got %d objects and the notes %q", len(objects), notes)
	}
}

func TestAnEmptySceneIsRefused(t *testing.T) {
	if _, err := New(0).WriteOBJ(io.Discard); !errors.Is(err, ErrEmpty) {
		t.Errorf("got %v", err)
	}
}
