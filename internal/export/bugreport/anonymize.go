package bugreport

import (
	"cmp"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/inspect"
)

// A record's text is replaced unless its member is named here, so that a member
// added later gives nothing away.
var (
	// ownMembers hold names that the protocol or tickscope chose.
	ownMembers = []string{
		"Connection.Protocol", "Connection.Layers", "Analysis.Name", "Finding.Field", "Input.Keys",
		"CompressionKey.Name", "Shot.View", "FailedCheck.Measure", "FailedCheck.Unit",
	}
	// sentenceMembers hold tickscope's own words, with any text from the capture in quotes.
	sentenceMembers = []string{"Finding.Message", "Replay.Reason", "Analysis.Reason", "Connection.ReplayOff"}
)

// ownReplayOff are the reasons for no replay that do not come from a simulation.
var ownReplayOff = []string{"", "there is no simulation for this protocol", "the capture has no two snapshots that name the inputs applied"}

// malformedMessage stands in for one that cites what did not decode, which can be any bytes.
const malformedMessage = "Some bytes of this connection do not decode; what they hold is left out."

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
	// sorts holds the texts that are known to be a player, a map or a reason.
	sorts map[string]string
	// failures are what simulations have said, which can cite any file or name.
	failures []string
	// traits are those of each connection's protocol.
	traits map[int]decode.Traits
	// ownNames holds the names of the events and fields that their protocol chose.
	ownNames map[string]bool
	// layouts are those of the originals.
	layouts layouts
}

// newAnonymizer takes all the capture's connections, which a message may cite.
func newAnonymizer(window []record.Record, everyone []*record.Connection, capture *inspect.Capture) *anonymizer {
	a := &anonymizer{
		aliases: map[string]string{}, counts: map[string]int{}, hosts: map[netip.Addr]netip.Addr{}, ports: map[uint16]uint16{},
		taken: map[netip.Addr]bool{}, sorts: map[string]string{}, traits: map[int]decode.Traits{}, ownNames: map[string]bool{},
		lastHost: netip.MustParseAddr("198.18.0.0"), layouts: layoutsOf(window),
	}
	for _, connection := range everyone {
		traits := traitsOf(capture, connection)
		a.traits[connection.Conn] = traits
		a.taken[connection.Client.Addr()] = true
		a.taken[connection.Server.Addr()] = true
		a.sorts[asInJSON(connection.Map)] = "map"
		a.sorts[asInJSON(connection.Player)] = "player"
		off := connection.ReplayOff
		if off != traits.NoReplay && !slices.Contains(ownReplayOff, off) && !slices.Contains(a.failures, off) {
			a.failures = append(a.failures, off)
			a.sorts[asInJSON(off)] = "reason"
		}
	}
	// The longest first, since one can start with another.
	slices.SortStableFunc(a.failures, func(x, y string) int { return cmp.Compare(len(y), len(x)) })
	for _, rec := range window {
		if event, ok := rec.(*record.Event); ok && a.traits[event.Conn].OwnEventNames {
			a.ownNames[event.Name] = true
		}
	}
	a.addFieldNames(window)
	return a
}

func (a *anonymizer) addFieldNames(window []record.Record) {
	for _, traits := range a.traits {
		if traits.WireFieldNames {
			return
		}
	}
	for _, fields := range ownedFields(window...) {
		for i := range fields.Raw {
			a.ownNames[fields.Layout.Fields[i].Name] = true
		}
	}
}

// traitsOf goes by the connection's own game, since games on one transport share its name.
func traitsOf(capture *inspect.Capture, connection *record.Connection) decode.Traits {
	if game := capture.Game(connection.Conn); game != nil {
		return game.Protocol.Traits()
	}
	// Stored records do not say who named a payload's fields.
	return decode.Traits{
		NoReplay:       capture.Input.Traits(connection).NoReplay,
		WireFieldNames: len(connection.Layers) > 1,
	}
}

