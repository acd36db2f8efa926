package quake3_test

import (
	"fmt"
	"testing"
)

func (g *game) ids(inputs ...input) string { return fmt.Sprint(g.up(g.move(inputs...)).Inputs.IDs) }

// restart announces a new server id in three parts. The client has yet to use it.
func (g *game) restart(id int) {
	g.down(g.command(s2c, "bcs0 1 \"\\sv_ser\"\n") + g.command(s2c, "bcs1 1 \"verid\\\"\n") + g.command(s2c, fmt.Sprintf("bcs2 1 \"%d\"\n", id)))
}

func TestInputIdentity(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		a, b, c := input{yaw: 1}, input{yaw: 2}, input{yaw: 3}
		equal(t, "loading", g.ids(a, a, b, a), "[{0 0 0} {0 0 1}]")
		equal(t, "shared tick", g.ids(input{8, 1, 0}, input{8, 2, 0}), "[{0 8 0} {0 8 1}]")
		equal(t, "its repeat", g.ids(input{8, 2, 0}, input{8, 3, 0}), "[{0 8 1} {0 8 2}]")
		for tick := range int32(600) {
			g.ids(input{tick: 16 + tick})
		}
		g.down(g.gamestate("q3dm1", g.serverID, g.feed))
		equal(t, "loading the same map again", g.ids(c, b), "[{0 0 2} {0 0 1}]")
		for i := range 600 {
			equal(t, "a long load", g.ids(input{yaw: int32(10 + i)}), fmt.Sprintf("[{0 0 %d}]", 3+i))
		}
	})
}

func TestFeedFollowsTheServerID(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		g.restart(101)
		g.serverID = 101
		g.readable(t)
		equal(t, "after a restart", g.ids(input{tick: 8}), "[{0 8 0}]")

		oldFeed := g.feed
		g.down(g.gamestate("q3dm2", 200, 2))
		equal(t, "on the next map", g.ids(input{tick: 8}), "[{1 8 0}]")
		g.serverID, g.feed = 101, oldFeed
		g.readable(t)

		g.server(g.gamestate("q3dm3", 300, 3))
		inputs := g.up(g.move(input{8, 1, 0})).Inputs
		equal(t, "after an uncaptured gamestate", fmt.Sprint(inputs.IDs, inputs.Row(0).Known(1)), "[{2 8 0}] false")
		equal(t, "its baselines", g.down(g.snapshot(0, 0, 0, nil, num(10, 9)+"00")).Snapshots[0].Entities[0].InitialUnknown, true)
	})
}

func TestRestartCapturedAfterItsAnswer(t *testing.T) {
	g := newGame(t, ioq3)
	g.join()
	g.readable(t)
	announcement := g.server(g.command(s2c, "cs 1 \"\\sv_serverid\\101\"\n"))
	g.serverID = 101
	g.ids(input{tick: 8})
	g.see(s2c, announcement)
	g.readable(t)
}

func TestDamagedServerIDsLoseNoKey(t *testing.T) {
	g := newGame(t, ioq3)
	g.join()
	for id := range int32(20) {
		g.serverID = 500 + id
		g.ids(input{tick: 8})
	}
	g.serverID = 100
	g.readable(t)
	equal(t, "baseline", g.down(g.snapshot(0, 0, 0, nil, num(10, 9)+"00")).Snapshots[0].Entities[0].InitialUnknown, false)
}

// applied returns a snapshot's last input tick, or -1 for none.
func (g *game) applied(distance, flags int, fields player) int64 {
	if snapshot := g.down(g.snapshot(0, distance, flags, fields)).Snapshots[0]; snapshot.HasLastInput {
		return snapshot.LastInput.Tick
	}
	return -1
}

func TestLastInputOnlyWhileItFollowsTheClient(t *testing.T) {
	inBothFormats(t, func(t *testing.T, g *game) {
		g.join()
		g.ids(input{tick: 8}, input{tick: 16}, input{tick: 24})
		equal(t, "in play", g.applied(0, 0, player{commandTime: 8, clientNum: ownSlot}), 8)
		equal(t, "filler", g.applied(1, 2, nil), -1)
		equal(t, "spectating", g.applied(1, 0, player{commandTime: 16, clientNum: 5}), -1)
		equal(t, "still spectating", g.applied(1, 0, nil), -1)
		equal(t, "frozen", g.applied(1, 0, player{moveType: 4, clientNum: ownSlot}), -1)
		equal(t, "intermission", g.applied(1, 0, player{moveType: 5}), -1)
		equal(t, "spawned by the server's clock", g.applied(1, 0, player{commandTime: 19, moveType: 0}), -1)
		equal(t, "dead", g.applied(1, 0, player{commandTime: 24, moveType: 3}), 24)
		for tick := range int32(600) {
			g.ids(input{tick: 32 + tick})
		}
		equal(t, "in a long outage", g.applied(1, 0, nil), 24)

		equal(t, "before a restart", g.applied(1, 0, player{commandTime: 600}), 600)
		g.restart(101)
		equal(t, "under the old server id", g.applied(2, 4, nil), -1)
		g.serverID = 101
		g.ids(input{tick: 700})
		equal(t, "not yet caught up", g.applied(1, 4, nil), -1)
		equal(t, "caught up", g.applied(1, 4, player{commandTime: 700}), 700)
	})
}

func TestLastInputMidGameNeedsProof(t *testing.T) {
	g := newGame(t, ioq3)
	g.seq, g.serverID = [2]uint32{900, 300}, 100
	var got []int64
	for tick := 8; tick <= 40; tick += 8 {
		g.ids(input{tick: int32(tick)})
		got = append(got, g.applied(1, 0, player{commandTime: tick}))
	}
	got = append(got, g.applied(1, 0, player{commandTime: 43}))
	equal(t, "last inputs", fmt.Sprint(got), "[-1 -1 -1 32 40 -1]")
}
