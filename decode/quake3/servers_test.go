package quake3_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/corpustest"
)

func TestDownloadEndsWithTwoMarkers(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		// The lengths put the markers at every place in a byte.
		for size := range 40 {
			block := num(8, 6) + num(16, 1+size) + num(16, size) + chars("The quick brown fox jumps over the lazy dog"[:size])
			equal(t, "two markers", g.down(block+num(8, 8)).Kind, "download")
			equal(t, "one marker", g.down(block).Kind, "download")
		}
	})
}

func TestColourCodes(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		packet := g.down(g.command(s2c, fmt.Sprintf(`cs %d "n\^xRed^ZOne^^1!^_^"`, 544+ownSlot)))
		equal(t, "name", packet.Settings.Player, "RedOne^!^_^")
	})
}

func TestFixedMovesAreRoundedUp(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		g.ids(input{tick: 13}, input{tick: 25}, input{tick: 30}, input{tick: 60})
		equal(t, "not fixed", g.applied(0, 0, player{commandTime: 22, clientNum: ownSlot}), -1)
		g.down(g.command(s2c, fmt.Sprintf(`cs 1 "\sv_serverid\%d\pmove_fixed\1\pmove_msec\11"`, g.serverID)))
		equal(t, "rounded", g.applied(0, 0, player{commandTime: 22, clientNum: ownSlot}), 13)
		equal(t, "again", g.applied(1, 0, nil), 13)
		equal(t, "the first of two", g.applied(1, 0, player{commandTime: 33}), 25)
		equal(t, "no usercmd rounds to it", g.applied(1, 0, player{commandTime: 55}), -1)
		equal(t, "not a multiple", g.applied(1, 0, player{commandTime: 62}), -1)
	})
}

func TestDroppingAClientReusesIDs(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		command := func(id int, text string) stream { return num(8, 5) + num(32, id) + str(text) }
		g.down(command(1, "chat one"))
		late := g.server(command(1, "chat one"))
		equal(t, "a damaged resend replaces", g.down(command(1, "chat 0ne")).Events[0].Replaces, false)
		kick := command(1, "print kicked") + command(2, "disconnect")
		equal(t, "the kick replaces", g.down(kick).Events[0].Replaces, true)
		equal(t, "late events", len(g.see(s2c, late).Events), 0)
		equal(t, "its resend replaces", g.down(kick).Events[0].Replaces, false)
	})
}

func TestRealServers(t *testing.T) {
	connectionOf := func(t *testing.T, path string) *record.Connection {
		a := analyse(t, load(t, path))
		a.requireNoErrors(t)
		return a.connections[0]
	}
	t.Run("download", func(t *testing.T) {
		c := connectionOf(t, corpustest.Path(t, "cases/q3-download-ioq3.pcap"))
		equal(t, "malformed", c.S2C.Malformed, 0)
		equal(t, "missing", c.S2C.Fates.Missing+c.S2C.Fates.LostBefore, 0)
	})
	t.Run("colour letter", func(t *testing.T) {
		equal(t, "player", connectionOf(t, corpustest.Path(t, "cases/q3-colour-letter.pcap")).Player, "RedOne")
	})
	t.Run("pmove_fixed", func(t *testing.T) {
		c := connectionOf(t, corpustest.Path(t, "cases/q3-pmove-fixed.pcap"))
		// As on any server, a usercmd that falls between two snapshots stays unknown.
		if c.RTT == nil || c.Inputs.Arrived < 90 || c.Inputs.Lost > 0 {
			t.Errorf("inputs %+v, round trip %+v", c.Inputs, c.RTT)
		}
	})
}

func TestKickIsNoResend(t *testing.T) {
	datagrams := replayed(load(t, "testdata/kick.pcap.gz"))
	var got []string
	options := dissect.Options{Games: []dissect.Game{{Protocol: quake3.New()}}}
	err := dissect.Run(t.Context(), &datagrams, options, func(rec record.Record) error {
		if e, ok := rec.(*record.Event); ok && e.Dir == s2c && e.ID == 4 {
			got = append(got, fmt.Sprint(e.Name, " ", e.Sends, " ", e.AckFrame))
		}
		return nil
	})
	slices.Sort(got)
	if want := []string{"chat 10 0", "print 40 272"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the events with id 4 are %q, want %q (error %v)", got, want, err)
	}
}
