package cli

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/exp/golden"
	"golang.org/x/net/html"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
)

// reported runs `report`, which may warn, and returns its output.
func reported(t *testing.T, args ...string) string {
	t.Helper()
	got := invoke(t, append([]string{"report"}, args...)...)
	if got.status != statusDone {
		t.Fatalf("%q: %+v", args, got)
	}
	return got.stdout
}

// After an intended change, run this test with -update and open the files in a browser.
func TestPage(t *testing.T) {
	for name, args := range map[string][]string{
		"outage.html":          {outageSample},
		"enet-anonymized.html": {"testdata/enet-outage.pcap.gz", "--anonymize"},
		"outage.md":            {outageSample},
		"quake3-anonymized.md": {quakeSample, "--anonymize"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), name)
			reported(t, append(args, "-o", path)...)
			golden.RequireEqual(t, contentOf(t, path))
		})
	}
}

// shownText returns the text of a page. It fails if the page could load or run anything.
func shownText(t *testing.T, page string) string {
	t.Helper()
	elements := strings.Fields(`html head meta title style body header main footer section h1 h2 h3 h4 p span b bdi a pre div details summary
		dl dt dd ol ul li figure figcaption table thead tbody tr th td svg path rect line text`)
	attributes := strings.Fields(`lang charset http-equiv name content class id role aria-label aria-hidden aria-current data-basis
		tabindex colspan viewBox preserveAspectRatio d x y x1 x2 y1 y2 width height`)
	document, err := html.Parse(strings.NewReader(page))
	capturetest.Must(t, err)
	var text strings.Builder
	for node := range document.Descendants() {
		inStyle := node.Parent.Data == "style"
		switch {
		case node.Type == html.TextNode && !inStyle:
			text.WriteString(node.Data)
		case inStyle && (strings.Contains(node.Data, "url(") || strings.Contains(node.Data, "@import")):
			t.Error("the style loads something")
		case node.Type == html.CommentNode, node.Type == html.ElementNode && !slices.Contains(elements, node.Data):
			t.Errorf("the page has <%s>", node.Data)
		}
		for _, attribute := range node.Attr {
			target, isAnchor := strings.CutPrefix(attribute.Val, "#")
			leadsWithin := attribute.Key == "href" && isAnchor && strings.Contains(page, `id="`+target+`"`)
			if !leadsWithin && !slices.Contains(attributes, attribute.Key) {
				t.Errorf("the page has %s=%q", attribute.Key, attribute.Val)
			}
		}
	}
	return text.String()
}

const hostileDescription = `version: 1
name: chatter
tick_rate: 30
event_acks: by_packet
layout:
  - magic: {type: u32, const: 0x54545454}
  - sequence: {type: u8, role: sequence}
  - ack: {type: u8, role: ack}
  - switch: u8
    cases:
      0 hello: {from: client, role: [connect, no_ack], fields: [name: {type: text, role: player_name}]}
      1 welcome: {from: server, fields: [map: {type: text, role: map}]}
      2 say: {role: event, fields: [id: {type: u8, role: event_id}, what: {type: text, role: event_name}, words: {type: text, role: text}]}
      3 idle: []
types:
  text: {type: string, length: u8}
`

// hostileCapture has a game in which the server stops acking, while the client resends a line of chat.
func hostileCapture(t *testing.T, text string) []string {
	client, server := netip.MustParseAddrPort("203.0.113.77:50123"), netip.MustParseAddrPort("203.0.113.1:7777")
	field := append([]byte{byte(len(text))}, text...)
	var file bytes.Buffer
	writer, err := capture.NewWriter(&file, capture.Pcap)
	capturetest.Must(t, err)
	send := func(at time.Duration, from, to netip.AddrPort, parts ...[]byte) {
		payload := append(binary.BigEndian.AppendUint32(nil, 0x54545454), slices.Concat(parts...)...)
		datagram := decode.Datagram{Time: time.Unix(1e9, 0).Add(at), Src: from, Dst: to, Payload: payload, Length: len(payload)}
		capturetest.Must(t, writer.Write(&datagram))
	}
	send(0, client, server, []byte{0, 0, 0}, field)
	send(time.Millisecond, server, client, []byte{0, 0, 1}, field)
	for seq := byte(1); seq < 200; seq++ {
		at := time.Duration(seq) * time.Second / 30
		body, ack := []byte{3}, seq
		if seq >= 60 && seq < 150 {
			body, ack = slices.Concat([]byte{2, 1}, field, field), 59
		}
		send(at, client, server, []byte{seq, seq - 1}, body)
		send(at+time.Millisecond, server, client, []byte{seq, ack, 3})
	}
	capturetest.Must(t, writer.Flush())
	return []string{scratchFile(t, "chat.pcap", file.Bytes()), "--protocol", scratchFile(t, "chatter.yaml", []byte(hostileDescription))}
}

