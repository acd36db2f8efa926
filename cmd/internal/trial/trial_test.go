package trial

import (
	"encoding/binary"
	"io"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/enet"
	"github.com/tickscope/tickscope/decode/schema"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/capture"
)

func example(game, extension string) string {
	return "../../../examples/" + game + "/" + game + extension
}

// edited returns an example's description after replacing each old text with the new one after it.
func edited(t *testing.T, game string, edits ...string) *schema.Description {
	t.Helper()
	data, err := os.ReadFile(example(game, ".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	text := strings.NewReplacer(edits...).Replace(string(data))
	if len(edits) > 0 && text == string(data) {
		t.Fatalf("%q changes nothing", edits)
	}
	description, err := schema.Parse(game+".yaml", []byte(text), enet.Transport())
	if err != nil {
		t.Fatal(err)
	}
	return description
}

func try(t *testing.T, description *schema.Description, game string, frame int64) (report string, fits bool, err error) {
	t.Helper()
	source, err := capture.Open(example(game, ".pcap"))
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	return tryOn(t, description, source, frame)
}

func tryOn(t *testing.T, description *schema.Description, source dissect.Source, frame int64) (report string, fits bool, err error) {
	t.Helper()
	trial := New(description, frame)
	options := trial.Options()
	options.Games = []dissect.Game{trial.Game()}
	if err := dissect.Run(t.Context(), source, options, trial.Take); err != nil {
		t.Fatal(err)
	}
	return trial.Report()
}

func TestReports(t *testing.T) {
	for name, test := range map[string]struct {
		game        string
		edits, want []string
		frame       int64
		fits        bool
	}{
		"all of kart": {game: "kart", fits: true, want: []string{
			"2 connections recognised as kart. 1422 of 1422 datagrams decoded.", "input client 592 32860 100%",
			"on inputs fields: buttons, yaw", "off misprediction needs role prediction"}},
		"all of dungeon": {game: "dungeon", fits: true, want: []string{"858 of 858 datagrams decoded."}},
		"a message left out": {game: "kart", edits: []string{"3 input: input", "3 input: rest"}, fits: true,
			want: []string{"input client 592 32860 22%", "off inputs needs role input_tick; a history or role input"}},
		"a case left out": {game: "kart", edits: []string{"2 keepalive: {from: client}", ""},
			want: []string{"at bit 99: there is no case for 2", "96 3 type 2", "From byte 12: 02"}},
		"a wrong constant": {game: "kart", edits: []string{"0x4B415254", "0x4B415255"},
			want: []string{"No flow is recognised. The closest of 2", "0 of 934 datagrams", "protocol_id at bit 0: is 0x4B415254, and must be 0x4B415255"}},
		"a sequence that is none": {game: "kart", edits: []string{"u16, role: sequence", "u16be, role: sequence", "const: 0x4B415254", "keep: false", "server_port: 40100", "", "complete: true", "", "role: [connect, no_ack]", "role: no_ack"},
			want: []string{"No flow is recognised", "detection is not convinced"}},
		"a history the wrong way round": {game: "kart", edits: []string{"newest_first", "oldest_first"}, fits: true,
			want: []string{"history_conflict: check order"}},
		"a message that the transport rejects": {game: "dungeon", edits: []string{"door: u16", "door: u32", "gold: u32", "gold: u64"},
			want: []string{"First failure: frame", "needs 64 bits, and 32 are left"}},
		"an entity of unknown kind": {game: "kart",
			edits: []string{"    - if: not removed", "    - {switch: entity_kind, cases: {else: []}}\n    - if: not removed"},
			want:  []string{"of them only in part. Some snapshots cannot be read", "Too little was decoded", "off misprediction needs"}},
		"a role that no message has": {game: "kart", fits: true, edits: []string{"6 bye: {role: disconnect}",
			"6 bye: [t: {type: u8, role: input_tick}, p: {role: prediction, fields: [x: {type: u8, role: x}]}]"},
			want: []string{"off misprediction the client does not send its own state"}},
		"a player that is never named": {game: "kart", fits: true, edits: []string{"u6, role: player_entity", "u6, value: raw + 500, role: player_entity"},
			want: []string{"off replay with --sim"}},
		"loss that the transport cannot show": {game: "dungeon", fits: true, want: []string{"low packet loss the packets are not numbered"}},
		"one frame":                           {game: "kart", frame: 1, fits: true, want: []string{"Frame 1, from the client", "0 32 protocol_id 0x4B415254"}},
	} {
		t.Run(name, func(t *testing.T) {
			report, fits, err := try(t, edited(t, test.game, test.edits...), test.game, test.frame)
			if err != nil || fits != test.fits {
				t.Fatalf("fits is %v, error %v\n%s", fits, err, report)
			}
			for _, want := range test.want {
				if !strings.Contains(strings.Join(strings.Fields(report), " "), want) {
					t.Errorf("no %q in\n%s", want, report)
				}
			}
			if test.edits == nil && (strings.Contains(report, "mistake") || strings.Contains(report, "Warning")) {
				t.Errorf("a right description is doubted:\n%s", report)
			}
		})
	}
}

func TestNothingToShow(t *testing.T) {
	kart := edited(t, "kart")
	if _, _, err := try(t, kart, "kart", 99999); err == nil || !strings.Contains(err.Error(), "frame 99999") {
		t.Errorf("a frame past the end gives %v", err)
	}
	if _, _, err := New(kart, 0).Report(); err == nil || !strings.Contains(err.Error(), "no UDP traffic") {
		t.Errorf("no traffic gives %v", err)
	}
}

// traffic is a capture in memory.
type traffic []decode.Datagram

func (c *traffic) Next(datagram *decode.Datagram) error {
	if len(*c) == 0 {
		return io.EOF
	}
	*datagram, *c = (*c)[0], (*c)[1:]
	return nil
}

// exchange adds ticks in which each end sends a constant, a sequence, a packet ack and an event
// ack. The server's port is a tenth of the client's.
func (c *traffic) exchange(clientPort uint16, magic string, ticks int) *traffic {
	host := netip.MustParseAddr("10.0.0.1")
	ends := [2]netip.AddrPort{netip.AddrPortFrom(host, clientPort), netip.AddrPortFrom(host, clientPort/10)}
	for tick := 1; tick <= ticks; tick++ {
		for from := range ends {
			payload := []byte(magic)
			for _, n := range []int{tick, max(tick-1+from, 1), 1 + tick/100} {
				payload = binary.LittleEndian.AppendUint16(payload, uint16(n))
			}
			*c = append(*c, decode.Datagram{
				Frame: int64(len(*c) + 1), Elapsed: time.Duration(len(*c)) * time.Second / 60,
				Src: ends[from], Dst: ends[1-from], Payload: payload, Length: len(payload),
			})
		}
	}
	return c
}

// cut leaves only the first few datagrams whole.
func (c *traffic) cut(whole int) *traffic {
	for i := whole; i < len(*c); i++ {
		(*c)[i].Payload = (*c)[i].Payload[:5]
	}
	return c
}

func TestVerdicts(t *testing.T) {
	const header = "layout: [m: {type: string, const: GAME}, s: {type: u16, role: sequence}, "
	const right, swapped = header + "a: {type: u16, role: ack}, e: u16]", header + "a: u16, e: {type: u16, role: ack}]"
	game := func(ticks int) *traffic { return new(traffic).exchange(5000, "GAME", ticks) }
	for name, test := range map[string]struct {
		layout  string
		traffic *traffic
		fits    bool
		want    string
	}{
		"right":                 {right, game(900), true, "on round trip off inputs"},
		"an event's ack":        {swapped, game(900), true, "Warning: the client's ack moved by 9 while the server sent 898 packets"},
		"its round trip":        {swapped, game(900), true, "low round trip not to be trusted"},
		"a snap length":         {right, game(900).cut(40), false, "were cut short by the snap length"},
		"only a short flow":     {right, game(50).exchange(5001, "GAMF", 900), false, "1800 datagrams of the same server"},
		"a handful":             {right, game(3).exchange(6000, "QUIC", 900), false, "only 6 of the capture's 1806"},
		"among other traffic":   {right, game(50).exchange(6000, "QUIC", 900), true, "1 other UDP flow"},
		"a layout of no fields": {"layout: rest", game(100), false, "no field of the description was read"},
	} {
		description, err := schema.Parse("game.yaml", []byte("version: 1\n"+test.layout))
		if err != nil {
			t.Fatal(err)
		}
		report, fits, err := tryOn(t, description, test.traffic, 0)
		if err != nil || fits != test.fits || !strings.Contains(strings.Join(strings.Fields(report), " "), test.want) {
			t.Errorf("%s: fits is %v, error %v, want %q in\n%s", name, fits, err, test.want, report)
		}
	}
}
