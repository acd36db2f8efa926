// Package schema makes a [decode.Protocol] from a YAML description of a game's
// wire format. The language is set out in docs/reference/description-reference.md.
//
// A description is data: it cannot start a program, it reads no file but the
// schemas that its caller supplies, and the time and memory that it costs are bounded.
package schema

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/keys"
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
	// ReadFile returns a schema file, by a path with forward slashes that starts at
	// the description's folder. It is asked only for .proto, .fbs and their compiled
	// forms. If it is nil, a description cannot name one.
	ReadFile func(name string) ([]byte, error)
	// Keys decrypt the groups that have "decrypt". They may be nil.
	Keys *keys.Ring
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
		name := strings.TrimSuffix(filepath.Base(fileName), filepath.Ext(fileName))
		d.program = program.Compile(root, name, program.Sources{ReadFile: l.ReadFile, Keys: l.Keys, Tunnels: l.tunnels()})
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

func (l Layers) tunnels() (names []string) {
	for _, transport := range l.Transports {
		if _, ok := transport.(decode.Tunnel); ok {
			names = append(names, transport.Name())
		}
	}
	return names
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
	if tunnel, ok := transport.(decode.Tunnel); ok && !p.Carried() {
		return tunnel.Assume(p)
	}
	if p.OverPayload() {
		// The program has taken msgpack, which is among the choices only for the hint.
		return transport.Carry(p.Over(l.Payloads[root.Get("payload").OneOf("payload format", append(formats, "msgpack")...)]))
	}
	return transport.Carry(p)
}

// HasPayload reports whether the description gives roles to the values of a
// payload format, rather than a layout to the bytes.
func (d *Description) HasPayload() bool { return d.program.TakesValues() }

// HasTransport reports whether the description's messages travel in a transport.
func (d *Description) HasTransport() bool { return d.program.Carried() }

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
