package capture

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Host is a network or one address, and optionally one port there.
type Host struct {
	network netip.Prefix
	// port is 0 for any.
	port uint16
}

// ParseHost reads "192.0.2.7", "192.0.2.7:50001", "192.0.2.0/24", or the like for IPv6.
func ParseHost(text string) (Host, error) {
	if network, err := netip.ParsePrefix(text); err == nil {
		return Host{network: network.Masked()}, nil
	}
	end, err := netip.ParseAddrPort(text)
	if err == nil && end.Port() != 0 {
		return hostAt(end.Addr(), end.Port()), nil
	}
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"))
	if err != nil {
		return Host{}, errors.New("write an IP address, such as 192.0.2.7, 192.0.2.7:50001, [2001:db8::7]:50001 or 192.0.2.0/24; names are not looked up")
	}
	return hostAt(address, 0), nil
}

func hostAt(address netip.Addr, port uint16) Host {
	address = address.Unmap()
	return Host{netip.PrefixFrom(address, address.BitLen()), port}
}

// Has reports whether one end of a datagram is at the host. A port of 0 is unknown, and may be any.
func (h Host) Has(end netip.AddrPort) bool {
	portFits := h.port == 0 || end.Port() == 0 || h.port == end.Port()
	return portFits && h.network.Contains(end.Addr().Unmap())
}

func (h Host) String() string {
	switch {
	case h.port != 0:
		return netip.AddrPortFrom(h.network.Addr(), h.port).String()
	case h.network.IsSingleIP():
		return h.network.Addr().String()
	}
	return h.network.String()
}

// Traffic is the datagrams from or to any of Hosts that are also from or to any of
// Ports. An empty list allows all. In a tunnel, the innermost addresses count.
type Traffic struct {
	Hosts []Host
	Ports []uint16
}

// IsAll reports whether no traffic is left out.
func (t Traffic) IsAll() bool { return len(t.Hosts) == 0 && len(t.Ports) == 0 }

// has takes two ports of 0 as unknown, as they are in an IP fragment.
func (t Traffic) has(src, dst netip.AddrPort) bool {
	anyPort := len(t.Ports) == 0 || (src.Port() == 0 && dst.Port() == 0)
	if !anyPort && !slices.Contains(t.Ports, src.Port()) && !slices.Contains(t.Ports, dst.Port()) {
		return false
	}
	for _, host := range t.Hosts {
		if host.Has(src) || host.Has(dst) {
			return true
		}
	}
	return len(t.Hosts) == 0
}

// String returns the like of "host 192.0.2.7 and port 27500 or 27501".
func (t Traffic) String() string {
	var parts []string
	if len(t.Hosts) > 0 {
		parts = append(parts, "host "+strings.Join(words.Strings(t.Hosts...), " or "))
	}
	if len(t.Ports) > 0 {
		parts = append(parts, "port "+strings.Join(words.Strings(t.Ports...), " or "))
	}
	return strings.Join(parts, " and ")
}

// ErrNoMatch is wrapped by the error for a capture that has none of the chosen traffic.
var ErrNoMatch = errors.New("no UDP traffic")

// maxExamples is how many flows the error for no match names.
const maxExamples = 5

// trafficFilter drops the datagrams that were not asked for.
type trafficFilter struct {
	wanted  Traffic
	dropped int64
	// examples are the ends of the first flows that were dropped, and one more if there are others.
	examples [][2]netip.AddrPort

	// lastKept and lastSeen are the times of the last datagram that was kept, and of
	// the last of all. longestPause is the longest between two datagrams since lastKept.
	lastKept, lastSeen, longestPause time.Duration
}

// keeps reports whether a datagram is wanted, and then sets its LeftOut.
func (f *trafficFilter) keeps(datagram *decode.Datagram) bool {
	f.longestPause = max(f.longestPause, datagram.Elapsed-f.lastSeen)
	f.lastSeen = datagram.Elapsed
	if !f.wanted.has(datagram.Src, datagram.Dst) {
		f.dropped++
		if len(f.examples) <= maxExamples {
			f.addExample(datagram.Src, datagram.Dst)
		}
		return false
	}
	datagram.LeftOut = max(datagram.Elapsed-f.lastKept-f.longestPause, 0)
	f.lastKept = datagram.Elapsed
	f.longestPause = 0
	return true
}

func (f *trafficFilter) addExample(src, dst netip.AddrPort) {
	flow := [2]netip.AddrPort{src, dst}
	reverse := [2]netip.AddrPort{dst, src}
	if !slices.Contains(f.examples, flow) && !slices.Contains(f.examples, reverse) {
		f.examples = append(f.examples, flow)
	}
}

// noMatch says what the capture has instead.
func (f *trafficFilter) noMatch(name string) error {
	var flows string
	for _, flow := range f.examples[:min(len(f.examples), maxExamples)] {
		flows += fmt.Sprintf("\n  %v and %v", flow[0], flow[1])
	}
	if len(f.examples) > maxExamples {
		flows += "\n  and others, which `tickscope summary` lists"
	}
	if flows != "" {
		flows = "; it has traffic between" + flows
	}
	return fmt.Errorf("%s has %w of %v%s", name, ErrNoMatch, f.wanted, flows)
}

// Only makes the reader drop all other traffic, before it is copied anywhere. Frame
// numbers and times stay those of the whole capture. Call it before the first Next.
func (r *Reader) Only(wanted Traffic) {
	if !wanted.IsAll() {
		r.filter = &trafficFilter{wanted: wanted}
		r.decoder.WatchFragments(wanted.has)
	}
}

// Dropped returns how many datagrams [Reader.Only] has left out so far.
func (r *Reader) Dropped() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.filter == nil {
		return 0
	}
	return r.filter.dropped
}