var hostileTexts = []string{
	`EVIL</title></style></svg><script>alert(1)</script><img src=//e.test>`,
	`EVIL" onload="alert(1)' <!-- &lt; {{.}} ]]>`,
	"EVIL` ![x](http://e.test/a) `` @everyone #1 www.e.test ``` **b** \\",
	"EVIL\n\n# heading\r\n| a |\x00\x1b[31m\u202e\u2028\xff",
}

// withoutCodeSpans takes out of a line what Markdown shows as code.
func withoutCodeSpans(line string) string {
	runs := regexp.MustCompile("`+").FindAllStringIndex(line, -1)
	for i, open := range runs {
		for _, end := range runs[i+1:] {
			if end[1]-end[0] == open[1]-open[0] {
				return line[:open[0]] + withoutCodeSpans(line[end[1]:])
			}
		}
	}
	return line
}

func TestTextFromACaptureStaysTextInAPage(t *testing.T) {
	for _, text := range hostileTexts {
		source := hostileCapture(t, text)
		for _, source := range [][]string{source, {savedReport(t, source...)}} {
			report := func(flags ...string) string { return reported(t, slices.Concat(source, flags)...) }
			page, issue := report("--format", "html"), report("--format", "md")
			capturetest.Mentions(t, shownText(t, page), "PlayerEVIL", "map EVIL", `event EVIL`, ` "EVIL`)
			capturetest.Mentions(t, issue, "EVIL")
			for line := range strings.Lines(issue) {
				if prose := withoutCodeSpans(line); strings.ContainsAny(prose, "`<[@\\&|") || strings.Contains(prose, "e.test") {
					t.Errorf("not inert: %s", line)
				}
			}
			unprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
			if !utf8.ValidString(page+issue) || strings.ContainsFunc(page+issue, unprintable) {
				t.Errorf("%q left something unprintable", text)
			}

			anonymized := report("--format", "html", "--anonymize") + report("--format", "md", "--anonymize")
			for _, secret := range []string{"EVIL", "203.0.113", "50123", "chat.pcap", "2001-"} {
				if strings.Contains(anonymized, secret) {
					t.Errorf("an anonymized page has %q", secret)
				}
			}
		}
	}
}

func TestAPageOfAStoredReportShowsWhatTheCaptureDid(t *testing.T) {
	section := func(page, id string) string {
		_, rest, _ := strings.Cut(page, `<section id="`+id+`">`)
		body, _, _ := strings.Cut(rest, "</section>")
		return body
	}
	original := reported(t, outageSample, "--format", "html")
	for _, stored := range []string{savedReport(t, outageSample), savedReport(t, outageSample, "--anonymize")} {
		got := invoke(t, "report", stored, "--format", "html")
		for _, id := range []string{"causes", "timeline"} {
			if body := section(got.stdout, id); body == "" || body != section(original, id) {
				t.Errorf("%s differs:\n%s", id, body)
			}
		}
		capturetest.Mentions(t, shownText(t, got.stdout), "Round trip", "the player as the finding begins", "inputs 180-203")
		if strings.Contains(got.stdout, "stand-ins") == strings.Contains(got.stderr, "--anonymize") {
			t.Errorf("a page is either anonymized or warned of: %s", got.stderr)
		}
	}
}

func TestAPageWarnsOfPlaintextAndHoldsNoKey(t *testing.T) {
	eachEncrypted(t, func(t *testing.T, e encryptedExample) {
		for _, format := range []string{"html", "md"} {
			got := invoke(t, "report", e.capture(), "--keys", e.path(e.keyFile), "--protocol", e.description(), "--format", format, "--anonymize")
			capturetest.Mentions(t, got.stderr, "plaintext that was decrypted")
			capturetest.Mentions(t, got.stdout, "shows what was decrypted")
			if holdsAny([]byte(got.stdout), secretsOf(t, e)...) {
				t.Error("the file holds a key")
			}
		}
	})
}
