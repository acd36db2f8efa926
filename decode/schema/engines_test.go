package schema_test

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/decodetest"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

// The runner game moves along x by its input. The server tells every client of every player.

const (
	orchardYAML = "../../examples/godot/orchard.yaml"
	runnerTicks = 300
)

const godotRunner = `version: 1
transport: enet
payload: godot4
tick_rate: 30
missing_input: skip
layout:
  - send_input:
      where: {method: 0, node: Players/$me/Input}
      fields:
        - tick: {at: args.0, role: input_tick}
        - command: {role: input, fields: [move: {at: args.1}]}
        - guess: {at: args.2, role: prediction, fields: [x: {role: x}]}
  - state:
      where: {method: 1, node: Players/$me}
      role: snapshot
      fields:
        - tick: {at: args.0, role: server_tick}
        - applied: {at: args.1, role: last_input}
        - me: {at: args.2, role: player, fields: [x: {role: x}]}
`

const mirrorRunner = `version: 1
transport: enet
payload: mirror
tick_rate: 30
missing_input: skip
complete: true
layout:
  - command:
      where: {function_hash: 0x10, net_id: $me}
      bytes_at: arguments
      fields:
        - tick: {type: u32, role: input_tick}
        - command: {role: input, fields: [move: u8]}
        - guess: {role: prediction, fields: [x: {type: f32, role: x}]}
  - state:
      where: {function_hash: 0x20, net_id: $me}
      bytes_at: arguments
      role: snapshot
      fields:
        - tick: {type: u32, role: server_tick}
        - applied: {type: u32, role: last_input}
        - me: {role: player, fields: [x: {type: f32, role: x}]}
`

// engine writes the runner's messages.
type engine struct {
	description string
	// hello is what each end sends first, and extra what the server sends besides states.
	hello [2][][]byte
	extra func(tick int) []byte
	input func(tick, move int, predicted float32) []byte
	state func(own bool, tick, applied int, x float32) []byte
}

func u32(n int) []byte     { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }
func f32(f float32) []byte { return u32(int(math.Float32bits(f))) }

func godotInt(n int) []byte        { return append([]byte{0x82}, u32(n)...) }
func godotVector(x float32) []byte { return slices.Concat(u32(5), f32(x), f32(0)) }

func godotPath(id int, path string) []byte {
	return slices.Concat([]byte("\x01"+strings.Repeat("0", 32)+"\x00"), u32(id), []byte(path+"\x00"))
}

func godotInput(tick, move int, predicted float32) []byte {
	return slices.Concat([]byte{0, 1, 0, 3}, godotInt(tick), godotInt(move), godotVector(predicted))
}

func mirrorCall(id uint16, netID, hash byte, arguments ...[]byte) []byte {
	data := slices.Concat(arguments...)
	message := slices.Concat(binary.LittleEndian.AppendUint16(nil, id), []byte{netID, 0, hash, 0, byte(len(data) + 1)}, data)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, math.Float64bits(2.5)), []byte{byte(len(message))}, message)
}

func mirrorID(name string) uint16 {
	hash := fnv.New32a()
	hash.Write([]byte("Mirror." + name))
	return uint16(hash.Sum32()>>16 ^ hash.Sum32())
}

func idOf(own bool) byte {
	if own {
		return 1
	}
	return 2
}

var engines = []engine{{
	description: godotRunner,
	hello: [2][][]byte{
		{godotPath(1, "Players/7/Input")},
		{godotPath(1, "Players/7"), godotPath(2, "Players/8"), godotPath(3, "Ball/Sync")},
	},
	// A synchronizer, whose counter runs through the same numbers as the game's ticks.
	extra: func(tick int) []byte {
		return slices.Concat([]byte{6}, u32(tick + 1)[:2], u32(1<<31|3), u32(12), godotVector(float32(tick)))
	},
	input: godotInput,
	state: func(own bool, tick, applied int, x float32) []byte {
		return slices.Concat([]byte{0, idOf(own), 1, 3}, godotInt(tick), godotInt(applied), godotVector(x))
	},
}, {
	description: mirrorRunner,
	extra:       func(int) []byte { return mirrorCall(mirrorID("RpcMessage"), 1, 0x30) },
	input: func(tick, move int, predicted float32) []byte {
		return mirrorCall(mirrorID("CommandMessage"), 1, 0x10, u32(tick), []byte{byte(move)}, f32(predicted))
	},
	state: func(own bool, tick, applied int, x float32) []byte {
		return mirrorCall(mirrorID("RpcMessage"), idOf(own), 0x20, u32(tick), u32(applied), f32(x))
	},
}}

// unreliable returns an ENet datagram with one message.
func unreliable(number int, message []byte) []byte {
	header := binary.BigEndian.AppendUint16([]byte{0, 0, 7, 0, 0, 0}, uint16(number))
	return append(binary.BigEndian.AppendUint16(header, uint16(len(message))), message...)
}

