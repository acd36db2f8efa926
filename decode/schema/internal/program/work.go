package program

import (
	"github.com/tickscope/tickscope/decode/schema/internal/formula"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// Limits on one message. Its work is the passes of all its repeats and
// recursions, each weighed by the size of its layout.
const (
	maxPasses = 1 << 16
	maxWork   = 1 << 22
)

const tooManyItems = "the message has too many items"

// budget is what one message has cost so far.
type budget struct{ passes, work int }

// charge counts a pass that is about to run.
func (m *machine) charge(l label, weight int) bool {
	m.passes++
	m.work += weight
	return (m.passes <= maxPasses && m.work <= maxWork) || m.fail(l, m.Pos(), tooManyItems)
}

// certainPasses returns how many passes the repeats among fields make whatever the
// data, up to a little over maxPasses. It counts only a plain repeat with a fixed count.
func certainPasses(fields *source.Node) (passes int64) {
	if fields == nil {
		return 0
	}
	for _, item := range fields.Items {
		if len(item.Pairs) != 1 {
			continue
		}
		field := item.Pairs[0].Value
		hasItem := field.Get("fields") != nil || field.Get("value") != nil
		if len(field.Pairs) != 2 || field.Get("repeat") == nil || !hasItem {
			continue
		}
		if count, fixed := formula.ParseInteger(field.Get("repeat").Text); fixed && count > 0 {
			passes += min(count, maxPasses) * (1 + certainPasses(field.Get("fields")))
			passes = min(passes, maxPasses+1)
		}
	}
	return passes
}
