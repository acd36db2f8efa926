package headers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/internal/stream/infer"
)

// Draft returns a description of what the study found.
func (s *Study) Draft(serverPort uint16) string {
	// A description has one width for the sequences of both directions.
	seqBits := 64
	for _, side := range s.Sides {
		if side.Sequence.Found() {
			seqBits = min(seqBits, side.Sequence.Bits)
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "# A draft by `tickscope infer`. Check it with `tickscope try`, and go on with\n"+
		"# docs/guides/describe-a-protocol.md. The widths of counters that never wrapped are guesses.\n"+
		"version: 1\nserver_port: %d\n\nlayout:\n", serverPort)
	for dir, sender := range []string{"client", "server"} {
		fmt.Fprintf(&out, "  - if: sender == %s\n    then:\n", sender)
		for _, line := range s.Sides[dir].draft(seqBits) {
			out.WriteString("      " + line + "\n")
		}
	}
	return out.String()
}

// piece is a field of the draft, and what it is for.
type piece struct {
	Role
	keys []string
}

func (s *Side) draft(seqBits int) []string {
	pieces, condition := s.pieces(seqBits)
	if len(pieces) == 0 {
		// A message type is the likeliest thing to start from.
		pieces = []piece{{Role: Role{"first_byte", infer.Field{Bits: 8}}}}
	}
	// Roles must wait until the bytes are read that say whether they hold.
	var deferred []string
	for i := range pieces {
		if p := &pieces[i]; condition != "" && len(p.keys) > 0 {
			deferred = append(deferred, p.asComputed())
			p.Name = "raw_" + p.Name
			p.keys = nil
		}
	}
	lines, end := s.layOut(pieces)
	if len(deferred) > 0 {
		lines = slices.Concat(lines, []string{"# Other datagrams, such as a handshake's, have no such header.", "- if: " + condition, "  then:"}, indent(deferred))
	}
	if s.Shortest < end {
		lines = slices.Concat([]string{fmt.Sprintf("- if: remaining >= %d", end), "  then:"}, indent(lines))
	}
	return append(lines, "- unknown: rest  # "+s.Rest())
}

func indent(lines []string) (indented []string) {
	for _, line := range lines {
		indented = append(indented, "    "+line)
	}
	return indented
}

// asComputed returns the piece as a field that takes its value from the raw one.
func (p *piece) asComputed() string {
	keys := slices.Clone(p.keys)
	value := "value: raw_" + p.Name
	if i := slices.IndexFunc(keys, func(key string) bool { return strings.HasPrefix(key, "value: raw") }); i >= 0 {
		keys[i] = strings.Replace(keys[i], "value: raw", value, 1)
	} else {
		keys = append(keys, value)
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, "none:") })
	if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "wrap:") }) {
		keys = append(keys, fmt.Sprintf("wrap: %d", p.Bits))
	}
	return fmt.Sprintf("- %s: {%s}", p.Name, strings.Join(keys, ", "))
}

// pieces returns the fields in order, and the condition under which their roles hold.
func (s *Side) pieces(seqBits int) (pieces []piece, condition string) {
	add := func(role Role, keys ...string) bool {
		fits := role.Found() && !slices.ContainsFunc(pieces, func(p piece) bool { return clash(p.Field, role.Field) })
		if fits {
			pieces = append(pieces, piece{role, keys})
		}
		return fits
	}
	roles := s.Roles()
	sequenceKeys := []string{"role: sequence"}
	if s.Sequence.Skips {
		// With the role, each number that the sender leaves out would be reported as lost.
		roles[0].Name = "sequence_that_skips"
		sequenceKeys = nil
	} else if s.Sequence.Bits > seqBits {
		sequenceKeys = append(sequenceKeys, fmt.Sprintf("wrap: %d", seqBits))
	}
	add(roles[0], sequenceKeys...)
	if add(roles[1], s.ackKeys()...) {
		add(roles[2], s.ackBitsKeys()...)
	}
	add(roles[3])

	var tests []string
	for _, mark := range s.Aside {
		if add(Role{"kind", infer.Field{Low: 8 * mark.Byte, Bits: 8}}) {
			for _, value := range hexValues(mark.Values) {
				tests = append(tests, "kind != "+value)
			}
		}
	}
	if s.Sequence.HasIdle && len(tests) == 0 && sequenceKeys != nil {
		pieces[0].keys = append(pieces[0].keys, fmt.Sprintf("none: %#x", s.Sequence.Idle))
	}
	slices.SortFunc(pieces, func(a, b piece) int { return a.Offset() - b.Offset() })
	return pieces, strings.Join(tests, " and ")
}

