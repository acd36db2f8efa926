package quake3_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// readable requires that keys are in step: a move must give its values.
func (g *game) readable(t *testing.T) {
	t.Helper()
	packet := g.up(g.move(input{tick: 5000, yaw: 40000, forward: -128}))
	equal(t, "unreadable", packet.Unreadable, "")
	equal(t, "values", fmt.Sprint(packet.Inputs.Raw, packet.Inputs.Missing), "[0 40000 0 -128 0 0 0 0] []")
}

func TestSettings(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.see(c2s, g.request())
		equal(t, "name asked for", g.see(s2c, g.response()).Settings.Player, "Ann")
		first := g.down(g.gamestate("q3dm1", 100, 1)).Settings
		equal(t, "another's name", g.down(g.command(s2c, "cs 544 \"n\\Cy\"\n")).Settings, nil)
		equal(t, "new name", g.down(g.command(s2c, "cs 547 \"n\\^3Di\"\n")).Settings.Player, "Di")
		equal(t, "name on leaving", g.down(g.command(s2c, "cs 547 \"\"\n")).Settings, nil)
		equal(t, "first settings", fmt.Sprintf("%s %s %d", first.Player, first.Map, first.PlayerEntity), "Bea q3dm1 3")
	})
}

func TestOldOrPartlyCapturedHandshake(t *testing.T) {
	for name, handshake := range map[string]func(*game){
		"no arguments": func(g *game) {
			g.see(c2s, outOfBand("getchallenge"))
			g.see(s2c, outOfBand("challengeResponse 12"))
			g.see(c2s, g.request())
			g.see(s2c, outOfBand("connectResponse"))
		},
		"no request":  func(g *game) { g.see(s2c, g.response()) },
		"no response": func(g *game) { g.see(c2s, g.request()) },
	} {
		t.Run(name, func(t *testing.T) {
			inBothFormats(t, func(t *testing.T, g *game) {
				handshake(g)
				g.down(g.gamestate("q3dm1", 100, 1))
				g.readable(t)
			})
		})
	}
}

func TestRestarts(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		equal(t, "a copy of the response", g.see(s2c, g.response()).Restarts, false)
		for range 20 {
			g.readable(t)
			g.down("")
		}
		g.see(c2s, g.request())
		equal(t, "a copy of the handshake", g.see(s2c, g.response()).Restarts, false)
		g.readable(t)

		g.reset()
		equal(t, "sequences start again", g.down(g.gamestate("q3dm2", 200, 2)).Restarts, true)
		g.readable(t)

		g.challenge++
		g.reset()
		g.see(c2s, g.request())
		equal(t, "a new challenge", g.see(s2c, g.response()).Restarts, true)
		g.down(g.gamestate("q3dm3", 300, 3))

		g.reset()
		g.see(c2s, g.request())
		g.see(s2c, g.response())
		equal(t, "the client missed the response", g.down(g.gamestate("q3dm3", 300, 4)).Restarts, true)
		g.readable(t)
	})
}

func TestConnectionless(t *testing.T) {
	g := newGame(t, legacy)
	for text, kind := range map[string]string{
		"rcon hunter2 status": "rcon", "RCON hunter2 status": "connectionless", "hunter2": "connectionless",
		"print\nServer is full.\n": "print", "getstatus": "getstatus", "disconnect": "disconnect", "": "connectionless",
	} {
		packet := g.see(c2s, outOfBand(text))
		equal(t, text, packet.Kind, kind)
		equal(t, "closes", packet.Closes, text == "disconnect")
	}
}

func TestRconPasswordIsHidden(t *testing.T) {
	g := newGame(t, ioq3)
	for _, payload := range [][]byte{outOfBand("rcon hunter2 status"), g.client(g.command(c2s, "rcon hunter2 status"))} {
		tree := decode.NewTree(payload)
		text, err := outcome(g.decoder, c2s, payload, tree)
		if text += fmt.Sprint(tree.Nodes); err != nil || strings.Contains(text, "hunter2") || !strings.Contains(text, "rcon") {
			t.Error(text)
		}
	}
}

func TestFragments(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2}, {2, 0, 1}, {0, 0, 1, 0, 2, 2, 1, 0}} {
		inBothFormats(t, func(t *testing.T, g *game) {
			g.join()
			// Padding makes the message exactly two pieces, so the third is empty.
			body := g.command(s2c, "print \"x\"")
			for (len(num(32, 0))+len(body)+len(num(8, 8)))/8+1 < 2600 {
				body += num(8, 1)
			}
			pieces, events := g.serverFragments(body), 0
			equal(t, "last piece", len(pieces[2]), len(pieces[0])-1300)
			for _, part := range order {
				packet := g.see(s2c, pieces[part])
				equal(t, "place", [2]int{int(packet.Seq), packet.Part}, [2]int{2, part})
				events += len(packet.Events)
			}
			equal(t, "events", events, 1)

			pieces = g.serverFragments(body)
			g.see(s2c, pieces[0])
			equal(t, "with a piece missing", g.see(s2c, pieces[2]).Kind, "fragment")
			g.readable(t)
		})
	}
}

