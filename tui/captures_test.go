package tui

import (
	"bytes"
	"io"
	"net/netip"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export/bugreport"
	"github.com/tickscope/tickscope/internal/game"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

func sample(t testing.TB, name string) *inspect.Capture {
	t.Helper()
	return inspecttest.Load(t, inspecttest.Input(inspecttest.Sample(t, name)))
}

func match(scenario string) game.Config {
	return game.Config{Scenario: scenario, Seed: 1, Clients: 3, Duration: 12 * time.Second}
}

func quietMatch() game.Config { return game.Config{Clients: 1, Duration: 3 * time.Second} }

func scenario(t testing.TB, name string) *inspect.Capture {
	t.Helper()
	return inspecttest.Play(t, match(name))
}

func emptyCapture(t testing.TB) *inspect.Capture { return inspecttest.Load(t, inspecttest.Input(nil)) }

// unknownGame sends 20 times a second for ten seconds, with a pause in the middle.
func unknownGame(t testing.TB) *inspect.Capture {
	client, server := netip.MustParseAddrPort("192.0.2.7:50000"), netip.MustParseAddrPort("192.0.2.1:7777")
	var datagrams []decode.Datagram
	for i := range 400 {
		if i >= 160 && i < 240 {
			continue
		}
		d := decode.Datagram{Frame: int64(len(datagrams) + 1), Elapsed: time.Duration(i) * 25 * time.Millisecond, Src: client, Dst: server}
		if i%2 == 1 {
			d.Src, d.Dst = server, client
		}
		d.Payload = append([]byte("\xca\xfeHELLO\x1b[2J"), make([]byte, i%7)...)
		d.Length, d.Time = len(d.Payload), time.Unix(0, 0).Add(d.Elapsed)
		datagrams = append(datagrams, d)
	}
	return inspecttest.Load(t, inspecttest.Input(datagrams))
}

func openReport(t testing.TB, data []byte) *inspect.Capture {
	t.Helper()
	in, err := bugreport.Open(t.Context(), "bug.json", data, func(_, _ string, _ map[string][]byte) ([]dissect.Game, error) { return inspecttest.Games(), nil })
	if err != nil {
		t.Fatal(err)
	}
	return inspecttest.Load(t, in)
}

// anonymizedReport has records, and no bytes to decode.
func anonymizedReport(t testing.TB) *inspect.Capture {
	t.Helper()
	whole := scenario(t, "desync")
	var data bytes.Buffer
	options := bugreport.Options{Finding: inspecttest.Finding(t, whole, record.KindDesync), Anonymize: true}
	if _, err := bugreport.Write(t.Context(), whole, &data, options); err != nil {
		t.Fatal(err)
	}
	return openReport(t, data.Bytes())
}

const nastyText = "你好世界\x1b[31m\x1b]0;title\a👩‍👩‍👧 🇯🇵 ❤️ e\u0301\u202e\x9b2J\u009b\r\n\t\xff 日本語のチャット、とても長い行、とても長い行、とても長い行🎉"

// nastyProtocol replaces every name and every text of a game with nastyText.
type nastyProtocol struct{ decode.Protocol }

func (p nastyProtocol) NewDecoder() decode.Decoder { return nastyDecoder{p.Protocol.NewDecoder()} }

type nastyDecoder struct{ decode.Decoder }

func (d nastyDecoder) Clone() decode.Decoder { return nastyDecoder{d.Decoder.Clone()} }

func (d nastyDecoder) Decode(dir decode.Direction, payload []byte, packet *decode.Packet, tree *decode.Tree) error {
	err := d.Decoder.Decode(dir, payload, packet, tree)
	for i := range packet.Events {
		packet.Events[i].Text, packet.Events[i].HasText = nastyText, true
	}
	if packet.Settings != nil {
		settings := *packet.Settings
		settings.Player, settings.Map = nastyText, nastyText
		packet.Settings = &settings
	}
	for i := 0; tree != nil && i < len(tree.Nodes); i++ {
		tree.Nodes[i].Value = nastyText
	}
	return err
}

func nastyGame(t testing.TB) *inspect.Capture {
	in := inspecttest.Input(inspecttest.Generate(t, match("outage")))
	in.Name, in.Notes = nastyText, []string{nastyText}
	in.Games[0].Protocol = nastyProtocol{in.Games[0].Protocol}
	return inspecttest.Load(t, in)
}

// pipe is a source that gives datagrams only as the test sends them.
type pipe struct {
	datagrams chan decode.Datagram
	// total is the size that it claims, which is 0 for live traffic.
	total, drops int64
}

func (p *pipe) Next(d *decode.Datagram) error {
	next, ok := <-p.datagrams
	*d = next
	if !ok {
		return io.EOF
	}
	return nil
}

func (p *pipe) Progress() (read, total int64) { return p.total / 4, p.total }
func (p *pipe) Drops() int64                  { return p.drops }

func (p *pipe) send(datagrams []decode.Datagram) {
	for _, d := range datagrams {
		p.datagrams <- d
	}
}

// load starts reading. The test must close the channel.
func (p *pipe) load(t testing.TB) *inspect.Capture {
	t.Helper()
	p.datagrams = make(chan decode.Datagram)
	loaded, err := inspect.Load(t.Context(), &inspect.Input{Name: "lo", Source: p, Live: p.total == 0, Games: inspecttest.Games()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = loaded.Close() })
	return loaded
}
