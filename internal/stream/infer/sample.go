package infer

import "sync"

const (
	// SampleSize is how many datagrams, of both directions together, a header is inferred from.
	SampleSize = 1024
	// leastCutSample is the smallest sample that is used when memory cuts it short.
	leastCutSample = 256
	blockSize      = 32
	// budgetBlocks keeps the samples of all flows near 16 MB, and always below twice that.
	budgetBlocks = 5000
)

type block [blockSize]head

var blocks = sync.Pool{New: func() any { return new(block) }}

// sample holds the starts of a flow's datagrams.
type sample struct {
	blocks []*block
	count  int
}

func (s *sample) at(i int) *head { return &s.blocks[i/blockSize][i%blockSize] }

func (s *sample) add() *head {
	if s.count%blockSize == 0 {
		s.blocks = append(s.blocks, blocks.Get().(*block))
	}
	s.count++
	return s.at(s.count - 1)
}

func (s *sample) release() {
	for _, b := range s.blocks {
		blocks.Put(b)
	}
	*s = sample{}
}

func (s *sample) sides() (both [2]side) {
	var counts [2]int
	for i := range s.count {
		counts[s.at(i).dir]++
	}
	for dir := range both {
		both[dir] = make(side, 0, counts[dir])
	}
	for i := range s.count {
		h := s.at(i)
		both[h.dir] = append(both[h.dir], h)
	}
	return both
}

// Step is what a datagram does to its flow's sample.
type Step uint8

// The steps. The zero value changes nothing.
const (
	// Begin makes the datagram the first of a sample.
	Begin Step = iota + 1
	// End makes it the last.
	End
	// Drop gives the sample up, for lack of memory.
	Drop
)

// Schedule says which datagrams of one flow are sampled. A flow may begin with
// a long handshake or lobby, so it is tried again, ever more seldom.
type Schedule struct {
	// Server is that of the flow, or nil. A short sample is enough to check its header.
	Server *Server

	count, next int64
	taken       int
}

// Sampling reports whether a sample is under way.
func (s *Schedule) Sampling() bool { return s.taken > 0 }

// Budget shares the memory for samples among flows. It goes by the order of the
// datagrams alone, so that the flows can be analysed in parallel with the same result.
type Budget struct {
	blocks int
}

// Next returns the step for a flow's next datagram. known is how many datagrams
// the flow is already known to have, if the caller has held some back.
func (b *Budget) Next(s *Schedule, known int) Step {
	s.count++
	if s.taken == 0 {
		// The other half is for the samples under way to grow into.
		hasRoom := b.blocks < budgetBlocks/2
		if s.count < s.next || max(s.count, int64(known)) < leastPackets || !hasRoom {
			return 0
		}
		s.taken = 1
		b.blocks++
		return Begin
	}
	s.taken++
	if s.taken%blockSize == 1 {
		b.blocks++
	}
	cut := s.taken%blockSize == 0 && b.blocks >= budgetBlocks
	enough := s.taken == SampleSize || (s.taken >= leastCutSample && s.Server.header() != nil)
	switch {
	case cut && s.taken < leastCutSample:
		b.Release(s)
		s.next = s.count + leastCutSample
		return Drop
	case cut || enough:
		b.Release(s)
		s.next = s.count + s.count/2
		return End
	}
	return 0
}

// Release takes back the memory of a flow's sample.
func (b *Budget) Release(s *Schedule) {
	b.blocks -= (s.taken + blockSize - 1) / blockSize
	s.taken = 0
}
