package trial

import (
	"os"
	"strings"
	"testing"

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
	trial := New(description, frame)
	options := trial.Options()
	options.Games = []dissect.Game{{Protocol: description}}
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
			want: []string{"input client 592 32860 22%", "off inputs needs a history or role input"}},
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
		"an entity of unknown kind": {game: "kart", fits: true,
			edits: []string{"    - if: not removed", "    - {switch: entity_kind, cases: {else: []}}\n    - if: not removed"},
			want:  []string{"of them only in part. Some snapshots cannot be read"}},
		"one frame": {game: "kart", frame: 1, fits: true, want: []string{"Frame 1, from the client", "0 32 protocol_id 0x4B415254"}},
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
			if test.edits == nil && strings.Contains(report, "mistake") {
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
