package export

import (
	_ "embed"
	"encoding/csv"
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// cell says where a column's value lies in one type of record.
type cell struct {
	column int
	path   []member
	// axis picks one coordinate of a position, or is -1.
	axis   int
	encode encoder
}

type csvWriter struct {
	out     *csv.Writer
	columns []string
	cells   map[record.Type][]cell
	started bool
	row     []string
	scratch []byte
}

// NewCSV returns a writer of one table, whose columns are the members of the
// given types. Nested members become columns such as rtt.mean_ms and
// player.pos.x; lists and fields are JSON within their cell.
func NewCSV(out io.Writer, types []record.Type) Writer { return newTable(out, types) }

// NewTSV is like [NewCSV], with tabs between the cells.
func NewTSV(out io.Writer, types []record.Type) Writer {
	w := newTable(out, types)
	w.out.Comma = '\t'
	return w
}

func newTable(out io.Writer, types []record.Type) *csvWriter {
	w := &csvWriter{out: csv.NewWriter(out), cells: map[record.Type][]cell{}}
	for _, t := range types {
		w.reserveFirstColumns(t)
	}
	for _, t := range types {
		w.addColumns(t, reflect.TypeOf(record.New(t)).Elem(), "", nil)
	}
	w.row = make([]string, len(w.columns))
	return w
}

// firstColumns has a line for each type of record, with the columns that it had
// in the first release. They keep their places, since scripts count columns.
//
//go:embed first_columns.txt
var firstColumns string

func (w *csvWriter) reserveFirstColumns(t record.Type) {
	for line := range strings.Lines(firstColumns) {
		names, isOfType := strings.CutPrefix(strings.TrimSpace(line), string(t)+" ")
		for name := range strings.SplitSeq(names, ",") {
			if isOfType && !slices.Contains(w.columns, name) {
				w.columns = append(w.columns, name)
			}
		}
	}
}

func (w *csvWriter) addColumns(t record.Type, parent reflect.Type, prefix string, path []member) {
	for _, m := range membersOf(parent) {
		name, kind, path := prefix+m.name, m.kind, append(slices.Clip(path), m)
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		switch {
		case kind == reflect.TypeFor[record.Position]():
			for axis, letter := range []string{".x", ".y", ".z"} {
				w.addColumn(t, name+letter, cell{path: path, axis: axis, encode: encoderFor(kind.Elem())})
			}
		case kind.Kind() == reflect.Struct && len(membersOf(kind)) > 0:
			w.addColumns(t, kind, name+".", path)
		default:
			w.addColumn(t, name, cell{path: path, axis: -1, encode: encoderFor(kind)})
		}
	}
}

func (w *csvWriter) addColumn(t record.Type, name string, c cell) {
	if c.column = slices.Index(w.columns, name); c.column < 0 {
		c.column, w.columns = len(w.columns), append(w.columns, name)
	}
	w.cells[t] = append(w.cells[t], c)
}

func (w *csvWriter) Write(rec record.Record) error {
	cells, ok := w.cells[rec.RecordType()]
	if !ok {
		return nil
	}
	clear(w.row)
	for i := range cells {
		w.row[cells[i].column] = w.text(&cells[i], reflect.ValueOf(rec).Elem())
	}
	if err := w.start(); err != nil {
		return err
	}
	return w.writeRow(w.row)
}

func (w *csvWriter) text(c *cell, value reflect.Value) string {
	for i := range c.path {
		var present bool
		if value, present = c.path[i].in(value); !present {
			return ""
		}
		value = reflect.Indirect(value)
	}
	if c.axis >= 0 {
		value = value.Index(c.axis)
	}
	if value.Kind() == reflect.String {
		return inert(value.String())
	}
	w.scratch = c.encode(w.scratch[:0], value)
	var text string
	if w.scratch[0] == '"' && json.Unmarshal(w.scratch, &text) == nil {
		return inert(text)
	}
	return string(w.scratch)
}

// inert keeps a spreadsheet from running text as a formula, with the apostrophe
// that marks text there. Where the list separator is a semicolon, what follows
// one can start a cell too.
func inert(text string) string {
	parts := strings.Split(words.Printable(text), ";")
	for i, part := range parts {
		if start := strings.TrimLeft(part, ` "`); strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

func (w *csvWriter) start() error {
	if w.started {
		return nil
	}
	w.started = true
	return w.writeRow(w.columns)
}

func (w *csvWriter) writeRow(row []string) error {
	if err := w.out.Write(row); err != nil {
		return err
	}
	w.out.Flush()
	return w.out.Error()
}

func (w *csvWriter) Flush() error { return nil }

func (w *csvWriter) Close() error { return w.start() }
