// Package captures holds the sample capture that is built into tickscope.
package captures

import (
	"bytes"
	_ "embed" // for the capture
	"io"
)

//go:generate go run ../cmd/tickscope generate --scenario demo -o demo.pcapng
//go:generate go run ../cmd/tickscope generate --scenario outage --clients 2 --duration 20s -o outage.pcapng

//go:embed demo.pcapng
var demo []byte

// Demo returns a pcapng capture of the reference game, in which each player
// has a different problem.
func Demo() io.Reader { return bytes.NewReader(demo) }