func TestVoiceAndDownloads(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		position, data := num(8, 1)+num(32, 2)+num(8, 3), num(16, 3)+chars("a\x00b")
		block := func(number int) stream { return num(8, 6) + num(16, number) }
		for code := range 2 {
			equal(t, "c2s", g.up(num(8, 6+code)+position+chars("12345678")+num(8, 0)+data).Kind, "voice")
			equal(t, "s2c", g.down(num(8, 9+code)+num(16, 4)+position+num(16, 3)+"10"+chars("abc")).Kind, "voice")
		}
		for _, body := range []stream{
			block(0) + num(32, -1) + str("no such file"), block(0) + num(32, 1<<27) + data, block(1) + data,
			block(65535) + data, block(0) + data, block(40000) + data, block(0) + num(32, 3) + data,
		} {
			equal(t, "download", g.down(body).Kind, "download")
		}
	})
}

func TestCommandsAreExactAndKeysCleaned(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		const text = "say 100% \xe9t\xe9\n"
		event := g.up(g.command(c2s, text)).Events[0]
		equal(t, "event", [2]string{event.Name, event.Text}, [2]string{"say", text})
		equal(t, "ack", g.down(g.command(s2c, text)).EventAcks[0], decode.EventAck{ID: 1, Cumulative: true})
		g.readable(t)
		equal(t, "closes", g.up(g.command(c2s, "disconnect")).Closes, true)
	})
}

func TestUncapturedKeyIsUnreadableNotMalformed(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		g.server(g.command(s2c, "print \"unseen\""))
		packet := g.up(g.move(input{tick: 8, yaw: 1}))
		equal(t, "ack", packet.Ack, decode.Ack{Seq: 2})
		equal(t, "advice", strings.Contains(packet.Unreadable, "before joining"), true)
		equal(t, "values", len(packet.Inputs.IDs) > 0 && packet.Inputs.Row(0).Known(1), false)
		g.down(g.command(s2c, "print \"seen\""))
		g.readable(t)
	})
}

func TestMidGame(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.seq, g.serverID = [2]uint32{900, 300}, 100
		for i := range int32(40) {
			packet := g.up(g.command(c2s, "score") + g.move(input{tick: 8 * i, yaw: 7}))
			equal(t, "ack", packet.Ack.Seq, 300)
			equal(t, "advice", strings.Contains(packet.Unreadable, "before joining"), true)
			equal(t, "commands read", len(packet.Events) == 1, g.format == ioq3)
			equal(t, "values", slices.Contains(packet.Inputs.Missing, false), false)
			equal(t, "values marked", len(packet.Inputs.Missing), len(packet.Inputs.Raw))
		}
		if g.format == ioq3 {
			entity := num(10, 9) + "00"
			equal(t, "baseline unknown", g.down(g.snapshot(0, 0, 0, nil, entity)).Snapshots[0].Entities[0].InitialUnknown, true)
			g.down(g.gamestate("q3dm2", 200, 2))
			g.readable(t)
			equal(t, "baseline", g.down(g.snapshot(0, 0, 0, nil, entity)).Snapshots[0].Entities[0].Initial[0], 77)
		}
	})
}

func TestErrorsNameTheField(t *testing.T) {
	entity := num(10, 9) + "00"
	for field, payload := range map[string]func(*game) []byte{
		"sequence":          func(*game) []byte { return []byte{1} },
		"checksum":          func(g *game) []byte { p := g.server(""); p[5]++; return p },
		"fragment length":   func(g *game) []byte { return append(g.serverFragments("")[0], 0) },
		"operation":         func(g *game) []byte { return g.server(num(8, 77)) },
		"id":                func(g *game) []byte { return g.server(num(8, 5) + "00000000100") },
		"text":              func(g *game) []byte { return g.server(g.command(s2c, strings.Repeat("a", 1024))) },
		"baseline distance": func(g *game) []byte { return g.server(g.snapshot(0, 32, 0, nil)) },
		"number":            func(g *game) []byte { return g.server(g.snapshot(0, 0, 0, nil, entity, entity)) },
		"padding":           func(g *game) []byte { return append(g.server(g.gamestate("q3dm2", 100, 2)), 0) },
	} {
		g := newGame(t, ioq3)
		g.join()
		sender := *g
		var failure *decode.Error
		if _, err := outcome(g.decoder, s2c, payload(&sender), nil); !errors.As(err, &failure) || failure.Field != field {
			t.Errorf("%s: got the error %v", field, err)
		}
		g.readable(t)
	}
}
