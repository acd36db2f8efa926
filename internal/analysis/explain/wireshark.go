package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// A filter lists up to maxRuns frames or runs of frames. Any more are
	// covered by widenedRuns wider ones.
	maxRuns, widenedRuns = 40, 8
	// maxPorts is how many clients' ports may narrow those down.
	maxPorts = 12

	portsClause = " && udp.port in "
)

// Wireshark says how to find an explanation's frames in that program.
type Wireshark struct {
	// Filter is a display filter, or "" if the frame numbers are not those of one file.
	Filter string `json:"filter,omitzero"`
	// Note says why there is none, or what to know about it.
	Note string `json:"note,omitzero"`
}

// ForgetPorts widens the filter so that it says nothing about anyone's address.
func (w *Wireshark) ForgetPorts() { w.Filter, _, _ = strings.Cut(w.Filter, portsClause) }

// frameRun is consecutive frames, inclusive.
type frameRun struct{ first, last int64 }

// wiresharkFor returns nothing for steps without frames. ports may be nil.
func wiresharkFor(in *inspect.Input, steps []Step, ports []uint16) Wireshark {
	runs := runsOf(steps)
	if len(runs) == 0 {
		return Wireshark{}
	}
	if reason := whyNoFilter(in); reason != "" {
		return Wireshark{Note: "There is no Wireshark filter, since " + reason + "."}
	}
	var note, narrowing string
	if len(runs) > maxRuns {
		runs = widen(runs, widenedRuns)
		note = "The frames are too many to list, so the filter also shows some that lie between them."
		if len(ports) > 0 {
			narrowing = portsClause + "{" + words.Join(ports) + "}"
		}
	}
	terms := make([]string, len(runs))
	for i, run := range runs {
		terms[i] = fmt.Sprint(run.first)
		if run.last > run.first {
			terms[i] = fmt.Sprintf("%d..%d", run.first, run.last)
		}
	}
	return Wireshark{Filter: "frame.number in {" + words.Join(terms) + "}" + narrowing, Note: note}
}

func whyNoFilter(in *inspect.Input) string {
	switch {
	case in.Report != nil:
		if saved := savedIn(in.Report); saved == nil || saved.Wireshark.Filter == "" {
			return "the report does not say that its frame numbers are those of one file"
		}
	case in.Live:
		return "live traffic is in no file; record it with -w, and open that"
	case in.Files > 1:
		return fmt.Sprintf("the frame numbers run on through %d files; `mergecap -a` joins them into one that has the same numbers", in.Files)
	}
	return ""
}

// runsOf returns the steps' frames in order.
func runsOf(steps []Step) (runs []frameRun) {
	var frames []int64
	for _, step := range steps {
		frames = append(frames, step.Frames...)
	}
	slices.Sort(frames)
	for _, frame := range frames {
		switch last := len(runs) - 1; {
		case frame < 1:
		case last >= 0 && frame-1 <= runs[last].last:
			runs[last].last = frame
		default:
			runs = append(runs, frameRun{frame, frame})
		}
	}
	return runs
}

// widen covers the runs with fewer, and leaves open the longest gaps between them.
func widen(runs []frameRun, count int) (wide []frameRun) {
	gapBefore := func(i int) int64 { return runs[i].first - runs[i-1].last }
	var starts []int
	for i := 1; i < len(runs); i++ {
		starts = append(starts, i)
	}
	slices.SortStableFunc(starts, func(a, b int) int { return cmp.Compare(gapBefore(b), gapBefore(a)) })
	starts = starts[:count-1]
	for i, run := range runs {
		if i == 0 || slices.Contains(starts, i) {
			wide = append(wide, run)
		}
		wide[len(wide)-1].last = run.last
	}
	return wide
}

// clientPorts returns ports of which each frame of the steps has one, or nil if
// no short list is sure to do.
func (n *narrator) clientPorts() (ports []uint16) {
	if !n.capture.HasBytes() {
		// Stored records may have stand-ins for the ports.
		return nil
	}
	conns := map[int]bool{}
	for _, step := range n.steps {
		if len(step.Frames) > 0 {
			conns[step.Conn] = true
		}
	}
	for _, f := range n.overview.Findings {
		if len(f.Others) == 0 || !slices.ContainsFunc(n.steps, func(s Step) bool { return s.Finding == f.ID }) {
			continue
		}
		conns[f.Conn] = true
		for _, other := range f.Others {
			conns[other] = true
		}
	}
	for conn := range conns {
		c := n.overview.Connection(conn)
		if c == nil || hasMoved(c, n.overview.Findings) {
			return nil
		}
		ports = append(ports, c.Client.Port())
	}
	slices.Sort(ports)
	ports = slices.Compact(ports)
	if len(ports) > maxPorts {
		return nil
	}
	return ports
}

func hasMoved(c *record.Connection, findings []*record.Finding) bool {
	return len(c.LaterPorts) > 0 || slices.ContainsFunc(findings, func(f *record.Finding) bool {
		return f.Conn == c.Conn && f.Kind == record.KindAddressChange
	})
}
