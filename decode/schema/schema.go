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
	// Selected is the name of the group that holds what a description took from a payload format's content.
	Selected = program.Selected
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

// Layers are what a description may build on.
type Layers struct {
	// Transports are named by its key "transport".
	Transports []decode.Transport
	// Payloads are named by its key "payload", as in [decode.Layers]. Their messages
	// have a [decode.Content], whose values the description then gives roles.
	Payloads []decode.Payloads
}

// Parse is [Layers.Parse] for a description that may name any of the transports.
func Parse(fileName string, text []byte, transports ...decode.Transport) (*Description, error) {
	return Layers{Transports: transports}.Parse(fileName, text)
}

// Parse compiles a description. fileName goes into errors, and names a protocol
// that states no name. An error is an [*Error].
func (l Layers) Parse(fileName string, text []byte) (*Description, error) {
	var d Description
	fault := source.Catch(func() {
		d.text = source.PlainText(text)
		root := source.Read(d.text)
		d.program = program.Compile(root, strings.TrimSuffix(filepath.Base(fileName), filepath.Ext(fileName)))
		d.Protocol = l.stack(root, d.program)
	})
	if fault != nil {
		return nil, &Error{
			File: fileName, Line: fault.Line, Column: fault.Column,
			Message: words.Printable(fault.Message), Suggestion: words.Printable(fault.Hint),
		}
	}
	return &d, nil
}

// stack puts a program on the layers that its description names.
func (l Layers) stack(root *source.Node, p *program.Program) decode.Protocol {
	if root.Get("transport") == nil {
		return p
	}
	var transports, formats []string
	for _, transport := range l.Transports {
		transports = append(transports, transport.Name())
	}
	for _, format := range l.Payloads {
		formats = append(formats, strings.Join(decode.Layers(format), "+"))
	}
	transport := l.Transports[root.Get("transport").OneOf("transport", transports...)]
	if node := root.Get("payload"); node != nil {
		return transport.Carry(p.Over(l.Payloads[node.OneOf("payload format", formats...)]))
	}
	return transport.Carry(p)
}

// HasPayload reports whether the description gives roles to the values of a
// payload format, rather than a layout to the bytes.
func (d *Description) HasPayload() bool { return d.program.OverPayload() }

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
