package dissect_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

func BenchmarkFindings(b *testing.B) {
	for name, config := range map[string]game.Config{
		// A lone bot has nobody to shoot.
		"no shots":         {Clients: 1, Duration: 5 * time.Minute},
		"server authority": {Clients: 10},
		"client authority": {Clients: 10, Authority: game.AuthorityClient},
	} {
		b.Run(name, func(b *testing.B) {
			datagrams, _ := generate(b, config)
			options := dissect.Options{Games: referenceGame, Types: []record.Type{record.TypeFinding, record.TypeConnection}, Workers: 1}
			b.ReportAllocs()
			for b.Loop() {
				analyse(b, options, datagrams)
			}
			b.ReportMetric(float64(b.N*len(datagrams))/b.Elapsed().Seconds(), "packets/s")
		})
	}
}

// The prefetch pays only where a batch holds many connections.
func BenchmarkPrefetch(b *testing.B) {
	datagrams, _ := generate(b, game.Config{Clients: 1000, Duration: 4 * time.Second})
	options := dissect.Options{Games: referenceGame, Types: []record.Type{record.TypeFinding, record.TypeConnection}}
	for _, prefetches := range []bool{false, true} {
		b.Run(fmt.Sprint(prefetches), func(b *testing.B) {
			*dissect.Prefetches = prefetches
			for b.Loop() {
				analyse(b, options, datagrams)
			}
		})
	}
}
