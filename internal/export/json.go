package export

import (
	"io"

	"github.com/tickscope/tickscope/dissect/record"
)

// Writer writes records in one format, each with a single call to its output.
type Writer interface {
	Write(record.Record) error
	// Close writes what ends the format. It does not close the output.
	Close() error
}

type jsonWriter struct {
	out io.Writer
	// first goes before the first record, and between before each later one.
	first, between, after, last string
	started                     bool
	line                        []byte
}

// NewJSONLines returns a writer of one JSON object a line.
func NewJSONLines(out io.Writer) Writer { return &jsonWriter{out: out, after: "\n"} }

// NewJSON returns a writer of one JSON array, with a record on each line.
func NewJSON(out io.Writer) Writer {
	return &jsonWriter{out: out, first: "[\n", between: ",\n", last: "\n]\n"}
}

func (w *jsonWriter) Write(rec record.Record) error {
	before := w.between
	if !w.started {
		before, w.started = w.first, true
	}
	w.line = append(AppendJSON(append(w.line[:0], before...), rec), w.after...)
	_, err := w.out.Write(w.line)
	return err
}

func (w *jsonWriter) Close() error {
	end := w.last
	if !w.started {
		end = w.first + w.last
	}
	_, err := io.WriteString(w.out, end)
	return err
}
