package bugreport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/textfile"
)

// What is written stays well below what is read, so that a report survives
// being indented by another program.
const (
	windowBytes   = 4 << 20
	datagramBytes = 192 << 20
	maxFindings   = 5000

	// MaxBytes is the size of the largest file that [Open] takes.
	MaxBytes = 512 << 20
	// maxRecordBytes bounds all records together, without white space. Decoded,
	// they can take forty times as much.
	maxRecordBytes  = 16 << 20
	maxTextBytes    = 4 << 20
	maxSeconds      = 1e10
	maxFindingID    = 1 << 30
	maxRecordsTotal = 200_000
)

// SniffBytes is how much of a file [IsReport] needs. Any capture has as many
// before its first packet, so waiting for them does not hold up a pipe.
const SniffBytes = 24

const whiteSpace = " \t\r\n"

// IsReport reports whether a file that starts with these bytes is for [Open]
// rather than a capture: whether it starts as a JSON object.
func IsReport(start []byte) bool {
	rest, opens := bytes.CutPrefix(bytes.TrimLeft(textfile.Decode(start), whiteSpace), []byte("{"))
	rest = bytes.TrimLeft(rest, whiteSpace)
	return opens && (len(rest) == 0 || rest[0] == '"' || rest[0] == '}')
}

// file is the top level of a report. Its lists are decoded item by item, within the limits.
type file struct {
	Format      string            `json:"format"`
	Version     int               `json:"version"`
	Capture     *record.Capture   `json:"capture"`
	Anonymized  bool              `json:"anonymized"`
	Unsettled   bool              `json:"unsettled"`
	Finding     raw               `json:"finding"`
	Explanation raw               `json:"explanation"`
	Causes      raw               `json:"causes"`
	Effects     raw               `json:"effects"`
	Connections raw               `json:"connections"`
	LastFinding int               `json:"last_finding"`
	Others      raw               `json:"other_findings"`
	Protocols   raw               `json:"protocols"`
	Layouts     raw               `json:"layouts"`
	From        float64           `json:"window_from"`
	To          float64           `json:"window_to"`
	Window      raw               `json:"window"`
	Description string            `json:"description"`
	Schemas     map[string][]byte `json:"schemas"`
	Tolerance   tolerance         `json:"tolerance"`
	CutShort    bool              `json:"cut_short"`
	Datagrams   raw               `json:"datagrams"`
}

type raw = json.RawMessage

const again = "; ask for the file again, unedited"

func read(data []byte) (*contents, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("is JSON, but larger than any bug report (%d MB)", MaxBytes>>20)
	}
	data = textfile.Decode(data)
	var f file
	err := json.Unmarshal(data, &f)
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	meant := f.Format == formatName || (malformed && bytes.Contains(data, []byte(`"`+formatName+`"`)))
	switch {
	case !meant:
		return nil, errors.New("is JSON, but neither a capture nor a bug report made by `tickscope report`; open the capture that it came from")
	case malformed && syntax.Offset >= int64(len(data)):
		return nil, errors.New("is a bug report that is cut short; copy it again")
	case malformed:
		return nil, fmt.Errorf("is a damaged bug report: line %d: %w"+again, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	case f.Version > version:
		return nil, fmt.Errorf("is a bug report of format version %d, and this tickscope reads up to version %d; install a newer one", f.Version, version)
	}
	var c *contents
	if err == nil {
		c, err = f.contents()
	}
	if err != nil {
		return nil, fmt.Errorf("is a damaged bug report: %w"+again, plainly(err))
	}
	return c, nil
}

// plainly rewords an error that names Go's types.
func plainly(err error) error {
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mistyped.Field == "" {
			return fmt.Errorf("a JSON %s does not fit there", mistyped.Value)
		}
		return fmt.Errorf("a JSON %s does not fit %q", mistyped.Value, strings.TrimPrefix(mistyped.Field, "Header."))
	}
	return err
}