// clash reports whether two fields cannot both be read in one pass.
func clash(a, b infer.Field) bool {
	if a.Big == b.Big {
		return a.Offset() < b.Offset()+b.Bits && b.Offset() < a.Offset()+a.Bits
	}
	aStart, aEnd := a.Bytes()
	bStart, bEnd := b.Bytes()
	return aStart < bEnd && bStart < aEnd
}

func (s *Side) ackKeys() []string {
	keys := []string{"role: ack"}
	if s.Ack.NextExpected {
		keys = append(keys, "value: raw - 1")
	}
	if s.Ack.HasIdle {
		keys = append(keys, fmt.Sprintf("none: %#x", s.Ack.Idle))
	}
	return keys
}

func (s *Side) ackBitsKeys() []string {
	keys := []string{"role: ack_bits"}
	if s.Ack.Map.NewestHighest {
		keys = append(keys, "ack_order: newest_highest")
	}
	if s.Ack.Map.IncludesAck {
		keys = append(keys, "includes_ack: true")
	}
	return keys
}

// layOut writes the pieces and what lies between them, and returns the byte at which they end.
func (s *Side) layOut(pieces []piece) (lines []string, end int) {
	for len(pieces) > 0 {
		start, wordEnd := pieces[0].Bytes()
		count := 1
		for ; count < len(pieces) && pieces[count].Offset() < 8*wordEnd; count++ {
			_, wordEnd = pieces[count].Bytes()
		}
		lines = slices.Concat(lines, s.between(end, start), word(pieces[:count], start, wordEnd))
		end = wordEnd
		pieces = pieces[count:]
	}
	return lines, end
}

// between names the bytes between two fields by their kinds.
func (s *Side) between(start, end int) (lines []string) {
	runs := append(s.Map.Runs(), infer.Run{Start: len(s.Map.Kinds), End: infer.HeadBytes})
	for _, run := range runs {
		from, to := max(run.Start, start), min(run.End, end)
		if from >= to {
			continue
		}
		line := fmt.Sprintf("- %s_%d: {type: bytes, length: %d}", strings.ReplaceAll(run.Kind.String(), " ", "_"), from, to-from)
		if run.Kind == infer.Constant {
			// It is no "const", since it may be a session's id.
			line += fmt.Sprintf("  # % x", s.Map.Usual[from:to])
		}
		lines = append(lines, line)
	}
	return lines
}

// word writes the pieces that share some bytes.
func word(pieces []piece, start, end int) []string {
	field := func(p piece, typeName string) string {
		return fmt.Sprintf("- %s: {%s}", p.Name, strings.Join(append([]string{"type: " + typeName}, p.keys...), ", "))
	}
	first := pieces[0]
	suffix, order := "le", "bit_order: lsb_first, byte_order: little"
	if first.Big {
		suffix, order = "be", "bit_order: msb_first, byte_order: big"
	}
	if first.Bits == 8 {
		suffix = ""
	}
	if first.Bits == 8*(end-start) {
		return []string{field(first, fmt.Sprintf("u%d%s", first.Bits, suffix))}
	}
	var lines []string
	at := 8 * start
	flagsUpTo := func(bit int) {
		if bit > at {
			lines = append(lines, fmt.Sprintf("- bits_%d: {type: u%d, %s}", at, bit-at, order))
		}
	}
	for _, p := range pieces {
		flagsUpTo(p.Offset())
		lines = append(lines, field(p, fmt.Sprintf("u%d, %s", p.Bits, order)))
		at = p.Offset() + p.Bits
	}
	flagsUpTo(8 * end)
	return lines
}
