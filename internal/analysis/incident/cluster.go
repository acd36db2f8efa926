package incident

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/tickscope/tickscope/dissect/record"
)

const (
	// Two connections in trouble together happen too easily to mean anything.
	fewestConns = 3
	// falseAlarm is the accepted chance that independent trouble of one class
	// passes for an incident, anywhere in a capture.
	falseAlarm = 1e-3
	// Trouble that hits this share of a crowd is left out of its usual rate, or
	// repeated incidents would hide each other.
	nearlyAll = 0.8
	// A burst loses at least this share of what was sent during it.
	burstDensity = 0.6
	// A path that is always lossy has shown that within settlingTime seconds.
	settlingTime = 10
)

// class is trouble whose onsets are compared with each other.
type class int

const (
	classServerStall class = iota
	classServerSlow
	classJitter
	classOutage
	classSilence
	classLastingLoss
	classLatency
	classInputs
	classDesync
	classGap
	classes
)

// rule says that onsets within window seconds are at once, if they hit share of the crowd.
type rule struct {
	trouble       string
	window, share float64
	// certain says that each finding already names something that connections share,
	// so that two are enough, and chance need not be ruled out.
	certain bool
}

var rules = [classes]rule{
	classServerStall: {trouble: "stopped ticking", window: 1, certain: true},
	classServerSlow:  {trouble: "ticked too slowly", window: 3, certain: true},
	classJitter:      {trouble: "began to send a value that flips back and forth", window: 1, certain: true},
	classOutage:      {trouble: "a burst of loss", window: 0.5, share: 0.1},
	classSilence:     {trouble: "silence", window: 0.5, share: 0.1},
	classLastingLoss: {trouble: "lasting loss", window: 2, share: 0.5},
	classLatency:     {trouble: "a latency spike", window: 1, share: 0.1},
	classInputs:      {trouble: "lost inputs", window: 0.5, share: 0.1},
	classDesync:      {trouble: "a desync", window: 0.5, share: 0.1},
	classGap:         {window: 0.5, share: 0.5, certain: true},
}

func classify(f *record.Finding, c *record.Connection) (_ class, ok bool) {
	switch f.Kind {
	case record.KindPacketLoss:
		if f.Dir != nil && float64(f.Count) >= burstDensity*c.Traffic(*f.Dir).Rate*(f.EndTime-f.Time) {
			return classOutage, true
		}
		// Lossy clients all begin to lose when the capture begins.
		return classLastingLoss, f.Time-c.Time > settlingTime
	case record.KindServerStall:
		return classServerStall, true
	case record.KindServerSlow:
		return classServerSlow, true
	case record.KindEntityJitter:
		return classJitter, true
	case record.KindSilence:
		return classSilence, true
	case record.KindLatencySpike:
		return classLatency, true
	case record.KindInputLost:
		return classInputs, true
	case record.KindDesync:
		return classDesync, true
	case record.KindCaptureGap:
		return classGap, true
	default:
		return 0, false
	}
}

// crowd is connections that can suffer together.
type crowd struct {
	starts, ends []float64
	// seconds is how long they were open, all added up.
	seconds  float64
	findings [classes][]*record.Finding
}

func (c *crowd) join(conn *record.Connection) {
	c.starts, c.ends = append(c.starts, conn.Time), append(c.ends, conn.EndTime)
	c.seconds += conn.EndTime - conn.Time
}

func (c *crowd) add(class class, f *record.Finding) { c.findings[class] = append(c.findings[class], f) }

// active counts the connections that were open at any time from one to another.
func (c *crowd) active(from, to float64) int {
	begun := sort.Search(len(c.starts), func(i int) bool { return c.starts[i] > to })
	return begun - sort.SearchFloat64s(c.ends, from)
}

// cluster is findings that began together.
type cluster struct {
	start, lastOnset float64
	active           int
	classes          [classes]bool
	findings         []*record.Finding
}

