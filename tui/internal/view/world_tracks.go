package view

import (
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/tui/internal/screen"
	"github.com/tickscope/tickscope/tui/internal/session"
)

// trailSeconds is how far back a track reaches.
const trailSeconds = 3

// track is one account of where something was. The plot draws any list of
// tracks with their legend, so another account needs only another track.
type track struct {
	name      string
	dot, head rune
	style     screen.Style
	// path is oldest first, and now the position at the cursor if that is known.
	path []record.Position
	now  *record.Position
}

func (t *track) label() screen.Span { return t.style.Textf("%c %s ", t.head, t.name) }

func (t *track) add(pos *record.Position) {
	if t.now = pos; pos != nil {
		t.path = append(t.path, *pos)
	}
}

// playerTracks returns the paths of the client's own player up to the cursor.
// The server's is last, so the others show only where they part from it.
func playerTracks(s *session.Session) []track {
	index := s.Conn.Index
	client := track{name: "client", dot: '∘', head: 'C', style: screen.Client}
	replay := track{name: "replay", dot: '×', head: 'R', style: screen.Replay}
	server := track{name: "server", dot: '•', head: 'S', style: screen.Server}

	column := s.Column()
	for _, t := range index.Ticks[index.TickFrom(index.ColumnAt(s.Cursor.Time-trailSeconds)):index.TickFrom(column+1)] {
		if t.Replay != nil {
			client.add(t.Replay.Client)
			replay.add(t.Replay.Replayed)
			server.add(t.Replay.Server)
			if r := t.Replay; r.Server == nil && r.Replayed != nil && r.Status() == record.ReplayVerified {
				// Between two snapshots that replay agrees with, its path stands for the server's.
				server.path = append(server.path, *r.Replayed)
			}
		}
	}
	if replayAt(s) == nil {
		client.now, replay.now, server.now = nil, nil, nil
	}
	if snapshot := snapshotAtCursor(s); snapshot != nil && len(server.path) == 0 {
		for i := index.SnapshotFrom(snapshot.Time - trailSeconds); i < len(index.Snapshots) && index.Snapshots[i].Time <= snapshot.Time; i++ {
			server.add(index.Snapshots[i].Pos)
		}
	} else if snapshot != nil && server.now == nil && replay.now == nil {
		server.now = snapshot.Pos
	}

	var tracks []track
	if index.HasPrediction {
		tracks = append(tracks, client)
	}
	if index.HasReplay {
		tracks = append(tracks, replay)
	}
	if len(server.path) > 0 || len(tracks) > 0 {
		tracks = append(tracks, server)
	}
	return tracks
}
