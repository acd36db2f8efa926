package filter

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"net/netip"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

func header(t record.Type) record.Header {
	return record.Header{Type: t, Conn: 2, Client: netip.MustParseAddrPort("192.0.2.11:50001"), Frame: 9, Time: 1.5}
}

var (
	inputLayout = &decode.Layout{Fields: []decode.Field{
		{Name: "keys", Kind: decode.KindUint, Role: decode.RoleButtons, BitNames: []string{"Forward", "Back", "Jump"}}, {Name: "yaw"}, {Name: "pitch"},
	}}
	entityLayout = &decode.Layout{Fields: []decode.Field{{Name: "pos.trBase[0]", Kind: decode.KindFloat}, {Name: "model", Kind: decode.KindText}}}

	samples = map[string]record.Record{
		"capture": &record.Capture{Type: record.TypeCapture, Source: "a.pcap"},
		"packet":  &record.Packet{Header: header(record.TypePacket), Kind: "move", Size: 120, Fate: record.PacketLostAfter, Captured: true, Seq: new(uint64(0))},
		"absent":  &record.Packet{Header: header(record.TypePacket), Dir: decode.ServerToClient, Fate: record.PacketMissing},
		"input": &record.Input{
			Header: header(record.TypeInput), Tick: 7, Buttons: new(uint64(1<<63 | 5)), Keys: []string{"Forward", "Jump"}, Fate: record.InputLost,
			Fields: decode.Fields{Layout: inputLayout, Raw: []int64{5, -90, 0}, Missing: []bool{false, false, true}},
		},
		"event": &record.Event{Header: header(record.TypeEvent), ID: 3, Name: "chat", Text: new("Héllo & | bye")},
		"snapshot": &record.Snapshot{
			Header: header(record.TypeSnapshot), Tick: 4, Player: &record.Player{Pos: &record.Position{1, 2, -3}},
			Entities: []record.Entity{
				{ID: 1, Fields: decode.Fields{Layout: entityLayout, Raw: []int64{decode.RawFloat(math.NaN()), 0}}},
				{ID: 3, Pos: &record.Position{9, 0, 0}, Fields: decode.Fields{Layout: entityLayout, Raw: []int64{decode.RawFloat(2.5), 0}, Text: []string{"", "crate"}}},
			},
		},
		"finding":    &record.Finding{Header: header(record.TypeFinding), ID: 1, Kind: record.KindDesync, Severity: record.SeverityError, Frames: []int64{8, 9}},
		"connection": &record.Connection{Header: header(record.TypeConnection), Player: "ann", RTT: &record.RoundTrip{Mean: 61.5}},
	}
)

