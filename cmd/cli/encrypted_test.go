package cli

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/corpustest"
)

// encryptedExample is one of the folders under examples that has a capture, a description and keys.
type encryptedExample struct{ name, keyFile, stack, detected string }

var encryptedExamples = []encryptedExample{
	{"netcode", "netcode.keys", "netcode+reliable", "[netcode reliable]"},
	{"dtls", "dtls.keylog", "dtls+msgpack", "[dtls msgpack]"},
	{"quic", "quic.keylog", "quic+u16be+msgpack", "[quic msgpack]"},
}

func (e encryptedExample) path(file string) string {
	return filepath.Join("..", "..", "examples", e.name, file)
}

func (e encryptedExample) capture() string     { return e.path(e.name + ".pcap") }
func (e encryptedExample) description() string { return e.path(e.name + ".yaml") }

func eachEncrypted(t *testing.T, test func(*testing.T, encryptedExample)) {
	t.Helper()
	for _, e := range encryptedExamples {
		t.Run(e.name, func(t *testing.T) { test(t, e) })
	}
}

// factOf puts an exported record into the words of a recording's expected line, or returns "".
func factOf(rec jsonRecord) string {
	fact := jsonRecord{"type": rec["type"], "client": rec["client"]}
	keep := func(names ...string) {
		for _, name := range names {
			fact[name] = rec[name]
		}
	}
	switch {
	case rec["type"] == "message":
		data, _ := hex.DecodeString(rec["data"].(string))
		fact["sha256"] = fmt.Sprintf("%x", sha256.Sum256(data))
		keep("dir", "size")
	case rec["type"] == "input" && rec["buttons"] != nil:
		keep("tick", "buttons")
	case rec["type"] == "event":
		keep("dir", "id", "text")
	case rec["type"] == "snapshot":
		entities := map[string]any{}
		for _, entity := range rec["entities"].([]any) {
			entity := entity.(map[string]any)
			entities[fmt.Sprint(entity["id"])] = entity["pos"]
		}
		fact["entities"] = entities
		keep("tick")
	case rec["kind"] == "input_lost":
		fact["type"], fact["from"], fact["to"] = "inputs_lost", rec["tick"], rec["end_tick"]
	default:
		return ""
	}
	return fmt.Sprint(fact)
}

func TestEncryptedRecordingsGiveWhatTheirEndsLogged(t *testing.T) {
	eachEncrypted(t, func(t *testing.T, e encryptedExample) {
		path := func(file string) string { return corpustest.Path(t, "stacks/"+e.name+"/"+file) }
		unzipped, err := gzip.NewReader(bytes.NewReader(contentOf(t, path(e.name+".expected.jsonl.gz"))))
		capturetest.Must(t, err)
		lines, err := io.ReadAll(unzipped)
		capturetest.Must(t, err)
		expected := parseLines(t, string(lines))

		compare := func(types string, args ...string) {
			t.Helper()
			balance := map[string]int{}
			for _, line := range expected {
				if types != "message" || line["type"] == "message" {
					balance[fmt.Sprint(line)]++
				}
			}
			for _, rec := range parseLines(t, succeed(t, append([]string{"export", "--type", types}, args...)...)) {
				balance[factOf(rec)]--
			}
			maps.DeleteFunc(balance, func(fact string, lacking int) bool { return fact == "" || lacking == 0 })
			if facts := slices.Sorted(maps.Keys(balance)); len(facts) > 0 {
				t.Errorf("%q: %d facts differ; the first is lacking %d times: %s", args, len(facts), balance[facts[0]], facts[0])
			}
		}
		capture, keys := path(e.name+".pcap"), "--keys="+path(e.keyFile)
		compare("message,input,event,snapshot,finding", capture, keys, "--protocol", e.description())
		compare("message", capture, keys)
		compare("message", capture, keys, "--protocol", e.stack)
		if e.name == "netcode" {
			compare("message", capture, "--keys", path("netcode.token1.keys"), "--keys", path("netcode.token2.keys"))
			compare("message", capture, keys, "--schema", path("game.proto"))
		} else {
			compare("message", path(e.name+".with-secrets.pcapng"))
		}
	})
}

func onlyConnection(t *testing.T, args ...string) jsonRecord {
	t.Helper()
	records := parseLines(t, succeed(t, append([]string{"export", "--type", "connection"}, args...)...))
	if len(records) != 1 {
		t.Fatalf("%q gives %d connections", args, len(records))
	}
	return records[0]
}

