package figures

import (
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
)

// Stack names a connection's protocol with the layers above it, such as "kcp2k+mirror".
func Stack(c *record.Connection) string {
	if len(c.Layers) > 0 && c.Layers[0] == c.Protocol {
		return strings.Join(c.Layers, "+")
	}
	return c.Protocol
}
