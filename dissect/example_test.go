package dissect_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tickscope/tickscope/decode/quake3"
	"github.com/tickscope/tickscope/decode/reference"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
)

// List what went wrong in a capture.
func ExampleRun() {
	capture, err := dissect.Open("../captures/outage.pcapng")
	if err != nil {
		log.Fatal(err)
	}
	options := dissect.Options{
		Games: []dissect.Game{{Protocol: reference.New()}, {Protocol: quake3.New()}},
		Types: []record.Type{record.TypeFinding},
	}
	err = dissect.Run(context.Background(), capture, options, func(rec record.Record) error {
		finding := rec.(*record.Finding)
		fmt.Println(finding.ID, finding.Severity, finding.Kind, "cause:", finding.Cause)
		return nil
	})
	if closeErr := capture.Close(); err != nil || closeErr != nil {
		log.Fatal(err, closeErr)
	}
	// Output:
	// 1 warning packet_loss cause: 0
	// 2 error input_lost cause: 1
	// 3 warning misprediction cause: 2
}

// Count a Quake III player's inputs with the attack button down.
func ExampleRun_inputs() {
	capture, err := dissect.Open("../captures/quake3.pcap")
	if err != nil {
		log.Fatal(err)
	}
	options := dissect.Options{Games: []dissect.Game{{Protocol: quake3.New()}}, Types: []record.Type{record.TypeInput}}
	var inputs, attacks int
	err = dissect.Run(context.Background(), capture, options, func(rec record.Record) error {
		inputs++
		if buttons := rec.(*record.Input).Buttons; buttons != nil && *buttons&1 != 0 {
			attacks++
		}
		return nil
	})
	if closeErr := capture.Close(); err != nil || closeErr != nil {
		log.Fatal(err, closeErr)
	}
	fmt.Println(attacks, "of", inputs)
	// Output: 330 of 1738
}
