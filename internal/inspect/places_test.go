package inspect_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
)

func TestANameFindsOneConnection(t *testing.T) {
	var connections []*record.Connection
	for i, player := range []string{"Ash", "ash", "bo", "bo", "192.0.2.1", "c1"} {
		client := netip.AddrPortFrom(netip.AddrFrom4([4]byte{192, 0, 2, byte(i + 1)}), 5000)
		connections = append(connections, &record.Connection{Header: record.Header{Conn: i + 1, Client: client}, Player: player})
	}
	connections[2].LaterPorts = []uint16{6000}
	connections[3].Server = netip.MustParseAddrPort("[2001:db8::1]:27500")
	for name, want := range map[inspect.ConnName]int{
		"Ash": 1, "ash": 2, "192.0.2.1": 1, "192.0.2.3:6000": 3, "2001:db8::1": 4, "C2": 2, "c1": 1, "6": 6,
	} {
		if got, err := name.Find(connections); err != nil || got.Conn != want {
			t.Errorf("%s: got %v, %v; want connection %d", name, got, err, want)
		}
	}
	for name, want := range map[inspect.ConnName]string{
		"ASH": "fits 2", "bo": `c3 "bo" (192.0.2.3:5000) and c4 "bo"`, "192.0.2.3:1": "no connection has", "7": "no connection 7",
	} {
		if _, err := name.Find(connections); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestTimesByTheClock(t *testing.T) {
	start := time.Date(2026, 1, 31, 23, 59, 10, 0, time.Local)
	for text, want := range map[string]time.Duration{
		"1:05.5":              65500 * time.Millisecond,
		"@23:59:12.25":        2250 * time.Millisecond,
		"@23:59":              -10 * time.Second,
		"@0:01":               110 * time.Second,
		"@22:59:10":           23 * time.Hour,
		"2026-02-01 00:00:00": 50 * time.Second,
		start.Add(time.Hour).In(time.FixedZone("", -9000)).Format(time.RFC3339): time.Hour,
		strings.ToLower(start.UTC().Format(time.RFC3339)):                       0,
	} {
		when, err := inspect.ParseWhen(text)
		if got := when.Since(start); err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "@", "@12s", "@24:00", "2026-02-30T00:00:00Z", "2026-02-01"} {
		if when, err := inspect.ParseWhen(text); err == nil {
			t.Errorf("%q is read as %v", text, when)
		}
	}
}
