package view

import (
	"github.com/tickscope/tickscope/internal/analysis/timeline"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

// trailSeconds is how far back the player's tracks reach.
const trailSeconds = 3

// track is a trail with its looks. The plot draws any list of tracks with their
// legend, so another account of where something was needs only another track.
type track struct {
	timeline.Trail
	name      string
	dot, head rune
	style     screen.Style
}

func (t track) label() screen.Span { return t.style.Textf("%c %s ", t.head, t.name) }

func trackLegend(tracks []track) screen.Line {
	var legend screen.Line
	for _, t := range tracks {
		legend = append(legend, t.style.Textf("%c%c %s ", t.dot, t.head, t.name))
	}
	if len(tracks) > 1 {
		legend = append(legend, screen.Bold.Text("@ all"))
	}
	return legend
}

// playerTracks returns the paths of the client's own player up to the cursor.
// The server's is last, so the others show only where they part from it.
func playerTracks(s *session.Session) []track {
	index := s.Conn.Index
	trails := index.PlayerTrails(s.Cursor.Time, s.Cursor.Frame, trailSeconds)
	var tracks []track
	if index.HasPrediction {
		tracks = append(tracks, track{Trail: trails.Client, name: "client", dot: '∘', head: 'C', style: screen.Client})
	}
	if index.HasReplay {
		tracks = append(tracks, track{Trail: trails.Replay, name: "replay", dot: '×', head: 'R', style: screen.Replay})
	}
	if len(trails.Server.Path) > 0 || len(tracks) > 0 {
		tracks = append(tracks, track{Trail: trails.Server, name: "server", dot: '•', head: 'S', style: screen.Server})
	}
	return tracks
}