func compile(t *testing.T, expr string) *Filter {
	t.Helper()
	f, err := Compile(expr)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestMatch(t *testing.T) {
	for expr, want := range map[string]string{
		`type == "input" && "Jump" in keys && fate == "lost"`: "input",
		` `:                                            "absent capture connection event finding input packet snapshot",
		`tick > 5 || size > 100`:                       "input packet",
		`size < 500`:                                   "packet",
		`size != 1`:                                    "packet",
		`!(conn == 2)`:                                 "capture",
		`seq == 0`:                                     "packet",
		`has(size) or has(rtt)`:                        "connection packet",
		`type == "packet" and size == nil`:             "absent",
		`nil != text`:                                  "event",
		`type == "packet" && (size ?? 0) < 1`:          "absent",
		`channel == 0`:                                 "event",
		`inferred == false && tick == 7`:               "input",
		`captured`:                                     "packet",
		`fate != "lost"`:                               "absent packet",
		`fate in ["lost", "missing"]`:                  "absent input",
		`fate not in ["lost", "missing"]`:              "packet",
		`"Back" not in keys`:                           "input",
		`dir == "s2c"`:                                 "absent",
		`kind == "move" || kind == "desync"`:           "finding packet",
		`rtt.mean_ms > 60`:                             "connection",
		`player == "ann" || player.pos[0] == 1`:        "connection snapshot",
		`player?.pos[-1] == -3`:                        "snapshot",
		`abs(fields.yaw) / 4 == 22.5`:                  "input",
		`has(fields.pitch)`:                            "",
		`fields.yaw == "x" || tick % 2 == 0`:           "snapshot",
		`any(entities, .id == 3)`:                      "snapshot",
		`all(entities, .pos[0] > 1)`:                   "",
		`none(entities, .id == 2)`:                     "snapshot",
		`entities[1].fields["pos.trBase[0]"] == 2.5`:   "snapshot",
		`count(entities, .fields.pos.trBase[0]>0)==1`:  "snapshot",
		`any(entities, any(.pos, # > tick))`:           "snapshot",
		`one(entities, .fields.model startsWith "cr")`: "snapshot",
		`entities[5].id == 1`:                          "",
		`buttons & 4 != 0`:                             "input",
		`buttons & (1 | 2) == 1`:                       "input",
		`buttons & 2`:                                  "",
		`bitand(buttons, 0b100) != 0`:                  "input",
		`bitshr(buttons, 63) == 1 && buttons > 0`:      "input",
		`tick in 5..9`:                                 "input",
		`3 < tick < 5`:                                 "snapshot",
		`tick / 0 > 1`:                                 "",
		`8 in frames && len(frames) == 2`:              "finding",
		`text contains "é" && id & 1 == 1`:             "event",
		`lower(text) matches "^hé.* & \\| "`:           "event",
		`name not contains "x"`:                        "event",
		`client == "192.0.2.11:50001" && id == 3`:      "event",
	} {
		f := compile(t, expr)
		var got []string
		for name, rec := range samples {
			if f.Match(rec) {
				got = append(got, name)
			}
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s matches %v, want %s", expr, got, want)
		}
	}
}

func TestShotsAndTamperChecks(t *testing.T) {
	failed := []record.FailedCheck{{Check: record.CheckSpeed, Actual: 9, Limit: 5}}
	for expr, rec := range map[string]record.Record{
		`outcome == "denied" && rewind_error_ms > 20`:        &record.Shot{Header: header(record.TypeShot), Outcome: record.ShotDenied, RewindError: new(25.0)},
		`any(checks, .check == "speed" && .actual > .limit)`: &record.Finding{Header: header(record.TypeFinding), Checks: failed},
		`tamper.score > 50 && len(tamper.failed) == 1`:       &record.Replay{Header: header(record.TypeReplay), Tamper: &record.Tamper{Score: 60, Failed: failed}},
		`tamper_score > 100`:                                 &record.Connection{Header: header(record.TypeConnection), TamperScore: new(101.0)},
	} {
		if f := compile(t, expr); !f.Match(rec) || f.Match(record.New(rec.RecordType())) || len(f.Types()) != 1 {
			t.Errorf("%s, which can match %v, does not pick out %+v", expr, f.Types(), rec)
		}
	}
}

func TestTypes(t *testing.T) {
	for expr, want := range map[string]string{
		`type == "input" && tick > 3`:   "input",
		`"Jump" in keys || size > 1`:    "packet input message",
		`fate == "lost"`:                "input event",
		`type in ["event", "replay"]`:   "event replay",
		`type != "packet" && has(fate)`: "input event message",
		`any(entities, .id == 1)`:       "snapshot",
		`has(severity) || source != ""`: "capture finding",
	} {
		got := words.Strings(compile(t, expr).Types()...)
		if strings.Join(got, " ") != want {
			t.Errorf("%s can match %v, want %s", expr, got, want)
		}
	}
}

// In each case, ^ marks where the error must point.
func TestErrors(t *testing.T) {
	for marked, want := range map[string]string{
		`^tikc > 5`:                                    "no member tikc; did you mean tick?",
		`text == "日本" || ^szie > 1`:                    "did you mean size?",
		`rtt.^mean_m > 5`:                              "did you mean mean_ms?",
		`^mean_ms > 5`:                                 "did you mean rtt.mean_ms or input_timing.mean_ms?",
		`^weapon == 5`:                                 "fields.weapon",
		`fate == ^lost`:                                `write "lost"`,
		`any(entities, .^idd == 3)`:                    "did you mean id?",
		`type == "input" && ^size > 5`:                 "in input records, only in packet",
		`has(^tikc)`:                                   "did you mean tick?",
		`type == ^"inptu"`:                             "did you mean input?",
		`type in ["input", ^"evnet"]`:                  "did you mean event?",
		`type != ^"inptu"`:                             "did you mean input?",
		`fate == ^"gone"`:                              "the choices are delivered, lost_after",
		`type == "packet" && fate == ^"lost"`:          `fate is never "lost"`,
		`kind == ^"desynk"`:                            "did you mean desync?",
		`type == "finding" && kind == ^"move"`:         `kind is never "move"`,
		`^"fatal" == severity`:                         "error, warning, info",
		`severity ^>= "warning"`:                       "no order",
		`outcome == ^"denid"`:                          "did you mean denied?",
		`any(checks, .check == ^"sped")`:               "did you mean speed?",
		`tamper.^scor > 1`:                             "did you mean score?",
		`dir in [^"up"]`:                               "c2s, s2c",
		`client == ^"192.0.2.11"`:                      "startsWith",
		`^tick`:                                        "not a condition",
		`tick ^+ 1`:                                    "not a condition",
		`size > 1 && ^"x"`:                             "not a condition",
		`^nil`:                                         "not a condition",
		`tick ^== "5"`:                                 "cannot compare a number with text",
		`keys ^== "Jump"`:                              "value in keys",
		`keys ^contains "Jump"`:                        "value in keys",
		`entities.^id == 1`:                            "any(entities",
		`player.pos^[3] > 1`:                           "only 3 elements",
		`tick ^= 5`:                                    "==",
		`tick >^`:                                      "ends too soon",
		`^lne(keys) > 1`:                               "did you mean len?",
		`^repeat("x", 999999999) == ""`:                "no function repeat",
		`len(1^..999999999) > 0`:                       "only after `in`",
		`text matches ^"("`:                            "missing closing )",
		`^type == "input" && type == "event"`:          "no record can match",
		`^has(size) && has(keys)`:                      "no record can match",
		`any(frames, any(frames, ^any(frames, true)))`: "nest at most",
	} {
		_, err := Compile(strings.Replace(marked, "^", "", 1))
		if e, ok := errors.AsType[*Error](err); !ok || !strings.Contains(e.Message, want) || e.Offset != strings.Index(marked, "^") {
			t.Errorf("%s: got %v, want %q", marked, err, want)
		}
	}
}

func TestTheCaretCountsColumns(t *testing.T) {
	_, err := Compile("text == \"日本\x1b\" ||\nszie > 1")
	want := "there is no member szie; did you mean size?\n  text == \"日本\\x1b\" || szie > 1\n                        ^"
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v", err)
	}
}

