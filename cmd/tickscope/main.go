// Command tickscope inspects captures of game netcode, tick by tick.
package main

import "github.com/tickscope/tickscope/cmd/cli"

// releaseVersion is set by the release build.
var releaseVersion string

func main() {
	cli.Main(cli.Config{Version: releaseVersion})
}