// clusters returns the crowd's incidents. Classes that strike together are one.
func (c *crowd) clusters() (merged []cluster) {
	slices.Sort(c.starts)
	slices.Sort(c.ends)
	var all []cluster
	for class := range classes {
		all = append(all, c.clustersOf(class)...)
	}
	slices.SortStableFunc(all, func(a, b cluster) int { return cmp.Compare(a.start, b.start) })
	until := math.Inf(-1)
	for _, next := range all {
		if next.start > until {
			merged = append(merged, cluster{start: next.start})
		}
		last := &merged[len(merged)-1]
		last.active, last.findings = max(last.active, next.active), append(last.findings, next.findings...)
		for class, hit := range next.classes {
			last.classes[class] = last.classes[class] || hit
		}
		until = max(until, next.reach())
	}
	return merged
}

// reach is the latest time at which other trouble is part of the same incident.
// A stall shows as a latency spike only once it is over.
func (c *cluster) reach() float64 {
	end := math.Inf(1)
	for _, f := range c.findings {
		end = min(end, f.EndTime)
	}
	if c.classes[classLastingLoss] || c.classes[classServerSlow] || c.classes[classJitter] || c.classes[classGap] {
		end = c.start
	}
	return max(end, c.lastOnset) + 0.5
}

// window is the findings from one onset up to, but without, the one at end.
type window struct{ end, conns, active int }

func (c *crowd) clustersOf(class class) (found []cluster) {
	findings, rule := c.findings[class], rules[class]
	slices.SortFunc(findings, func(a, b *record.Finding) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Conn, b.Conn))
	})
	windows := c.windows(findings, rule.window)
	// ordinary[i] counts the onsets before i that did not hit nearly all.
	ordinary, crowdedUntil := make([]int, len(findings)+1), 0
	for i, w := range windows {
		if w.conns >= fewestConns && float64(w.conns) >= nearlyAll*float64(w.active) {
			crowdedUntil = w.end
		}
		if ordinary[i+1] = ordinary[i]; i >= crowdedUntil {
			ordinary[i+1]++
		}
	}

	taken := 0
	for i, w := range windows {
		enough := w.conns >= fewestConns || (rule.certain && w.conns > 1)
		if !enough || float64(w.conns) < rule.share*float64(w.active) {
			continue
		}
		elsewhere := ordinary[len(findings)] - (ordinary[w.end] - ordinary[i])
		// One more than was seen, since a short capture cannot prove trouble rare.
		usual := float64(elsewhere+1) * rule.window / max(c.seconds-float64(w.active)*rule.window, rule.window)
		// The first onset is given, and every onset is a try.
		if !rule.certain && chanceOfAtLeast(w.conns-1, w.active-1, usual)*float64(len(findings)) > falseAlarm {
			continue
		}
		if i >= taken {
			found = append(found, cluster{start: findings[i].Time})
		}
		last := &found[len(found)-1]
		last.classes[class], last.active, last.lastOnset = true, max(last.active, w.active), findings[w.end-1].Time
		last.findings = append(last.findings, findings[max(i, taken):w.end]...)
		taken = w.end
	}
	return found
}

// windows returns the window that starts at each of the findings, which are in order of time.
func (c *crowd) windows(findings []*record.Finding, length float64) []window {
	windows, inside, end := make([]window, len(findings)), map[int]int{}, 0
	for i, f := range findings {
		for ; end <= i || end < len(findings) && findings[end].Time <= f.Time+length; end++ {
			inside[findings[end].Conn]++
		}
		windows[i] = window{end: end, conns: len(inside), active: max(c.active(f.Time, f.Time+length), len(inside))}
		if inside[f.Conn]--; inside[f.Conn] == 0 {
			delete(inside, f.Conn)
		}
	}
	return windows
}

// chanceOfAtLeast is Chernoff's upper bound on k or more hits in n tries of chance p.
func chanceOfAtLeast(k, n int, p float64) float64 {
	share := float64(k) / float64(n)
	if share <= p {
		return 1
	}
	divergence := share * math.Log(share/p)
	if k < n {
		divergence += (1 - share) * math.Log((1-share)/(1-p))
	}
	return math.Exp(-float64(n) * divergence)
}