func TestUnseen(t *testing.T) {
	for expr, want := range map[string]string{
		`tick > 99 && fields.yaw > 0`:                    "",
		`tick > 99 && fields.yow > 0`:                    `no record had a field "yow"; did you mean yaw?`,
		`any(entities, .fields.pos.trBase[0] > 0)`:       "",
		`any(entities, .fields.pos.trBase[1] > 0)`:       "did you mean pos.trBase[0]?",
		`"Back" in keys`:                                 "",
		`"jump" in keys`:                                 "did you mean Jump?",
		`kind == "move" || kind == "tamper"`:             "",
		`type == "packet" && kind in ["move", "resync"]`: `kind "resync"; the choices are move`,
	} {
		f := compile(t, expr)
		for _, rec := range samples {
			f.Match(rec)
		}
		if err := f.Unseen(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", expr, err, want)
		}
	}
}

// In each case, ^ marks the cursor.
func TestComplete(t *testing.T) {
	var learnt Names
	for _, rec := range samples {
		learnt.Learn(rec)
	}
	for marked, want := range map[string]string{
		`sever^`:                         `severity`,
		`size > 1 && sev^xx == "error"`:  `size > 1 && severity == "error"`,
		`rtt.mea^`:                       `rtt.mean_ms`,
		`type == "inp^`:                  `type == "input"`,
		`type == 'inp^' && true`:         `type == "input" && true`,
		`dir == c^`:                      `dir == "c2s"`,
		`type == "input" && fate == "l^`: `type == "input" && fate == "lost"`,
		`fate in ["lost", "rec^`:         `fate in ["lost", "recovered"`,
		`any(entities, .i^`:              `any(entities, .id`,
		`any(entities, #.fields.pos^`:    `any(entities, #.fields["pos.trBase[0]"]`,
		`fields.y^`:                      `fields.yaw`,
		`player.fields["mo^"]`:           `player.fields["model"]`,
		`"Ju^`:                           `"Jump"`,
		`text cont^`:                     `text contains`,
		`not bitan^`:                     `not bitand(`,
		`text contains "Ju^`:             ``,
		`nonsense.^`:                     ``,
	} {
		expr := strings.Replace(marked, "^", "", 1)
		c := learnt.Complete(expr, strings.Index(marked, "^"))
		var got []string
		for _, candidate := range c.Candidates {
			completed, _ := c.Apply(expr, candidate)
			got = append(got, completed)
		}
		if strings.Join(got, "\n") != want {
			t.Errorf("%s gives %q, want %s", marked, got, want)
		}
	}
}

