package capturetest

import (
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
)

// Fault returns a capture as an imperfect recorder would have made it. It leaves its argument as it is.
type Fault func(random *rand.Rand, clean []decode.Datagram) []decode.Datagram

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func renumbered(datagrams []decode.Datagram) []decode.Datagram {
	for i := range datagrams {
		datagrams[i].Frame = int64(i + 1)
	}
	return datagrams
}

// WithPayload returns a datagram that has another payload.
func WithPayload(d decode.Datagram, payload []byte) decode.Datagram {
	d.WireLength += len(payload) - d.Length
	d.Payload, d.Length = payload, len(payload)
	return d
}

// STUN returns a binding request.
func STUN(random *rand.Rand) []byte {
	request := []byte{0, 1, 0, 0, 0x21, 0x12, 0xa4, 0x42}
	request = binary.BigEndian.AppendUint64(request, random.Uint64())
	return binary.BigEndian.AppendUint32(request, random.Uint32())
}

// AddStrays puts keepalives and hole punches on the game's socket, also before the game.
func AddStrays(random *rand.Rand, clean []decode.Datagram) (faulty []decode.Datagram) {
	const early, rate = 4, 0.01
	for i, d := range clean {
		if (i < early && random.IntN(2) == 0) || random.Float64() < rate {
			stray := pick(random, STUN(random), []byte{}, []byte("hole punch"), []byte("\xff\xff\xff\xff\xff\xff\xff"))
			faulty = append(faulty, WithPayload(d, stray))
		}
		faulty = append(faulty, d)
	}
	return renumbered(faulty)
}

// Coalesce joins some datagrams to the next from the same end, as UDP offload does.
func Coalesce(random *rand.Rand, clean []decode.Datagram) (faulty []decode.Datagram) {
	const rate, longestWait = 0.1, 40 * time.Millisecond
	for _, d := range clean {
		// The other end must not have spoken in between, or it might ack what has not come.
		before := len(faulty) - 1
		for before >= 0 && faulty[before].Src != d.Src && faulty[before].Dst != d.Src {
			before--
		}
		joins := before > 0 && faulty[before].Src == d.Src && faulty[before].Dst == d.Dst
		if joins && d.Elapsed-faulty[before].Elapsed < longestWait && random.Float64() < rate {
			d = WithPayload(d, slices.Concat(faulty[before].Payload, d.Payload))
			faulty = slices.Delete(faulty, before, before+1)
		}
		faulty = append(faulty, d)
	}
	return renumbered(faulty)
}

// Copy shows every datagram two or three times, as a capture on several interfaces does.
func Copy(random *rand.Rand, clean []decode.Datagram) (faulty []decode.Datagram) {
	times := 2 + random.IntN(2)
	for _, d := range clean {
		faulty = append(faulty, slices.Repeat([]decode.Datagram{d}, times)...)
	}
	return renumbered(faulty)
}

// Snap cuts the payloads to a snap length.
func Snap(random *rand.Rand, clean []decode.Datagram) []decode.Datagram {
	length := pick(random, 26, 40, 54, 86, 150, 400)
	faulty := slices.Clone(clean)
	for i := range faulty {
		faulty[i].Payload = faulty[i].Payload[:min(len(faulty[i].Payload), length)]
	}
	return faulty
}

// Hole leaves out up to two seconds of the middle.
func Hole(random *rand.Rand, clean []decode.Datagram) []decode.Datagram {
	from := clean[middle(random, clean)].Elapsed
	to := from + pick(random, 500*time.Millisecond, time.Second, 2*time.Second)
	return renumbered(slices.DeleteFunc(slices.Clone(clean), func(d decode.Datagram) bool { return d.Elapsed >= from && d.Elapsed < to }))
}

func middle(random *rand.Rand, datagrams []decode.Datagram) int {
	return len(datagrams)/3 + random.IntN(len(datagrams)/3)
}

// Shift returns the datagrams with those from first to last stamped later by the given time.
func Shift(clean []decode.Datagram, first, last int, by time.Duration) []decode.Datagram {
	faulty := slices.Clone(clean)
	for i := first; i <= last; i++ {
		faulty[i].Elapsed += by
		faulty[i].Time = faulty[i].Time.Add(by)
	}
	return faulty
}

// StepClockBack sets the clock back in the middle.
func StepClockBack(random *rand.Rand, clean []decode.Datagram) []decode.Datagram {
	return Shift(clean, middle(random, clean), len(clean)-1, -pick(random, 20*time.Second, time.Hour))
}

// MisstampFrame gives one frame a time that is far off.
func MisstampFrame(random *rand.Rand, clean []decode.Datagram) []decode.Datagram {
	frame := middle(random, clean)
	return Shift(clean, frame, frame, pick(random, time.Hour, time.Minute, -time.Hour))
}

// Coarsen returns the datagrams as a clock with the given step would stamp them.
func Coarsen(clean []decode.Datagram, step time.Duration) []decode.Datagram {
	faulty := slices.Clone(clean)
	for i := range faulty {
		excess := faulty[i].Elapsed % step
		faulty[i].Elapsed -= excess
		faulty[i].Time = faulty[i].Time.Add(-excess)
	}
	return faulty
}

// CoarsenClock stamps the frames by a clock that moves in steps.
func CoarsenClock(random *rand.Rand, clean []decode.Datagram) []decode.Datagram {
	return Coarsen(clean, pick(random, 10*time.Millisecond, 15625*time.Microsecond, 100*time.Millisecond, time.Second))
}

// Move returns the datagrams with a client at another address from the given time
// on. If the server follows, it does so at once.
func Move(clean []decode.Datagram, from, to netip.AddrPort, at time.Duration, serverFollows bool) []decode.Datagram {
	moved := slices.Clone(clean)
	hasMoved := false
	for i := range moved {
		d := &moved[i]
		if d.Src == from && d.Elapsed >= at {
			d.Src = to
			hasMoved = true
		}
		if d.Dst == from && hasMoved && serverFollows {
			d.Dst = to
		}
	}
	return moved
}
