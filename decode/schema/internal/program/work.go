package program

// Limits on one message. Its work is the passes of all its repeats and
// recursions, each weighed by the size of its layout.
const (
	maxPasses = 1 << 16
	maxWork   = 1 << 22
	// A pass that takes no bits is idle. The data does not bound those, so a
	// message may do idleWork in them, and idleWorkPerBit more for each bit that it has.
	idleWork       = 1 << 18
	idleWorkPerBit = 512
	// leastWeight keeps small idle passes to a few thousand.
	leastWeight = 128
)

const tooManyItems = "the message has too many items"

// budget is what one message has cost so far.
type budget struct {
	passes, work int
	// idleLeft is the work that idle passes may still do.
	idleLeft int
}

func newBudget(bytes int) budget { return budget{idleLeft: idleWork + 8*bytes*idleWorkPerBit} }

// charge counts a pass that is about to run.
func (m *machine) charge(l label, weight int) bool {
	m.passes++
	m.work += weight
	return (m.passes <= maxPasses && m.work <= maxWork) || m.fail(l, m.Pos(), tooManyItems)
}

// chargeIdle counts a pass that took no bits. It fails at once if the passes
// that must follow cannot be paid for either.
func (m *machine) chargeIdle(l label, weight int, following int64) bool {
	weight = max(weight, leastWeight)
	m.idleLeft -= weight
	surelyIdle := max(following-int64(m.Left()), 0)
	return surelyIdle*int64(weight) <= int64(m.idleLeft) || m.fail(l, m.Pos(), tooManyItems)
}
