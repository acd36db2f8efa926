package capture

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type source interface {
	Next(*decode.Datagram) error
}

// collect reads up to the first error, which it returns unless it is the end.
func collect(from source) (all []decode.Datagram, err error) {
	for {
		var d decode.Datagram
		if err := from.Next(&d); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		d.Payload = bytes.Clone(d.Payload)
		all = append(all, d)
	}
}

func readAll(t testing.TB, from source) []decode.Datagram {
	t.Helper()
	all, err := collect(from)
	must(t, err)
	return all
}
