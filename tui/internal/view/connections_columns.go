package view

import (
	"cmp"
	"strconv"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/text/words"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
	"github.com/tickscope/tickscope/tui/internal/widget"
)

type connectionColumn = widget.Column[*record.Connection]

// connectionWidths is the longest text of each column, among the first rows.
type connectionWidths struct {
	number, address, player, protocol, level int
	roundTrip, loss, inputs                  int
	hasInferred, hasGames                    bool
	// lossInferred says that some loss rests on an inferred header, and not on the other end's capture.
	lossInferred bool
}

func measureConnections(rows []*record.Connection) connectionWidths {
	const sampled = 200
	var w connectionWidths
	for _, c := range rows[:min(len(rows), sampled)] {
		w.number = max(w.number, len(strconv.Itoa(c.Conn)))
		w.address = max(w.address, len(c.Client.String()))
		w.player = max(w.player, screen.Width(c.Player))
		w.protocol = max(w.protocol, screen.Width(figures.Stack(c)))
		w.level = max(w.level, screen.Width(c.Map))
		w.roundTrip = max(w.roundTrip, roundTripCell(c).Width())
		w.loss = max(w.loss, lossCell(c).Width())
		w.inputs = max(w.inputs, inputsCell(c).Width())
		w.hasInferred = w.hasInferred || c.HasInferredSequence()
		matched := c.C2S.Path != nil && c.S2C.Path != nil
		w.lossInferred = w.lossInferred || (c.HasInferredSequence() && !matched)
		w.hasGames = w.hasGames || c.Protocol != record.UnknownProtocol
	}
	return w
}

func connectionColumns(survey *session.Survey, rows []*record.Connection) []connectionColumn {
	type row = *record.Connection
	w := measureConnections(rows)
	number := connectionColumn{Order: byNumber, Width: 1 + max(w.number, len(strconv.Itoa(len(survey.Connections)))), Flush: true,
		Cell: func(c row) screen.Line { return screen.Plain.Linef("c%d", c.Conn) }}
	player := connectionColumn{Title: "player", Order: byPlayer, Width: min(max(w.player, 6), 16),
		Cell: func(c row) screen.Line { return screen.Bold.Line(c.Player) }}
	level := connectionColumn{Title: "map", Order: byMap, Width: min(max(w.level, 3), 14), Optional: 5,
		Cell: func(c row) screen.Line { return screen.Plain.Line(c.Map) }}
	client := connectionColumn{Title: "client", Order: byClient, Width: w.address,
		Cell: func(c row) screen.Line { return screen.Plain.Line(c.Client.String()) }}
	server := connectionColumn{Title: "server", Order: byServer, Width: max(w.address, 21), Optional: 1,
		Cell: func(c row) screen.Line { return screen.Plain.Line(c.Server.String()) }}
	protocol := connectionColumn{Title: "protocol", Order: byProtocol, Width: min(max(w.protocol, 8), 14), Optional: 4,
		Cell: func(c row) screen.Line { return screen.Plain.Line(figures.Stack(c)) }}
	packets := connectionColumn{Title: "packets", Order: byPackets, Width: 7, Flush: true,
		Cell: func(c row) screen.Line { return screen.Plain.Linef("%d", c.Packets) }}
	bytes := connectionColumn{Title: "wire bytes", Order: byBytes, Width: 10, Flush: true, Optional: 6,
		Cell: func(c row) screen.Line { return screen.Plain.Line(words.Bytes(c.C2S.WireBytes + c.S2C.WireBytes)) }}
	verdict := connectionColumn{Title: "pace", Width: 21, Grows: true,
		Cell: func(c row) screen.Line { return verdictCell(c, survey.ByConn[c.Conn]) }}

	columns := []connectionColumn{number}
	if w.player > 0 {
		columns = append(columns, player)
		// With a name to go by, the address can make way.
		client.Optional = 3
	}
	if w.level > 0 {
		columns = append(columns, level)
	}
	if !w.hasGames && w.hasInferred {
		lossTitle := "loss ↑/↓"
		if w.lossInferred {
			lossTitle = "inferred " + lossTitle
		}
		server.Optional = 8
		return append(columns, client, server, protocol, packets, bytes,
			connectionColumn{Title: "inferred rtt", Order: byRoundTrip, Width: max(w.roundTrip, 12), Flush: true, Optional: 1, Cell: roundTripCell},
			connectionColumn{Title: lossTitle, Order: byLoss, Width: max(w.loss, 17), Flush: true, Optional: 1, Cell: lossCell},
			connectionColumn{Title: "pace", Width: 21, Grows: true, Optional: 7, Cell: paceCell},
		)
	}
	if !w.hasGames {
		return append(columns, client, server, protocol, packets, bytes, verdict)
	}
	server.Optional = 8
	packets.Optional = 7
	verdict.Title = "findings"
	verdict.Order = byFindings
	verdict.Width = 18
	return append(columns, client, server, protocol, packets, bytes,
		connectionColumn{Title: "rtt", Order: byRoundTrip, Width: max(w.roundTrip, 3), Flush: true, Optional: 1, Cell: roundTripCell},
		connectionColumn{Title: "loss ↑/↓", Order: byLoss, Width: max(w.loss, 8), Flush: true, Optional: 1, Cell: lossCell},
		connectionColumn{Title: "inputs lost", Order: byInputs, Width: max(w.inputs, 11), Flush: true, Optional: 2, Cell: inputsCell},
		connectionColumn{Title: "verified", Order: byVerified, Width: 8, Flush: true, Optional: 2, Cell: verifiedCell},
		verdict,
	)
}