func (f *file) contents() (*contents, error) {
	switch {
	case f.Version < 1:
		return nil, errors.New(`it lacks "version"`)
	case f.Capture == nil:
		return nil, errors.New(`it lacks "capture"`)
	case len(f.Finding) == 0:
		return nil, errors.New(`it lacks "finding"`)
	case len(f.Description) > maxTextBytes || len(f.Explanation) > maxTextBytes:
		return nil, errors.New("its description or explanation is too long")
	case len(f.Protocols) > maxTextBytes || len(f.Layouts) > maxTextBytes:
		return nil, errors.New("its protocols or layouts are too long")
	}
	f.Capture.Type = record.TypeCapture
	c := &contents{
		capture: f.Capture, anonymized: f.Anonymized, lastFinding: min(max(f.LastFinding, 0), maxFindingID),
		explanationJSON: f.Explanation, from: f.From, to: f.To, description: f.Description, cutShort: f.CutShort, tolerance: f.Tolerance,
		schemas: f.Schemas, unsettled: f.Unsettled,
	}
	var b budget
	var main []*record.Finding
	var meanings layouts
	for _, err := range []error{
		readRecords(&b, "finding", slices.Concat([]byte("["), f.Finding, []byte("]")), &main),
		readRecords(&b, "causes", f.Causes, &c.causes),
		readRecords(&b, "effects", f.Effects, &c.effects),
		readRecords(&b, "other_findings", f.Others, &c.others),
		readRecords(&b, "connections", f.Connections, &c.connections),
		readRecords(&b, "window", f.Window, &c.window),
		eachItem("datagrams", f.Datagrams, c.readDatagram),
		readMember("protocols", f.Protocols, &c.protocols),
		readMember("layouts", f.Layouts, &meanings),
	} {
		if err != nil {
			return nil, err
		}
	}
	if len(main) == 0 {
		return nil, errors.New(`"finding" is not a finding`)
	}
	c.finding = main[0]
	meanings.restore(c.window...)
	return c, c.checkReferences()
}

func readMember[T any](name string, value raw, into *T) error {
	if len(value) == 0 {
		return nil
	}
	if err := json.Unmarshal(value, into); err != nil {
		return fmt.Errorf("%q: %w", name, plainly(err))
	}
	return nil
}

func (c *contents) readDatagram(item raw) error {
	var d datagram
	if err := json.Unmarshal(item, &d); err != nil {
		return err
	}
	var previous int64
	if len(c.datagrams) > 0 {
		previous = c.datagrams[len(c.datagrams)-1].Frame
	}
	c.datagrams = append(c.datagrams, d)
	return d.check(previous)
}

func (c *contents) checkReferences() error {
	conns, ids := map[int]bool{}, map[int]bool{}
	for _, connection := range c.connections {
		if conns[connection.Conn] {
			return fmt.Errorf("connection %d is there twice", connection.Conn)
		}
		conns[connection.Conn] = true
	}
	for _, f := range slices.Concat(c.chain(), c.others) {
		switch {
		case f.ID < 1 || f.ID > maxFindingID || ids[f.ID]:
			return fmt.Errorf("the id of finding %d is missing, out of range or used twice", f.ID)
		case !conns[f.Conn]:
			return fmt.Errorf(`finding %d is about connection %d, which "connections" lacks`, f.ID, f.Conn)
		}
		ids[f.ID], c.lastFinding = true, max(c.lastFinding, f.ID)
	}
	for _, rec := range c.window {
		if t := rec.RecordType(); t == record.TypeFinding || t == record.TypeConnection || !conns[headOf(rec).Conn] {
			return fmt.Errorf(`the %s record of frame %d does not belong in "window"`, t, headOf(rec).Frame)
		}
	}
	return nil
}

func eachItem(name string, list raw, take func(raw) error) error {
	if len(list) == 0 || string(list) == "null" {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(list))
	if open, err := decoder.Token(); err != nil || open != json.Delim('[') {
		return fmt.Errorf("%q is not a list", name)
	}
	var item raw
	for i := 1; decoder.More(); i++ {
		err := decoder.Decode(&item)
		if err == nil {
			err = take(item)
		}
		if err != nil {
			return fmt.Errorf("item %d of %q: %w", i, name, plainly(err))
		}
	}
	return nil
}

// budget is what the records of a file have taken so far.
type budget struct{ bytes, records int }

func readRecords[R record.Record](b *budget, name string, list raw, into *[]R) error {
	var compact bytes.Buffer
	return eachItem(name, list, func(item raw) error {
		compact.Reset()
		if err := json.Compact(&compact, item); err != nil {
			return err
		}
		b.bytes, b.records = b.bytes+compact.Len(), b.records+1
		if b.bytes > maxRecordBytes || b.records > maxRecordsTotal {
			return errors.New("the records are more than any report holds")
		}
		rec, err := parseRecord(compact.Bytes())
		if rec == nil || err != nil {
			return err
		}
		typed, ok := rec.(R)
		if !ok {
			return fmt.Errorf("a %s record does not belong there", rec.RecordType())
		}
		*into = append(*into, typed)
		return nil
	})
}

// parseRecord returns nil for a type that a later tickscope added.
func parseRecord(text []byte) (record.Record, error) {
	var head record.Header
	if err := json.Unmarshal(text, &head); err != nil {
		return nil, err
	}
	if head.Type == "" {
		return nil, errors.New(`it lacks "type"`)
	}
	rec, ok := record.New(head.Type).(record.Located)
	if !ok {
		return nil, nil
	}
	if err := json.Unmarshal(text, rec); err != nil {
		return nil, err
	}
	if start, end := record.Span(rec); head.Conn < 1 || head.Frame < 0 || math.Abs(start) > maxSeconds || math.Abs(end) > maxSeconds {
		return nil, errors.New("its conn, frame or time is out of range")
	}
	return rec, nil
}