func TestEncryptedExamples(t *testing.T) {
	lostTicks := map[string]string{"netcode": "Inputs 213-225", "dtls": "Inputs 196-208", "quic": "Inputs 212-224"}
	eachEncrypted(t, func(t *testing.T, e encryptedExample) {
		keys := "--keys=" + e.path(e.keyFile)
		for _, protocol := range []string{"", e.stack} {
			c := onlyConnection(t, e.capture(), keys, "--protocol", protocol)
			if c["protocol"] != e.name || fmt.Sprint(c["layers"]) != e.detected || c["locked"] != nil || c["notes"] != nil {
				t.Errorf("with --protocol %q: %v", protocol, c)
			}
		}
		bandwidth := succeed(t, "summary", e.capture(), keys, "--bandwidth")
		if strings.Contains(bandwidth, e.name+"/(unnamed bits)") || strings.Contains(bandwidth, "quic/ciphertext") {
			t.Errorf("the plaintext does not account for the ciphertext:\n%s", bandwidth)
		}
		succeed(t, "try", e.description(), e.capture(), keys)
		capturetest.Mentions(t, succeed(t, "summary", e.capture(), keys, "--protocol", e.description()), lostTicks[e.name], "1 error")
	})
}

var longHex = regexp.MustCompile(`[0-9a-f]{64,}\n`)

func TestAFlowWithoutItsKeyIsNamedAndNotPassed(t *testing.T) {
	eachEncrypted(t, func(t *testing.T, e encryptedExample) {
		changed := longHex.ReplaceAllFunc(contentOf(t, e.path(e.keyFile)), func(key []byte) []byte { return append([]byte("1234"), key[4:]...) })
		midway := filepath.Join(t.TempDir(), "midway.pcap")
		succeed(t, "export", e.capture(), "--from", "3s", "-o", midway)
		for note, args := range map[string][]string{
			"key is missing":    {e.capture()},
			"key is wrong":      {e.capture(), "--keys", scratchFile(t, "wrong.keys", changed)},
			"capture lacks the": {midway, "--keys", e.path(e.keyFile)},
		} {
			for _, protocol := range []string{"", e.stack, e.description()} {
				args := append([]string{"--protocol", protocol}, args...)
				c := onlyConnection(t, args...)
				c2s := c["c2s"].(map[string]any)
				showsLoss := c2s["fates"] != nil && c2s["fates"].(map[string]any)["missing"].(float64) > 30
				named := c["protocol"] == e.name && c["locked"] == true && strings.Contains(fmt.Sprint(c["notes"]), note)
				if !named || c2s["malformed"] != 0.0 || showsLoss != (e.name != "quic") {
					t.Errorf("%q gives %v", args, c)
				}
				if got := invoke(t, append([]string{"check"}, args...)...); got.status != statusFailure || !strings.Contains(got.stderr, "decrypted") {
					t.Errorf("check %q: status %d\n%s", args, got.status, got.stderr)
				}
			}
		}
	})
}

// withSecrets returns an example as a pcapng that holds its key log.
func withSecrets(t *testing.T, e encryptedExample) string {
	t.Helper()
	const secretsBlock, tlsKeyLog = 10, 0x544c534b
	data := []byte(succeed(t, "export", e.capture(), "--format", "pcapng"))
	file, log := capturetest.File{Order: binary.LittleEndian}, contentOf(t, e.path(e.keyFile))
	block := file.Block(secretsBlock, file.Words(tlsKeyLog, uint32(len(log))), log)
	return scratchFile(t, "secrets.pcapng", slices.Insert(data, int(binary.LittleEndian.Uint32(data[4:])), block...))
}

// holdsAny reports whether data has one of the secrets, raw, in hex or in base 64.
func holdsAny(data []byte, secrets ...[]byte) bool {
	for _, secret := range secrets {
		forms := []string{string(secret), hex.EncodeToString(secret), strings.ToUpper(hex.EncodeToString(secret))}
		// Base 64 depends on where in a group of three the bytes start.
		for skip := range 3 {
			forms = append(forms, base64.StdEncoding.EncodeToString(secret[skip:][:(len(secret)-skip)/3*3]))
		}
		if slices.ContainsFunc(forms, func(form string) bool { return bytes.Contains(data, []byte(form)) }) {
			return true
		}
	}
	return false
}

