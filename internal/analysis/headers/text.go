package headers

import (
	"fmt"
	"strings"

	"github.com/tickscope/tickscope/internal/stream/infer"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Place says where a field lies, as in "bytes 4-5, big-endian".
func Place(f infer.Field) string {
	order := "little-endian"
	if f.Big {
		order = "big-endian"
	}
	start, end := f.Bytes()
	switch {
	case f.Offset()%8 != 0 || f.Bits%8 != 0:
		return fmt.Sprintf("%d bits from bit %d, %s", f.Bits, f.Offset(), order)
	case f.Bits == 8:
		return byteRange(start, end)
	}
	return byteRange(start, end) + ", " + order
}

func byteRange(start, end int) string {
	return words.Plural(end-start, "byte", "bytes") + " " + words.Range(int64(start), int64(end-1))
}

// Letter stands for a kind of byte in a map.
func Letter(kind infer.Kind) rune {
	return [...]rune{
		infer.Varied: '.', infer.Constant: '=', infer.Counter: 'N', infer.Clock: 'T', infer.Length: 'L', infer.FewValues: 'f', infer.Random: '?',
	}[kind]
}

// Kinds lists the kinds of bytes in the order of a legend.
func Kinds() []infer.Kind {
	return []infer.Kind{infer.Constant, infer.Counter, infer.Clock, infer.Length, infer.FewValues, infer.Random, infer.Varied}
}

// Text gives the fields of one direction with their evidence, and the map of its bytes.
func (s *Side) Text() string {
	var out strings.Builder
	line := func(label, text string) { fmt.Fprintf(&out, "  %-9s %s\n", label, text) }
	if len(s.Map.Kinds) == 0 && s.Record() == nil {
		return "  There are too few datagrams to tell anything.\n"
	}
	evidence := [][]string{s.sequenceEvidence(), s.ackEvidence(), s.ackBitsEvidence(), {fmt.Sprintf("It rises with time, by %.4g a second.", s.Tick.PerSecond)}}
	for i, role := range s.Roles() {
		label := strings.ReplaceAll(role.Name, "_", " ")
		if !role.Found() {
			line(label, "cannot tell")
			continue
		}
		line(label, Place(role.Field))
		for _, sentence := range evidence[i] {
			line("", sentence)
		}
	}
	for _, mark := range s.Aside {
		line("set aside", fmt.Sprintf("datagrams whose byte %d is %s", mark.Byte, strings.Join(hexValues(mark.Values), " or ")))
	}
	for _, doubt := range s.Doubts {
		if start, end := doubt.Field.Bytes(); doubt.Field.Low%8 != 0 && s.Map.Has(infer.Clock, start, end) {
			// The map says it better.
			continue
		}
		line("counter", Place(doubt.Field))
		line("", "No sequence: "+doubtText(doubt)+".")
	}
	s.writeMap(&out)
	return out.String()
}

func hexValues(values []byte) (texts []string) {
	for _, value := range values {
		texts = append(texts, fmt.Sprintf("0x%02x", value))
	}
	return texts
}

func (s *Side) sequenceEvidence() []string {
	q := &s.Sequence
	numbered := q.Tally[infer.Numbered] + q.Tally[infer.Restarted]
	sentences := []string{fmt.Sprintf("It counts up, with a new number in %d of %d packets.", numbered, q.Tally.Total())}
	if q.Wraps {
		sentences = append(sentences, "It was seen to wrap, so its width is certain.")
	} else if q.Moved < q.Bits {
		sentences = append(sentences, fmt.Sprintf("Only its lowest %d bits moved in the sample, so its width is a guess.", q.Moved))
	}
	if q.Skips {
		sentences = append(sentences, "It copies the number of the packet that it answers, so gaps are not loss.")
	}
	return sentences
}

func (s *Side) ackEvidence() []string {
	what := "names a packet"
	if s.Ack.NextExpected {
		what = "is one more than a sequence"
	}
	return []string{fmt.Sprintf("It %s that the other end had just sent, in %d of %d sampled.", what, s.Ack.Hits, s.Ack.Of)}
}

func (s *Side) ackBitsEvidence() []string {
	end, newest := "lowest", "the packet before the ack"
	if s.Ack.Map.NewestHighest {
		end = "highest"
	}
	if s.Ack.Map.IncludesAck {
		newest = "the acked packet"
	}
	return []string{"Its holes move along as the ack advances.", fmt.Sprintf("The %s bit is for %s.", end, newest)}
}

func doubtText(d infer.Doubt) string {
	switch d.Reason {
	case infer.NotInEveryPacket:
		return fmt.Sprintf("%d of %d packets lack it, as with a channel's counter", d.Count, d.Of)
	case infer.UsedAgain:
		return fmt.Sprintf("%d of %d packets repeat a number, as with a tick or a resend", d.Count, d.Of)
	case infer.Jumps:
		return fmt.Sprintf("it goes on from elsewhere %d times", d.Count)
	case infer.UnevenSteps:
		return fmt.Sprintf("%d of its %d steps are gaps, too many for loss", d.Count, d.Of)
	case infer.GapsTakeNoTime:
		return "its gaps take no time, so nothing was sent in them"
	case infer.TopOfCounter:
		return "it may be the upper bits of a tick or a clock"
	case infer.Echo:
		return "it may only repeat the other end's numbers"
	case infer.Lockstep:
		return "both ends count it together, as the ticks of a lockstep game"
	case infer.Rivalled:
		return "another counter could be the sequence as well as this one"
	default:
		return "it counts packets too, but another field fits better"
	}
}

func (s *Side) writeMap(out *strings.Builder) {
	const perRow = 16
	m := &s.Map
	for start := 0; start < len(m.Kinds); start += perRow {
		fmt.Fprintf(out, "  %-9s", fmt.Sprintf("byte %d", start))
		for at := start; at < min(start+perRow, len(m.Kinds)); at++ {
			if m.Kinds[at] == infer.Constant {
				fmt.Fprintf(out, " %02x", m.Usual[at])
			} else {
				fmt.Fprintf(out, "  %c", Letter(m.Kinds[at]))
			}
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(out, "  %s\n", s.Rest())
}

// Rest says whether the bytes after the header look encrypted.
func (s *Side) Rest() string {
	if s.Map.RandomFrom < 0 {
		return fmt.Sprintf("The first %s do not look encrypted.", words.Count(len(s.Map.Kinds), "byte"))
	}
	return fmt.Sprintf("From byte %d on it looks encrypted, or well compressed.", s.Map.RandomFrom)
}

// Legend explains the maps of [Side.Text].
func Legend() string {
	entries := []string{"hex constant"}
	for _, kind := range Kinds()[1:] {
		entries = append(entries, fmt.Sprintf("%c %s", Letter(kind), kind))
	}
	return "Bytes: " + strings.Join(entries, ", ")
}