// anonymize replaces the report's records by copies that identify nobody.
func (c *contents) anonymize(everyone []*record.Connection, capture *inspect.Capture) error {
	a := newAnonymizer(c.window, everyone, capture)
	c.anonymized = true
	c.description = ""
	c.schemas = nil
	c.capture = &record.Capture{Type: c.capture.Type, Schema: c.capture.Schema, Version: c.capture.Version, Source: "file-1"}
	main := []*record.Finding{c.finding}
	err := cmp.Or(replaceAll(a, &c.connections), replaceAll(a, &main), replaceAll(a, &c.causes), replaceAll(a, &c.effects),
		replaceAll(a, &c.others), replaceAll(a, &c.window), replaceAll(a, &c.series))
	if err != nil {
		return fmt.Errorf("cannot anonymize: %w", err)
	}
	c.finding = main[0]
	c.explanation.Wireshark.ForgetPorts()
	c.explanation.Title = a.sentence(c.explanation.Title)
	for i := range c.explanation.Steps {
		step := &c.explanation.Steps[i]
		if step.Kind == record.KindMalformed {
			step.Text = malformedMessage
		}
		step.Text = a.sentence(step.Text)
	}
	return nil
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
		a.replace(rec)
		copies[i], _ = rec.(R)
	}
	*records = copies
	return nil
}

func (a *anonymizer) replace(rec record.Record) {
	switch rec := rec.(type) {
	case *record.Finding:
		if rec.Kind == record.KindMalformed {
			rec.Message = malformedMessage
			rec.Expected, rec.Actual = nil, nil
		}
	case *record.Connection:
		for j, port := range rec.LaterPorts {
			rec.LaterPorts[j] = a.port(port)
		}
		rec.Notes = nil
	}
	a.walk(reflect.ValueOf(rec), "", a.traits[headOf(rec).Conn])
}

// walk replaces what a value says about anyone. Its member is named as in "Event.Name".
func (a *anonymizer) walk(v reflect.Value, member string, traits decode.Traits) {
	ofRecords := v.Type().PkgPath() == reflect.TypeFor[record.Header]().PkgPath()
	switch {
	case v.Type() == reflect.TypeFor[netip.AddrPort]():
		address, _ := reflect.TypeAssert[netip.AddrPort](v)
		v.Set(reflect.ValueOf(a.address(address)))
	case v.Type() == reflect.TypeFor[decode.Fields]():
		fields, _ := reflect.TypeAssert[decode.Fields](v)
		a.replaceFields(fields, traits)
	case v.Kind() == reflect.String && ofRecords:
		// A fate, a kind or another of tickscope's enumerations.
	case v.Kind() == reflect.String:
		v.SetString(a.text(v.String(), member, traits))
	case isOpaque(v.Type(), ofRecords):
		v.SetZero()
	case v.Kind() == reflect.Pointer && !v.IsNil():
		a.walk(v.Elem(), member, traits)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		for i := range v.Len() {
			a.walk(v.Index(i), member, traits)
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				a.walk(v.Field(i), v.Type().Name()+"."+field.Name, traits)
			}
		}
	}
}

// replaceFields takes fields that were read from JSON, and so have a layout of their own.
func (a *anonymizer) replaceFields(fields decode.Fields, traits decode.Traits) {
	for i, text := range fields.Text {
		fields.Text[i] = a.alias("text", text)
	}
	if traits.WireFieldNames {
		for i := range fields.Raw {
			field := &fields.Layout.Fields[i]
			field.Name = a.alias("field", field.Name)
		}
	}
}

// isOpaque holds for what can hide text from walk, such as bytes or a message's content.
func isOpaque(t reflect.Type, ofRecords bool) bool {
	switch t.Kind() {
	case reflect.Map, reflect.Interface:
		return true
	case reflect.Slice, reflect.Array:
		return t.Elem().Kind() == reflect.Uint8
	default:
		return t.Kind() == reflect.Struct && !ofRecords
	}
}

func (a *anonymizer) text(text, member string, traits decode.Traits) string {
	ownKind := member == "Packet.Kind" && traits.OwnKinds
	ownEvent := member == "Event.Name" && traits.OwnEventNames
	switch {
	case member == "Finding.Field" && traits.WireFieldNames:
		return a.alias("field", text)
	case ownKind, ownEvent, slices.Contains(ownMembers, member):
		return text
	case slices.Contains(sentenceMembers, member):
		return a.sentence(text)
	}
	return a.alias("text", text)
}

// asInJSON replaces each byte that is not UTF-8, so that a record's copy and a message agree on a text.
func asInJSON(text string) string { return string([]rune(text)) }

func (a *anonymizer) alias(sort, text string) string {
	text = asInJSON(text)
	if text != "" && a.aliases[text] == "" {
		sort = cmp.Or(a.sorts[text], sort)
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
