package inspect

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/text/words"
)

// maxListed is how many connections an error about a name lists.
const maxListed = 10

// ConnName is what a user calls a connection: "2", "c2", the player's name, or
// the address of one end, with or without the port.
type ConnName string

// Number returns the connection's number, if that is what the name is.
func (n ConnName) Number() (conn int, ok bool) {
	digits := strings.TrimPrefix(strings.ToLower(string(n)), "c")
	conn, err := strconv.Atoi(digits)
	return conn, err == nil
}

// Find returns the one connection that has the name. Its error lists those that there are.
func (n ConnName) Find(connections []*record.Connection) (*record.Connection, error) {
	for _, fits := range n.readings() {
		var found []*record.Connection
		for _, c := range connections {
			if fits(c) {
				found = append(found, c)
			}
		}
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return nil, fmt.Errorf("%q fits %d connections, so choose by number: %s", n, len(found), listConnections(found))
		}
	}
	return nil, AbsentError{Err: n.unknown(connections)}
}

// AbsentError says that a capture, which may be sound, lacks the connection or the time that was asked for.
type AbsentError struct{ Err error }

func (e AbsentError) Error() string { return e.Err.Error() }

// readings returns the tests for what the name may mean, the likeliest first.
func (n ConnName) readings() []func(*record.Connection) bool {
	if conn, ok := n.Number(); ok {
		return []func(*record.Connection) bool{func(c *record.Connection) bool { return c.Conn == conn }}
	}
	name := string(n)
	host, err := capture.ParseHost(name)
	isAddress := err == nil
	// Addresses come first, since a player may take another's address for a name.
	return []func(*record.Connection) bool{
		func(c *record.Connection) bool { return isAddress && isClient(c, host) },
		func(c *record.Connection) bool { return isAddress && host.Has(c.Server) },
		func(c *record.Connection) bool { return c.Player == name },
		func(c *record.Connection) bool { return strings.EqualFold(c.Player, name) },
	}
}

func isClient(c *record.Connection, host capture.Host) bool {
	movedThere := slices.ContainsFunc(c.LaterPorts, func(port uint16) bool { return host.Has(netip.AddrPortFrom(c.Client.Addr(), port)) })
	return host.Has(c.Client) || movedThere
}

func (n ConnName) unknown(connections []*record.Connection) error {
	if conn, ok := n.Number(); ok {
		return fmt.Errorf("there is no connection %d", conn)
	}
	missing := fmt.Sprintf("no connection has the player or address %q", n)
	var players []string
	for _, c := range connections {
		if c.Player != "" {
			players = append(players, c.Player)
		}
	}
	const maxEdits = 2
	if similar := words.Closest(string(n), players, maxEdits); similar != "" {
		missing += fmt.Sprintf(" (did you mean %q?)", similar)
	}
	if len(connections) == 0 {
		return fmt.Errorf("%s; the capture has no connections", missing)
	}
	if len(players) == 0 {
		missing += ", and none states a player's name"
	}
	// Games come before the flows that are not recognised.
	games := Recognised(connections)
	if len(games) == 0 {
		games = connections
	}
	return fmt.Errorf("%s; the capture has %s", missing, listConnections(games))
}

func listConnections(connections []*record.Connection) string {
	byNumber := slices.SortedFunc(slices.Values(connections), func(a, b *record.Connection) int { return cmp.Compare(a.Conn, b.Conn) })
	var items []string
	for _, c := range byNumber {
		item := fmt.Sprintf("c%d", c.Conn)
		if c.Player != "" {
			item += fmt.Sprintf(" %q", c.Player)
		}
		items = append(items, fmt.Sprintf("%s (%v)", item, c.Client))
	}
	return words.ShortList(items, maxListed)
}
