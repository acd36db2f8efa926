package cli

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/corpustest"
)

const (
	msgpackSample  = "../../decode/payload/testdata/msgpack.pcap"
	envelopeSchema = "../../examples/mmo/envelope.fbs"
	mmoFolder      = "../../examples/mmo/"
)

func onMMO(capture string, args ...string) []string {
	return slices.Concat(args, []string{capture, "--protocol", mmoFolder + "mmo.yaml", "--keys", mmoFolder + "mmo.keys"})
}

// recordsOfType leaves out the record of the capture, which every export has.
func recordsOfType(t *testing.T, kind string, args ...string) []jsonRecord {
	t.Helper()
	all := parseLines(t, succeed(t, append([]string{"export", "--type", kind}, args...)...))
	return slices.DeleteFunc(all, func(rec jsonRecord) bool { return rec["type"] != kind })
}

func TestMessagePackNeedsNothing(t *testing.T) {
	// The same messages as unsequenced commands of ENet.
	inENet := readDatagrams(t, msgpackSample)
	for i, d := range inENet {
		header := binary.BigEndian.AppendUint16([]byte{0, 0, 0x49, 0, 0, 0}, uint16(i+1))
		inENet[i] = capturetest.WithPayload(d, append(binary.BigEndian.AppendUint16(header, uint16(len(d.Payload))), d.Payload...))
	}
	overENet := captureOf(t, inENet)
	for layers, inputs := range map[string][][]string{
		"[msgpack]":      {{msgpackSample}, {msgpackSample, "--protocol", "msgpack"}},
		"[enet msgpack]": {{overENet}, {overENet, "--protocol", "enet+msgpack"}},
	} {
		for _, input := range inputs {
			if got := fmt.Sprint(recordsOfType(t, "connection", input...)[0]["layers"]); got != layers {
				t.Errorf("%q has the layers %s", input, got)
			}
			joins := recordsOfType(t, "message", append(input, "-Y", `content.body.name == "ada"`)...)
			if len(joins) == 0 || joins[0]["name"] != "join" {
				t.Errorf("%q: the joins are %v", input, joins)
			}
			if dearest := usageOf(t, input...).S2C.Fields[0].Name; !strings.HasSuffix(dearest, "message/body/entities/item/pos") {
				t.Errorf("%q: the dearest field is %s", input, dearest)
			}
		}
	}
}

func TestSchemaAlone(t *testing.T) {
	probes := recordsOfType(t, "message", mmoFolder+"mmo.pcap", "--schema", envelopeSchema, "-Y", `name == "Probe" && !content.content.reply`)
	if len(probes) != 4 {
		t.Fatalf("the probes are %v", probes)
	}
	content, _ := json.Marshal(probes[0]["content"])
	capturetest.Mentions(t, string(content), `"user_id":1001`, `"content_type":"Probe"`, `"reply":false`)

	for want, flags := range map[string][]string{
		"no flow has the messages of":    {"--schema", envelopeSchema},
		`there is no type "Nope"`:        {"--schema", envelopeSchema, "--root", "Nope"},
		"it needs --schema FILE":         {"--root", "Envelope"},
		"needs the game's schema":        {"--protocol", "enet+protobuf"},
		"A description names its own":    {"--schema", envelopeSchema, "--protocol", mmoFolder + "mmo.yaml"},
		"is not a .proto, .binpb, .fbs ": {"--schema", mmoFolder + "mmo.yaml"},
	} {
		capturetest.Mentions(t, invoke(t, append([]string{"summary", msgpackSample}, flags...)...).stderr, want)
	}
}

func TestBandwidthSeesThroughTheCipher(t *testing.T) {
	usage := usageOf(t, onMMO(mmoFolder+"mmo.pcap")...)
	const entity = "message/Message/body (Snapshot)/entities/item/"
	if x := rowNamed(t, usage.S2C.Fields, entity+"position/x"); x.Count == 0 || x.Bytes() != 4*x.Count {
		t.Errorf("a float is %+v", x)
	}
	rowNamed(t, usage.S2C.Entities, "entity 100")
}

func TestReplayOfAnEncryptedGame(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	const sim = "python3 " + mmoFolder + "mmo_sim.py"
	capturetest.Mentions(t, succeed(t, onMMO(mmoFolder+"mmo.pcap", "summary", "--sim", sim)...), "replay verified 324 of 324 ticks")
	exits(t, statusDone, onMMO(mmoFolder+"mmo.pcap", "check", "--fail-on", "desync", "--sim", sim)...)

	lower := strings.Replace(string(contentOf(t, mmoFolder+"mmo_sim.py")), "vy = 40", "vy = 35", 1)
	wrong := "python3 " + filepath.ToSlash(scratchFile(t, "wrong.py", []byte(lower)))
	exits(t, statusFound, onMMO(mmoFolder+"mmo.pcap", "check", "--fail-on", "desync", "--sim", wrong)...)

	exits(t, statusDone, onMMO(corpustest.Path(t, "stacks/mmo/mmo.pcap"), "check", "--fail-on", "desync", "--sim", sim)...)
}

func TestAReportHoldsItsSchemasAndReadsNoOthers(t *testing.T) {
	folder := t.TempDir()
	schema, description := filepath.Join(folder, "envelope.fbs"), filepath.Join(folder, "clear.yaml")
	capturetest.Must(t, os.WriteFile(schema, contentOf(t, envelopeSchema), 0o600))
	capturetest.Must(t, os.WriteFile(description, []byte("version: 1\npayload: '"+schema+"'\nlayout:\n"+
		"  - s: {where: {content_type: Sealed}, at: content, fields: [sequence: {type: u16, role: sequence}, "+
		"fragment_id: u8, fragment_count: u8, m: {bytes_at: data, fragments: {index: fragment_id, count: fragment_count}}]}\n"), 0o600))
	report := savedReport(t, mmoFolder+"mmo.pcap", "--protocol", description, "--finding", "1")

	renamed := strings.Replace(string(contentOf(t, report)), `envelope.fbs":`, `other.fbs":`, 1)
	capturetest.Mentions(t, exits(t, statusDone, "summary", scratchFile(t, "renamed.json", []byte(renamed))), "the report lacks")

	capturetest.Must(t, os.Remove(schema))
	if len(recordsOfType(t, "message", report)) == 0 {
		t.Error("the report's packets are not decoded")
	}
}
