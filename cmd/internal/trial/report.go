package trial

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Report words the outcome. fits says that the game's traffic was recognised and
// that all its datagrams decoded, or with a frame, that it did.
func (t *Trial) Report() (report string, fits bool, err error) {
	var out strings.Builder
	switch {
	case t.shown != nil:
		t.shown.write(&out, "Frame", 0)
		return out.String(), t.shown.err == nil, nil
	case t.frame != 0:
		return "", false, fmt.Errorf("frame %d is not a whole UDP datagram", t.frame)
	case t.connections > 0:
		fmt.Fprintf(&out, "%s recognised as %s.\n", words.Count(t.connections, "connection"), t.description.Traits().Name)
		if t.other > 0 {
			fmt.Fprintf(&out, "%s not recognised, such as %s to %s.\n", words.Count(t.other, "other UDP flow"), t.closest.client, t.closest.server)
		}
		t.recognised.writeTable(&out)
		out.WriteString("\n" + t.analyses())
		t.writeDoubts(&out)
		t.recognised.writeFailure(&out)
		fits = t.recognised.failed == 0
		if why := t.tooLittle(); fits && why != "" {
			fmt.Fprintf(&out, "\nToo little was decoded to tell whether the description fits: %s.\n", why)
			fits = false
		}
	case t.closest != nil:
		fmt.Fprintf(&out, "No flow is recognised. The closest of %d is %s to %s.\n", t.other, t.closest.client, t.closest.server)
		t.closest.writeTable(&out)
		if t.closest.decoded > 3*t.closest.failed {
			out.WriteString("\nIt decodes, yet detection is not convinced. Check with --frame that the sequence counts up in\n" +
				"small steps; a const or a server_port helps with a short flow.\n")
		}
		out.WriteString("\n" + t.analyses())
		t.closest.writeFailure(&out)
	default:
		return "", false, errors.New("there is no UDP traffic to try the description on")
	}
	return out.String(), fits, nil
}

// doubtHints says what to check for each finding that is likelier to come from
// a description, which decodes but means the wrong thing, than from the game.
var doubtHints = map[record.Kind]string{
	record.KindHistoryConflict: "order, key_order and the role of the tick; a field that differs between copies needs keep: false",
	record.KindAckInvalid:      "the roles sequence and ack, and what the ack holds before any packet has arrived",
	record.KindBaselineInvalid: "the baseline's role, ack_order and includes_ack",
	record.KindBaselineMissing: "the baseline's role and its value for none, unless the capture starts mid-game",
}

func (t *Trial) writeDoubts(out *strings.Builder) {
	if t.strayAcks != "" {
		fmt.Fprintf(out, "\nWarning: %s.\nThe role ack is for the newest packet received. If this field acks events, give it the role event_ack.\n", t.strayAcks)
	}
	if t.results.parts > 0 && t.results.wholes == 0 {
		out.WriteString("\nWarning: no snapshot got all its parts.\nCheck snapshot_parts. Beside last_part, snapshot_part must count from 0.\n")
	}
	if len(t.doubts) > 0 {
		out.WriteString("\nFindings that a mistake in the description can cause\n")
	}
	for _, kind := range slices.Sorted(maps.Keys(t.doubts)) {
		fmt.Fprintf(out, "  %d %s: check %s\n", t.doubts[kind], kind, doubtHints[kind])
	}
}

func (t *tally) writeTable(out *strings.Builder) {
	fmt.Fprintf(out, "%d of %s decoded.\n", t.decoded, words.Count(t.decoded+t.failed, "datagram"))
	if t.truncated > 0 {
		fmt.Fprintf(out, "%d more were cut short by the capture's snap length.\n", t.truncated)
	}
	if t.duplicates > 0 {
		fmt.Fprintf(out, "%d more are duplicates.\n", t.duplicates)
	}
	if t.others > 0 {
		fmt.Fprintf(out, "%d more are other traffic, such as STUN, or were coalesced by UDP offload.\n", t.others)
	}
	if t.noted > 0 {
		fmt.Fprintf(out, "%d of them only in part. %s\n", t.noted, words.Printable(t.note))
	}
	if len(t.rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\n  message\tfrom\tdatagrams\t   bytes\tdescribed\n")
	for _, m := range slices.SortedFunc(maps.Keys(t.rows), func(a, b message) int {
		return cmp.Or(cmp.Compare(a.dir, b.dir), cmp.Compare(a.kind, b.kind))
	}) {
		r := t.rows[m]
		// Rounding down keeps 100% for what has no undescribed byte.
		bits := max(8*r.bytes, r.undescribedBits, 1)
		fmt.Fprintf(table, "  %s\t%s\t%9d\t%8d\t%8d%%\n", words.Printable(m.kind), words.Sender(m.dir), r.datagrams, r.bytes, 100*(bits-r.undescribedBits)/bits)
	}
	_ = table.Flush()
}

func (t *tally) writeFailure(out *strings.Builder) {
	const lastFields = 30
	if t.firstFailure != nil {
		t.firstFailure.write(out, "\nFirst failure: frame", lastFields)
	}
}

// write shows a datagram and its fields: all of them, or only the last few.
func (s *sample) write(out *strings.Builder, heading string, most int) {
	fmt.Fprintf(out, "%s %d, from the %s (%s to %s), %s\n", heading, s.frame, words.Sender(s.dir), s.src, s.dst,
		words.Count(len(s.tree.Buffers[0].Data), "byte"))
	if s.err != nil {
		fmt.Fprintf(out, "  %s\n", words.Printable(s.err.Error()))
	}
	if s.duplicate {
		out.WriteString("  It is a duplicate of an earlier datagram.\n")
	}
	nodes := s.tree.Nodes
	var lines strings.Builder
	table := tabwriter.NewWriter(&lines, 0, 0, 2, ' ', 0)
	if len(nodes) > 0 {
		fmt.Fprintf(table, "\n  %6s  %5s  field\tvalue\n", "bit", "bits")
	}
	if most > 0 && len(nodes) > most {
		fmt.Fprintf(table, "%17s(%d before these)\tsee --frame %d\n", "", len(nodes)-most, s.frame)
		nodes = nodes[len(nodes)-most:]
	}
	buffer := 0
	for _, node := range nodes {
		if node.Buffer != buffer {
			buffer = node.Buffer
			fmt.Fprintf(table, "%17s(in the %s bytes)\t\n", "", s.tree.Buffers[buffer].Name)
		}
		fmt.Fprintf(table, "  %6d  %5d  %s%s\t%s\n", node.Start, node.End-node.Start,
			strings.Repeat("  ", node.Depth), words.Printable(node.Name), words.Printable(node.Value))
	}
	_ = table.Flush()
	for line := range strings.Lines(lines.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	if located, ok := errors.AsType[*decode.Error](s.err); ok {
		s.writeBytes(out, located)
	}
}

// writeBytes shows the bytes at which reading stopped.
func (s *sample) writeBytes(out *strings.Builder, at *decode.Error) {
	const most = 16
	var data []byte
	for i, buffer := range s.tree.Buffers {
		if buffer.Name == at.Buffer || (i == 0 && at.Buffer == "") {
			data = buffer.Data
		}
	}
	if first := at.Bit / 8; first >= 0 && first < len(data) {
		fmt.Fprintf(out, "\n  From byte %d: % x\n", first, data[first:min(first+most, len(data))])
	}
}
