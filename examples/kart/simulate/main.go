// Command simulate lets tickscope replay the kart game:
//
//	tickscope examples/kart/kart.pcap --protocol examples/kart/kart.yaml --sim "go run ./examples/kart/simulate"
//
// A release archive has no Go module, so there `go run` needs the paths of main.go and kart.go.
//
// To do the same for your game, keep this file and replace kart.go. The lines
// that it reads and writes are described in docs/guides/own-simulation.md.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
)

type request struct {
	Type  string `json:"type"`
	ID    int64  `json:"id"`
	State State  `json:"state"`
	Input Input  `json:"input"`
}

type answer struct {
	Type    string `json:"type"`
	Version int    `json:"version,omitempty"`
	ID      int64  `json:"id,omitempty"`
	State   *State `json:"state,omitempty"`
}

func main() {
	// Only answers may go to stdout. The log goes to stderr, which tickscope shows on a failure.
	if err := serve(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// serve answers requests until they end. Each answer must be written at once, not buffered.
func serve(in io.Reader, out io.Writer) error {
	requests, answers := json.NewDecoder(in), json.NewEncoder(out)
	var state State
	for {
		var r request
		err := requests.Decode(&r)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		// Other types, such as "settings" and "event", do not matter to a kart.
		switch r.Type {
		case "hello":
			err = answers.Encode(answer{Type: "hello", Version: 1})
		case "set":
			state = r.State
		case "step":
			state.Step(r.Input)
		case "get":
			err = answers.Encode(answer{Type: "state", ID: r.ID, State: &state})
		}
		if err != nil {
			return err
		}
	}
}
