package bugreport

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/text/jsontext"
)

// writer writes the members of the report's one object.
type writer struct {
	out     *bufio.Writer
	members int
	written int64
	err     error
}

// write puts what a person reads first, indented, and the bulk last, a line to each item.
func (c *contents) write(to io.Writer) (written int64, err error) {
	w := &writer{out: bufio.NewWriter(to)}
	w.member("format", w.encode(formatName))
	w.member("version", w.encode(version))
	w.member("capture", export.AppendJSON(nil, c.capture))
	w.member("anonymized", w.encode(c.anonymized))
	if c.unsettled {
		w.member("unsettled", w.encode(true))
	}
	w.member("finding", export.AppendJSON(nil, c.finding))
	w.member("explanation", w.encode(c.explanation))
	w.member("causes", array(c.causes))
	w.member("effects", array(c.effects))
	w.member("connections", array(c.connections))
	w.member("last_finding", w.encode(c.lastFinding))
	w.lines("other_findings", len(c.others), func(i int) []byte { return export.AppendJSON(nil, c.others[i]) })
	w.member("protocols", w.encode(c.protocols))
	w.line("layouts", w.encode(layoutsOf(c.window)))
	w.member("window_from", w.encode(c.from))
	w.member("window_to", w.encode(c.to))
	w.lines("window", len(c.window), func(i int) []byte { return export.AppendJSON(nil, c.window[i]) })
	if c.description != "" {
		w.member("description", jsontext.AppendString(nil, c.description))
	}
	if c.description != "" && len(c.schemas) > 0 && len(c.datagrams) > 0 {
		w.member("schemas", w.encode(c.schemas))
	}
	if len(c.datagrams) > 0 {
		w.member("tolerance", w.encode(c.tolerance))
		w.member("cut_short", w.encode(c.cutShort))
		w.lines("datagrams", len(c.datagrams), func(i int) []byte { return w.encode(&c.datagrams[i]) })
	}
	w.print("\n}\n")
	if w.err == nil {
		w.err = w.out.Flush()
	}
	return w.written, w.err
}

func array[R record.Record](records []R) []byte {
	out := []byte{'['}
	for i, rec := range records {
		if i > 0 {
			out = append(out, ',')
		}
		out = export.AppendJSON(out, rec)
	}
	return append(out, ']')
}

func (w *writer) encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); w.err == nil {
		w.err = err
	}
	return bytes.TrimSpace(text.Bytes())
}

func (w *writer) print(format string, args ...any) {
	if w.err == nil {
		var n int
		n, w.err = fmt.Fprintf(w.out, format, args...)
		w.written += int64(n)
	}
}

func (w *writer) name(name string) {
	lead := ","
	if w.members++; w.members == 1 {
		lead = "{"
	}
	w.print("%s\n  %q: ", lead, name)
}

func (w *writer) member(name string, value []byte) {
	var indented bytes.Buffer
	if err := json.Indent(&indented, value, "  ", "  "); w.err == nil {
		w.err = err
	}
	w.line(name, indented.Bytes())
}

func (w *writer) line(name string, value []byte) {
	w.name(name)
	w.print("%s", value)
}

func (w *writer) lines(name string, count int, item func(int) []byte) {
	w.name(name)
	if count == 0 {
		w.print("[]")
		return
	}
	for i := range count {
		lead := ","
		if i == 0 {
			lead = "["
		}
		w.print("%s\n    %s", lead, item(i))
	}
	w.print("\n  ]")
}
