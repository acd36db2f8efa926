package bugreport

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Text is replaced unless its member is named here, so that a member added to
// the records later gives nothing away.
var (
	// keptMembers hold names that the protocol or tickscope chose.
	keptMembers = []string{"name", "kind", "protocol", "field", "keys", "version", "view", "measure", "unit"}
	// sentenceMembers hold tickscope's own words, with text from the capture among them.
	sentenceMembers = []string{"message", "reason"}
)

// malformedMessage stands in for one that cites what did not decode, which can be any bytes.
const malformedMessage = "Some bytes of this connection do not decode; what they hold is left out."

var (
	// A quote that is never closed runs to the end, to be safe.
	quotedText  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?`)
	addressText = regexp.MustCompile(`\[[0-9A-Fa-f:.]+(?:%[^\]]*)?\]:\d+|\d+\.\d+\.\d+\.\d+(?::\d+)?`)
)

// anonymizer gives each text and address one stand-in.
type anonymizer struct {
	aliases map[string]string
	// counts numbers the stand-ins of each sort.
	counts map[string]int
	hosts  map[netip.Addr]netip.Addr
	ports  map[uint16]uint16
	// taken holds the real addresses, which no stand-in may equal.
	taken    map[netip.Addr]bool
	lastHost netip.Addr
	// public holds quoted text that stays: the names of events.
	public map[string]bool
	// bare holds the sort of each text that a sentence may have without quotes.
	bare map[string]string
	// layouts are those of the originals.
	layouts layouts
}

// anonymize replaces the report's records by copies that identify nobody.
// everyone holds all the capture's connections, whose players a message may name.
func (c *contents) anonymize(everyone []*record.Connection, in *inspect.Input) error {
	a := &anonymizer{
		aliases: map[string]string{}, counts: map[string]int{}, hosts: map[netip.Addr]netip.Addr{}, ports: map[uint16]uint16{},
		taken: map[netip.Addr]bool{}, public: map[string]bool{}, bare: map[string]string{in.Name: "file"},
		lastHost: netip.MustParseAddr("198.18.0.0"), layouts: layoutsOf(c.window),
	}
	for _, connection := range everyone {
		a.taken[connection.Client.Addr()], a.taken[connection.Server.Addr()] = true, true
		a.bare[connection.Map], a.bare[connection.Player] = "map", "player"
	}
	for _, connection := range c.connections {
		// An external simulation's failure can name any file.
		a.bare[connection.ReplayOff] = "reason"
	}
	delete(a.bare, "")
	a.sortEvents(c)

	c.anonymized, c.description = true, ""
	c.capture = new(*c.capture)
	c.capture.Source, c.capture.Start = a.alias("file", c.capture.Source), time.Time{}
	main := []*record.Finding{c.finding}
	err := cmp.Or(replaceAll(a, &c.connections), replaceAll(a, &main), replaceAll(a, &c.causes), replaceAll(a, &c.effects),
		replaceAll(a, &c.others), replaceAll(a, &c.window))
	if err != nil {
		return fmt.Errorf("cannot anonymize: %w", err)
	}
	c.finding = main[0]
	for i := range c.explanation.Steps {
		step := &c.explanation.Steps[i]
		if step.Text = a.sentence(step.Text); step.Kind == record.KindMalformed {
			step.Text = malformedMessage
		}
	}
	return nil
}

// typed reports whether an event's name may be what a player typed, as where
// the name is the first word of a command.
func typed(event *record.Event) bool {
	return event.Text != nil && (*event.Text == event.Name || event.Dir == decode.ClientToServer && strings.HasPrefix(strings.TrimSpace(*event.Text), event.Name))
}

func (a *anonymizer) sortEvents(c *contents) {
	for _, rec := range c.window {
		if event, ok := rec.(*record.Event); ok && event.Name != "" && typed(event) {
			a.bare[event.Name] = "text"
		}
	}
	for _, rec := range c.window {
		if event, ok := rec.(*record.Event); ok && a.bare[event.Name] == "" {
			a.public[event.Name] = true
		}
	}
}

func replaceAll[R record.Record](a *anonymizer, records *[]R) error {
	copies := make([]R, len(*records))
	for i, original := range *records {
		// The originals are shared with the overview.
		rec, err := parseRecord(export.AppendJSON(nil, original))
		if err != nil {
			return err
		}
		a.layouts.restore(rec)
		switch rec := rec.(type) {
		case *record.Event:
			if !a.public[rec.Name] {
				rec.Name = a.alias("text", rec.Name)
			}
		case *record.Finding:
			if rec.Kind == record.KindMalformed {
				rec.Message, rec.Expected, rec.Actual = malformedMessage, nil, nil
			}
		case *record.Connection:
			for j, port := range rec.LaterPorts {
				rec.LaterPorts[j] = a.port(port)
			}
			rec.Notes = nil
		}
		a.walk(reflect.ValueOf(rec), "")
		copies[i], _ = rec.(R)
	}
	*records = copies
	return nil
}

// walk replaces what a value, of the member with this name, says about anyone.
func (a *anonymizer) walk(v reflect.Value, member string) {
	switch {
	case v.Type() == reflect.TypeFor[netip.AddrPort]():
		address, _ := reflect.TypeAssert[netip.AddrPort](v)
		v.Set(reflect.ValueOf(a.address(address)))
	case v.Type() == reflect.TypeFor[decode.Fields]():
		a.walk(v.FieldByName("Text"), "text")
	case v.Type() == reflect.TypeFor[string]() && slices.Contains(sentenceMembers, member):
		v.SetString(a.sentence(v.String()))
	case v.Type() == reflect.TypeFor[string]() && !slices.Contains(keptMembers, member):
		v.SetString(a.alias("text", v.String()))
	case v.Kind() == reflect.Pointer && !v.IsNil():
		a.walk(v.Elem(), member)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		for i := range v.Len() {
			a.walk(v.Index(i), member)
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				a.walk(v.Field(i), name)
			}
		}
	}
}

func (a *anonymizer) alias(sort, text string) string {
	if text != "" && a.aliases[text] == "" {
		sort = cmp.Or(a.bare[text], sort)
		a.counts[sort]++
		a.aliases[text] = sort + "-" + strconv.Itoa(a.counts[sort])
	}
	return a.aliases[text]
}

// address takes its stand-ins from 198.18.0.0/15, which is set aside for tests.
func (a *anonymizer) address(original netip.AddrPort) netip.AddrPort {
	if !original.IsValid() {
		return original
	}
	for !a.hosts[original.Addr()].IsValid() {
		if a.lastHost = a.lastHost.Next(); !a.taken[a.lastHost] {
			a.hosts[original.Addr()] = a.lastHost
		}
	}
	return netip.AddrPortFrom(a.hosts[original.Addr()], a.port(original.Port()))
}

func (a *anonymizer) port(original uint16) uint16 {
	if a.ports[original] == 0 {
		a.ports[original] = uint16(len(a.ports) + 1)
	}
	return a.ports[original]
}

// sentence replaces the quoted text, the known names and the addresses in tickscope's own words.
func (a *anonymizer) sentence(text string) string {
	bare := slices.DeleteFunc(slices.Collect(maps.Keys(a.bare)), func(name string) bool {
		return !strings.Contains(text, name) && !strings.Contains(text, words.Printable(name))
	})
	// The longest first, since one name can hold another.
	slices.SortFunc(bare, func(x, y string) int { return cmp.Or(cmp.Compare(len(y), len(x)), cmp.Compare(x, y)) })
	var out strings.Builder
	for at := 0; at < len(text); {
		length, replacement := a.replacementAt(text, at, bare)
		out.WriteString(replacement)
		at += length
	}
	return out.String()
}

func (a *anonymizer) replacementAt(text string, at int, bare []string) (length int, replacement string) {
	rest := text[at:]
	for _, name := range bare {
		for _, form := range []string{name, words.Printable(name)} {
			if strings.HasPrefix(rest, form) && !withinWord(text, at) && !withinWord(text, at+len(form)) {
				return len(form), a.alias("", name)
			}
		}
	}
	if rest[0] == '"' {
		quoted := quotedText.FindString(rest)
		inner, err := strconv.Unquote(quoted)
		switch {
		case err != nil:
			inner = quoted
		case a.public[inner]:
			return len(quoted), quoted
		}
		return len(quoted), `"` + a.alias("text", inner) + `"`
	}
	if rest[0] == '[' || rest[0] >= '0' && rest[0] <= '9' && !withinWord(text, at) {
		if found := addressText.FindStringIndex(rest); found != nil && found[0] == 0 {
			if address, err := netip.ParseAddrPort(rest[:found[1]]); err == nil {
				return found[1], a.address(address).String()
			}
			return found[1], a.alias("address", rest[:found[1]])
		}
	}
	return 1, rest[:1]
}

// withinWord reports whether letters or digits stand on both sides of a place.
func withinWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return inWord(before) && inWord(after)
}
