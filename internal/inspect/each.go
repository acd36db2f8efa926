package inspect

import (
	"cmp"
	"runtime"

	"github.com/tickscope/tickscope/dissect/record"
)

// Each works on connections on all cores, and passes the results to take in the
// order of the connections, so that sums do not depend on the number of cores.
// It ends at the first error.
func Each[Result any](connections []*record.Connection, work func(*record.Connection) (Result, error), take func(Result)) error {
	type outcome struct {
		result Result
		err    error
	}
	// pending holds a channel for each connection that has been started.
	var pending []chan outcome
	var failure error
	takeOldest := func() {
		done := <-pending[0]
		pending = pending[1:]
		failure = cmp.Or(failure, done.err)
		if failure == nil {
			take(done.result)
		}
	}
	for _, c := range connections {
		// Twice the cores keeps them busy while a long connection holds up the order.
		if len(pending) == 2*runtime.GOMAXPROCS(0) {
			takeOldest()
		}
		if failure != nil {
			break
		}
		done := make(chan outcome, 1)
		pending = append(pending, done)
		go func() {
			result, err := work(c)
			done <- outcome{result, err}
		}()
	}
	for len(pending) > 0 {
		takeOldest()
	}
	return failure
}
