package view

import (
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

// SymbolHelp explains the symbols of the lanes and of the World view.
func SymbolHelp() []screen.Line {
	entry := func(name, symbols string) screen.Line { return widget.Labelled(name, 15, screen.Plain.Text(symbols)) }
	lines := []screen.Line{{screen.Bold.Text("Lanes"), screen.Dim.Text(" A blank is a gap. Zoomed out, a cell shows the worst that it holds.")}}
	for _, kind := range laneKinds {
		if kind.symbols != "" {
			lines = append(lines, entry(kind.name, kind.symbols))
		}
	}
	return append(lines,
		entry("World", "C client   S server   R replay   @ all agree   ● entity   I interpolated   E extrapolated"),
		entry("a shot's target", "V where the shooter saw it   T where the server tested it   X where it was by then"),
	)
}

// In all of these the rune alone tells the states apart, for lack of colour.

func inputSymbol(fate record.InputFate) screen.Symbol {
	switch fate {
	case record.InputDelivered, record.InputArrived:
		return screen.Good.Symbol('•')
	case record.InputRecovered:
		return screen.Warning.Symbol('r')
	case record.InputLost:
		return (screen.Error | screen.Bold).Symbol('x')
	case record.InputUnknown:
		return screen.Dim.Symbol('◦')
	}
	return screen.Symbol{}
}

func packetSymbol(fate record.PacketFate) screen.Symbol {
	switch fate {
	case record.PacketDelivered:
		return screen.Good.Symbol('•')
	case record.PacketLostAfter, record.PacketLostBefore:
		return screen.Error.Symbol('x')
	case record.PacketMissing:
		return screen.Warning.Symbol('m')
	case record.PacketUncaptured:
		return screen.Accent.Symbol('u')
	case record.PacketUnknown:
		return screen.Dim.Symbol('◦')
	}
	return screen.Symbol{}
}

func replaySymbol(status record.ReplayStatus) screen.Symbol {
	switch status {
	case record.ReplayVerified:
		return screen.Good.Symbol('•')
	case record.ReplayUnverified:
		return screen.Dim.Symbol('◦')
	case record.ReplayDesync:
		return (screen.Error | screen.Bold).Symbol('≠')
	}
	return screen.Symbol{}
}

func shotSymbol(outcome record.ShotOutcome) screen.Symbol {
	switch outcome {
	case record.ShotHit:
		return screen.Good.Symbol('H')
	case record.ShotMiss:
		return screen.Dim.Symbol('-')
	case record.ShotDenied:
		return (screen.Warning | screen.Bold).Symbol('D')
	case record.ShotTargetGone, record.ShotRefused:
		return screen.Dim.Symbol('/')
	case record.ShotUnknown:
		return screen.Dim.Symbol('◦')
	}
	return screen.Symbol{}
}
