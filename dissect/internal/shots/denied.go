package shots

import (
	"fmt"
	"math"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/ledger"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// deniedQuiet joins the denied hits of one exchange of fire.
const deniedQuiet = time.Second

// deniedHits makes the hit_denied findings, for shots that hit on the shooter's
// screen and missed on the server.
type deniedHits struct {
	run *ledger.Finding
	// first describes the first shot of the run.
	first string
}

func (d *deniedHits) report(l *ledger.Ledger, rec *record.Shot, s *shot, verdictAt ledger.Moment) {
	if !d.run.Continues(s.at.Time) {
		d.open(l, rec, s)
	}
	f := d.run
	f.Extend(s.at)
	f.Extend(verdictAt)
	f.Count++
	f.Tick = new(min(*f.Tick, rec.Tick))
	f.EndTick = new(max(*f.EndTick, rec.Tick))
	f.Message = d.first + words.More(f.Count-1) + "."
}

func (d *deniedHits) open(l *ledger.Ledger, rec *record.Shot, s *shot) {
	f := l.Open(record.KindHitDenied, s.at, deniedQuiet)
	f.Tick, f.EndTick = new(rec.Tick), new(rec.Tick)
	f.RewindError = rec.RewindError
	d.run = f
	d.first = fmt.Sprintf("The shot of input %d hit entity %d on the shooter's screen and missed on the server%s",
		rec.Tick, *rec.Target, describeRewind(rec))
	if rec.SeenPos != nil && rec.TestedPos != nil {
		f.Distance = new(rec.SeenPos.Distance(*rec.TestedPos))
		d.first += fmt.Sprintf("; it had the target %s from where the shooter saw it", words.Quantity(*f.Distance, s.lengthUnit))
	}
}

func describeRewind(rec *record.Shot) string {
	if rec.Rewind == nil {
		return ""
	}
	rewound := fmt.Sprintf(", which rewound %.0f ms", *rec.Rewind)
	switch off := math.Round(*rec.RewindError); {
	case off > 0:
		return fmt.Sprintf("%s, %.0f ms short of the shooter's view", rewound, off)
	case off < 0:
		return fmt.Sprintf("%s, to %.0f ms before the shooter's view", rewound, -off)
	}
	return rewound + ", right to the shooter's view"
}
