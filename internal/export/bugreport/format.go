package bugreport

import (
	"cmp"

	"github.com/tickscope/tickscope/internal/outfile"
)

// Format is a form of report, by the extension of its files.
type Format string

// The formats. Only JSON can be opened again.
const (
	JSON     Format = "json"
	HTML     Format = "html"
	Markdown Format = "md"
)

// Formats lists every format.
func Formats() []Format { return []Format{JSON, HTML, Markdown} }

// FormatFor returns the format that a file's name promises, or else JSON.
func FormatFor(path string) (Format, error) {
	return cmp.Or(Format(outfile.Format(path)), JSON), outfile.Check(path, Formats()...)
}

func (f Format) isPage() bool { return f == HTML || f == Markdown }
