// Package schema makes a [decode.Protocol] from a YAML description of a game's
// wire format. The language is set out in docs/description-reference.md.
//
// A description is data: it cannot start a program or read another file, and
// the time and memory that it costs are bounded.
package schema

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/program"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// MaxSize is the most bytes that a description may have.
	MaxSize = source.MaxSize
	// Undescribed is the name of a [decode.Node] for bytes that a description leaves out.
	Undescribed = program.Undescribed
)

// Description is a described protocol.
type Description struct {
	decode.Protocol
	program *program.Program
	text    string
}

// Text returns the description as UTF-8 with plain line ends, however it was saved.
func (d *Description) Text() string { return d.text }

// Layers implements [decode.Layered].
func (d *Description) Layers() []string { return decode.Layers(d.Protocol) }

// Parse compiles a description, which may name any of the transports. fileName
// goes into errors, and names a protocol that states no name. An error is an [*Error].
func Parse(fileName string, text []byte, transports ...decode.Transport) (*Description, error) {
	var d Description
	fault := source.Catch(func() {
		d.text = source.PlainText(text)
		root := source.Read(d.text)
		d.program = program.Compile(root, strings.TrimSuffix(filepath.Base(fileName), filepath.Ext(fileName)))
		d.Protocol = d.program
		if node := root.Get("transport"); node != nil {
			var names []string
			for _, transport := range transports {
				names = append(names, transport.Name())
			}
			d.Protocol = transports[node.OneOf("transport", names...)].Carry(d.program)
		}
	})
	if fault != nil {
		return nil, &Error{
			File: fileName, Line: fault.Line, Column: fault.Column,
			Message: words.Printable(fault.Message), Suggestion: words.Printable(fault.Hint),
		}
	}
	return &d, nil
}

// Analysis is one of the things that a description can turn on.
type Analysis struct {
	Name string
	// Lacks says what the description must add. It is empty if the analysis is on.
	Lacks string
	// Fields names the values that its records hold, where all hold the same.
	Fields []string
}

// Analyses lists every analysis, on or off.
func (d *Description) Analyses() (analyses []Analysis) {
	for _, a := range d.program.Analyses() {
		analyses = append(analyses, Analysis(a))
	}
	return analyses
}

// Error is a fault in a description.
type Error struct {
	File string
	// Line and Column count from 1.
	Line, Column int
	// Suggestion may be empty.
	Message, Suggestion string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
	if e.Suggestion != "" {
		text += "; " + e.Suggestion
	}
	return text
}
