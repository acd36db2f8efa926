// Command embed is all of tickscope, with one more game built in: slider, in which
// a player moves along a line. Copy this folder to start on a game of your own.
//
//	go run ./examples/embed examples/embed/slider.pcap
//	go run ./examples/embed demo
package main

import (
	"github.com/tickscope/tickscope/cmd/cli"
	"github.com/tickscope/tickscope/dissect"
)

var slider = dissect.Game{
	Protocol:      protocol{},
	NewSimulation: func() dissect.Simulation { return &simulation{} },
}

func main() {
	cli.Main(cli.Config{Games: []dissect.Game{slider}})
}