// Reflection cannot list a type's constants, so the source must vouch for the table.
func TestEnumerationsHoldEveryConstant(t *testing.T) {
	listed := map[string][]string{}
	for enumeration, values := range enumerations {
		listed[enumeration.Name()] = values
	}
	paths, _ := filepath.Glob("../../../dissect/record/*.go")
	checked := 0
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			typeName, named := spec.Type.(*ast.Ident)
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && named && literal.Kind == token.STRING {
				// A type that is not in the table is plain text, which is safe.
				if value, _ := strconv.Unquote(literal.Value); listed[typeName.Name] != nil && !slices.Contains(listed[typeName.Name], value) {
					t.Errorf("%s lacks %q", typeName.Name, value)
				}
				checked++
			}
		}
	}
	if checked < len(enumerations[reflect.TypeFor[record.Kind]()]) {
		t.Errorf("found only %d constants", checked)
	}
}

func FuzzFilter(f *testing.F) {
	for _, seed := range []string{
		`type == "input" && "Jump" in keys`, `any(entities, .fields.a[1].b > #.id)`, `(player ?? rtt).pos[0] in 1..2`, "\xff & \"\xfe\" | 1",
		`(keys ?? frames)[0] == -len(text)`, `fate not in [fate, nil]`, `type in`, `count(entities) > 1`, `any(frames, #index > 0)`,
	} {
		f.Add(seed, 3)
	}
	f.Fuzz(func(t *testing.T, expr string, cursor int) {
		if c := Complete(expr, cursor); c.Start < 0 || c.Start > c.End || c.End > len(expr) {
			t.Fatalf("completes %d to %d", c.Start, c.End)
		}
		compiled, err := Compile(expr)
		if err != nil {
			if strings.Count(err.Error(), "\n") != 2 {
				t.Fatalf("the error is %q", err)
			}
			return
		}
		for _, rec := range samples {
			if compiled.Match(rec) && !slices.Contains(compiled.Types(), rec.RecordType()) {
				t.Fatalf("matches a %s", rec.RecordType())
			}
		}
		_ = compiled.Unseen()
	})
}

func BenchmarkMatch(b *testing.B) {
	f, err := Compile(`type == "input" && "Jump" in keys && fate == "lost" && fields.yaw < 0`)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for rec := samples["input"]; b.Loop(); {
		f.Match(rec)
	}
}