func (r *replayed) add(at time.Duration, dir decode.Direction, payload []byte) {
	src, dst := netip.MustParseAddrPort("10.0.0.2:50000"), netip.MustParseAddrPort("10.0.0.1:700")
	if dir == decode.ServerToClient {
		src, dst = dst, src
	}
	*r = append(*r, decode.Datagram{Frame: int64(len(*r) + 1), Elapsed: at, Src: src, Dst: dst, Payload: payload, Length: len(payload)})
}

// mishaps gives the input ticks at which something goes wrong, or 0.
type mishaps struct{ outage, serverBug, clientBug int }

func (e engine) play(wrong mishaps) (traffic replayed) {
	const outageTicks, serverAhead = 8, 20
	var numbers [2]int
	var at time.Duration
	send := func(dir decode.Direction, message []byte, arrives bool) {
		numbers[dir]++
		if arrives {
			traffic.add(at, dir, unreliable(numbers[dir], message))
		}
	}
	for dir, messages := range e.hello {
		for _, message := range messages {
			send(decode.Direction(dir), message, true)
		}
	}
	var x float32
	applied := 0
	for tick := 1; tick <= runnerTicks; tick++ {
		at = time.Duration(tick) * time.Second / 30
		move := tick % 3
		arrives := wrong.outage == 0 || tick < wrong.outage || tick >= wrong.outage+outageTicks
		if arrives {
			x += float32(move)
			applied = tick
		}
		if tick == wrong.serverBug {
			x += 5
		}
		predicted := x
		if tick == wrong.clientBug {
			predicted += 2
		}
		send(decode.ClientToServer, e.input(tick, move, predicted), arrives)
		at += 10 * time.Millisecond
		send(decode.ServerToClient, e.extra(tick+serverAhead), true)
		send(decode.ServerToClient, e.state(true, tick+serverAhead, applied, x), true)
		send(decode.ServerToClient, e.state(false, tick+serverAhead, 9000+tick, -1), true)
	}
	return traffic
}

// runner is the game's simulation.
type runner struct{ player decode.Fields }

func (*runner) Configure(decode.Settings) error { return nil }
func (*runner) Apply(decode.Event)              {}
func (r *runner) SetState(player decode.Fields) { r.player.CopyFrom(player) }
func (r *runner) State() (decode.Fields, error) { return r.player, nil }

func (r *runner) Step(input decode.Fields) {
	move, _ := input.Get("move")
	r.player.Raw[0] = decode.RawFloat(r.player.Layout.Fields[0].Number(r.player.Raw[0]) + float64(move))
}

func simulate(t *testing.T, description string, traffic replayed) (records []record.Record) {
	t.Helper()
	game := dissect.Game{Protocol: parse(t, description), NewSimulation: func() dissect.Simulation { return &runner{} }}
	err := dissect.Run(t.Context(), &traffic, dissect.Options{Games: []dissect.Game{game}}, func(r record.Record) error {
		records = append(records, r)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// expectFindings compares the kinds and ticks of all findings but those of packet loss.
func expectFindings(t *testing.T, records []record.Record, want string) {
	t.Helper()
	var got []string
	for _, f := range only[*record.Finding](records) {
		switch {
		case f.Tick != nil:
			got = append(got, fmt.Sprint(f.Kind, " ", *f.Tick))
		case f.Kind != record.KindPacketLoss:
			got = append(got, f.Message)
		}
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("the findings are %q, want %q", got, want)
	}
}

func TestRolesOnAnEnginesCalls(t *testing.T) {
	for _, e := range engines {
		t.Run(parse(t, e.description).Layers()[1], func(t *testing.T) {
			healthy := simulate(t, e.description, e.play(mishaps{}))
			expectFindings(t, healthy, "")
			c := only[*record.Connection](healthy)[0]
			for _, kind := range []record.Kind{record.KindInputLost, record.KindDesync, record.KindMisprediction} {
				if analysis := c.AnalysisOf(kind); analysis.Status != record.AnalysisRan {
					t.Errorf("%+v", analysis)
				}
			}
			expectFindings(t, simulate(t, e.description, e.play(mishaps{outage: 100})), "input_lost 100")
			expectFindings(t, simulate(t, e.description, e.play(mishaps{serverBug: 150})), "desync 170")
			expectFindings(t, simulate(t, e.description, e.play(mishaps{clientBug: 200})), "misprediction 200")
			decodetest.Check(t, parse(t, e.description), decodetest.Flow(e.play(mishaps{})[:200]))
		})
	}
}

func TestGodotsOwnEntitiesStayInTheWorld(t *testing.T) {
	snapshots := only[*record.Snapshot](simulate(t, godotRunner, engines[0].play(mishaps{})))
	if len(snapshots) != 2*runnerTicks {
		t.Fatalf("there are %d snapshots", len(snapshots))
	}
	for _, s := range snapshots[1:] {
		if len(s.Entities) != 1 || s.Entities[0].Fields.TextAt(0) != "Ball/Sync" || s.Player == nil {
			t.Fatalf("frame %d has the entities %v and the player %v", s.Frame, s.Entities, s.Player)
		}
	}
}