func roundTripCell(c *record.Connection) screen.Line {
	return screen.Plain.Line(figures.RoundTrip(c.RTT))
}

func lossCell(c *record.Connection) screen.Line {
	if figures.WorstLoss(c) > 0 {
		return screen.Warning.Line(figures.LossUpAndDown(c))
	}
	return screen.Plain.Line(figures.LossUpAndDown(c))
}

func inputsCell(c *record.Connection) screen.Line {
	if c.Inputs != nil && c.Inputs.Lost > 0 {
		return screen.Error.Line(figures.InputsLost(c))
	}
	return screen.Plain.Line(figures.InputsLost(c))
}

func verifiedCell(c *record.Connection) screen.Line {
	if figures.ReplayUnavailable(c) {
		return screen.Dim.Line("n/a")
	}
	return screen.Plain.Line(figures.ReplayCoverage(c).Verified())
}

// verdictCell lists the kinds of a connection's findings, or the pace of an unrecognised flow.
func verdictCell(c *record.Connection, findings []*record.Finding) screen.Line {
	if c.Protocol == record.UnknownProtocol {
		if c.HasInferredSequence() {
			return screen.Dim.Line("figures inferred")
		}
		return paceCell(c)
	}
	if len(findings) == 0 {
		return noFindingsCell(c)
	}
	var line screen.Line
	for len(findings) > 0 {
		count := 1
		for count < len(findings) && findings[count].Kind == findings[0].Kind {
			count++
		}
		line = append(line, widget.FindingTitle(findings[0]))
		if count > 1 {
			line = append(line, screen.Dim.Textf(" ×%d", count))
		}
		line = append(line, screen.Dim.Text("  "))
		findings = findings[count:]
	}
	return line
}

func noFindingsCell(c *record.Connection) screen.Line {
	switch {
	case c.SameAs != 0:
		return screen.Dim.Linef("same as c%d", c.SameAs)
	case !figures.Readable(c):
		return screen.Warning.Line("not checked")
	case len(figures.Unchecked(c)) > 0:
		return screen.Dim.Line("partly checked")
	}
	return screen.Good.Line("✔ none")
}

func paceCell(c *record.Connection) screen.Line {
	if rate := cmp.Or(c.S2C.LikelyTickRate, c.C2S.LikelyTickRate); rate > 0 {
		return screen.Plain.Linef("likely %g ticks/s", rate)
	}
	if c.C2S.Rate+c.S2C.Rate == 0 {
		return screen.Plain.Line(words.Count(c.Packets, "packet"))
	}
	return screen.Plain.Linef("%.1f packets/s", c.C2S.Rate+c.S2C.Rate)
}