func secretsOf(t *testing.T, e encryptedExample) (secrets [][]byte) {
	t.Helper()
	for _, digits := range longHex.FindAllString(string(contentOf(t, e.path(e.keyFile))), -1) {
		secrets = append(secrets, capturetest.Hex(digits[:24]))
	}
	if e.name == "netcode" {
		// These begin the two keys within the sample's connect token.
		secrets = append(secrets, capturetest.Hex("64dd1df2acfd0be7fa0cf61e"), capturetest.Hex("d801a190479c9123afe9ebc8"))
	}
	return secrets
}

func TestNoOutputHoldsAKey(t *testing.T) {
	eachEncrypted(t, func(t *testing.T, e encryptedExample) {
		source := []string{e.capture(), "--keys", e.path(e.keyFile)}
		if e.name != "netcode" {
			source = []string{withSecrets(t, e)}
		}
		if c := onlyConnection(t, source...); c["locked"] != nil {
			t.Fatalf("it is not decrypted: %v", c)
		}
		described := "--protocol=" + e.description()
		for _, command := range [][]string{
			{"summary", described, "--all", "--bandwidth"}, {"explain", described}, {"check", described}, {"report", described},
			{"export", described}, {"export", "--type", "message,datagram"}, {"export", "--format", "pcapng"},
			{"try", e.description(), "--frame", "1"}, {"try", e.description(), "--frame", "4"},
		} {
			got := invoke(t, append(command, source...)...)
			if got.stdout == "" || holdsAny([]byte(got.stdout+got.stderr), secretsOf(t, e)...) {
				t.Errorf("%q shows a key, or nothing: %s", command, got.stderr)
			}
		}
	})
}

func TestTheReportOfAnEncryptedGameOpensWithoutKeys(t *testing.T) {
	eachEncrypted(t, func(t *testing.T, e encryptedExample) {
		keys, report := "--keys="+e.path(e.keyFile), filepath.Join(t.TempDir(), "bug.json")
		for _, protocol := range []string{"", e.stack, e.description()} {
			saved := invoke(t, "report", e.capture(), keys, "--protocol", protocol, "-o", report)
			capturetest.Mentions(t, saved.stderr, "holds plaintext")
			opened := invoke(t, "export", report, "--type", "packet,snapshot")
			capturetest.Mentions(t, opened.stderr, "stored records", "--keys")
			if protocol == e.description() {
				capturetest.Mentions(t, opened.stdout, `"entities"`)
			}
			if again := invoke(t, "summary", report, keys, "--protocol", protocol); strings.Contains(again.stderr, "stored records") {
				t.Errorf("with its keys and --protocol %q: %s", protocol, again.stderr)
			}
		}
		if locked := invoke(t, "report", e.capture()); strings.Contains(locked.stderr, "plaintext") {
			t.Errorf("nothing was decrypted, and yet: %s", locked.stderr)
		}
	})
}

// spy looks into the files that the process has open, when a command first writes its output.
type spy struct {
	folder string
	seen   []byte
}

func (s *spy) Write(p []byte) (int, error) {
	// A temporary file has no name once it is open.
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, s.folder) && len(s.seen) == 0 {
			s.seen, _ = os.ReadFile(link)
		}
	}
	return len(p), nil
}

func TestTemporaryFilesHoldNoKeyOrPlaintext(t *testing.T) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		t.Skip("it needs /proc")
	}
	eachEncrypted(t, func(t *testing.T, e encryptedExample) {
		// The packets of a plain file would not be copied at all.
		compressed := capturetest.Gzipped(t, e.capture())
		source := []string{compressed, "--keys", e.path(e.keyFile), "--protocol", e.description()}
		out := &spy{folder: t.TempDir()}
		t.Setenv("TMPDIR", out.folder)
		run(t.Context(), Config{}, append([]string{"report"}, source...), out, io.Discard)
		capturetest.Mentions(t, succeed(t, append([]string{"export", "--type", "event"}, source...)...), " joined")
		if len(out.seen) == 0 || holdsAny(out.seen, append(secretsOf(t, e), []byte("k joined"), []byte("a joined"))...) {
			t.Errorf("the temporary file of %d bytes is empty, or holds a secret", len(out.seen))
		}
		if left, _ := os.ReadDir(out.folder); len(left) > 0 {
			t.Errorf("%v is left behind", left)
		}
	})
}

func TestEditorsKnowEveryTransport(t *testing.T) {
	var names []string
	for _, transport := range new(Config).transports(nil) {
		names = append(names, strconv.Quote(transport.Name()))
	}
	capturetest.Mentions(t, string(contentOf(t, "../../docs/description.schema.json")), "["+strings.Join(names, ", ")+"]")
}
