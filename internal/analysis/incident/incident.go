// Package incident finds trouble that hit many connections at once, so that it
// can be shown as one event rather than as a finding for each.
package incident

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Side says where an incident arose.
type Side string

// The sides.
const (
	// SideServer is the server, or a network that its clients share.
	SideServer Side = "server"
	// SideCapture is the capture, which missed packets that the game got.
	SideCapture Side = "capture"
)

// Incident is trouble that began on more connections at once than chance explains.
type Incident struct {
	Side Side `json:"side"`
	// Server is not set for the capture's own incidents.
	Server  netip.AddrPort `json:"server,omitzero"`
	Message string         `json:"message"`
	Time    float64        `json:"time"`
	EndTime float64        `json:"end_time"`
	// Kinds are those of its findings, the most pressing first.
	Kinds []record.Kind `json:"kinds"`
	// Conns are the connections that were hit, of Active that were open.
	Conns  []int `json:"conns"`
	Active int   `json:"active"`
	// Findings holds the ids of the settled findings and of their effects.
	Findings []int `json:"findings"`
}

// Includes reports whether a finding is part of the incident.
func (in *Incident) Includes(f *record.Finding) bool {
	_, found := slices.BinarySearch(in.Findings, f.ID)
	return found
}

// Find returns the incidents among a capture's findings, in order of time.
func Find(connections []*record.Connection, findings []*record.Finding) []Incident {
	everyone, servers := &crowd{}, map[netip.AddrPort]*crowd{}
	byNumber := map[int]*record.Connection{}
	for _, c := range connections {
		if c.Protocol == record.UnknownProtocol {
			continue
		}
		if servers[c.Server] == nil {
			servers[c.Server] = &crowd{}
		}
		byNumber[c.Conn] = c
		servers[c.Server].join(c)
		everyone.join(c)
	}
	effects := map[int][]*record.Finding{}
	for _, f := range findings {
		if f.Cause != 0 {
			effects[f.Cause] = append(effects[f.Cause], f)
		}
		if c := byNumber[f.Conn]; c == nil {
			continue
		} else if class, ok := classify(f, c); ok && class == classGap {
			everyone.add(class, f)
		} else if ok {
			servers[c.Server].add(class, f)
		}
	}

	var incidents []Incident
	causes := newTree(findings)
	collect := func(side Side, server netip.AddrPort, c *crowd) {
		for _, found := range c.clusters() {
			in := Incident{Side: side, Server: server, Time: found.start, Active: found.active}
			in.gather(found.findings, effects)
			in.Message = in.describe(found.classes, byNumber, causes.sharedRoot(found.findings))
			incidents = append(incidents, in)
		}
	}
	collect(SideCapture, netip.AddrPort{}, everyone)
	for server, c := range servers {
		collect(SideServer, server, c)
	}
	slices.SortFunc(incidents, func(a, b Incident) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), a.Server.Compare(b.Server))
	})
	return incidents
}

// gather fills in what the findings and their effects add up to.
func (in *Incident) gather(findings []*record.Finding, effects map[int][]*record.Finding) {
	conns, ids, kinds := map[int]bool{}, map[int]bool{}, map[record.Kind]bool{}
	for _, f := range findings {
		in.EndTime, conns[f.Conn] = max(in.EndTime, f.EndTime), true
	}
	for queue := slices.Clone(findings); len(queue) > 0; queue = queue[1:] {
		f := queue[0]
		if kinds[f.Kind] = true; f.ID != 0 && !ids[f.ID] {
			ids[f.ID] = true
			queue = append(queue, effects[f.ID]...)
		}
	}
	in.Conns, in.Findings = slices.Sorted(maps.Keys(conns)), slices.AppendSeq([]int{}, maps.Keys(ids))
	slices.Sort(in.Findings)
	in.Kinds = slices.DeleteFunc(record.Kinds(), func(kind record.Kind) bool { return !kinds[kind] })
	in.Active = max(in.Active, len(in.Conns))
}

// describe takes the finding that led to all of the incident's, or nil.
func (in *Incident) describe(hit [classes]bool, connections map[int]*record.Connection, root *record.Finding) string {
	who := fmt.Sprintf("%d of %d connections", len(in.Conns), in.Active)
	if len(in.Conns) == in.Active {
		who = fmt.Sprintf("all %d connections", in.Active)
	}
	when := words.Clock(in.Time)
	if in.Side == SideCapture {
		return fmt.Sprintf("At %s the capture missed packets of %s at once: that is the capture's fault, not the server's or the network's.", when, who)
	}
	for _, class := range []class{classServerStall, classServerSlow, classJitter} {
		if hit[class] {
			return fmt.Sprintf("At %s the server %s %s, as %s show.", when, in.Server, rules[class].trouble, who)
		}
	}
	var troubles []string
	for class, rule := range rules {
		if hit[class] {
			troubles = append(troubles, rule.trouble)
		}
	}
	if root != nil {
		return fmt.Sprintf("At %s, %s to %s had %s at once, which follows from the %s on connection %d.",
			when, who, in.Server, words.List(troubles), root.Kind, root.Conn)
	}
	first := connections[in.Conns[0]].Client.Addr()
	oneAddress := !slices.ContainsFunc(in.Conns, func(conn int) bool { return connections[conn].Client.Addr() != first })
	suspect := "the server or its network"
	switch {
	case len(troubles) == 1 && hit[classDesync]:
		suspect = "the server"
	case oneAddress:
		suspect = "the server or the one address that these clients share"
	case 2*len(in.Conns) <= in.Active:
		suspect = "the server or a path that these clients share"
	}
	return fmt.Sprintf("At %s, %s to %s had %s at once, which points to %s.", when, who, in.Server, words.List(troubles), suspect)
}
