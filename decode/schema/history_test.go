package schema_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

// keyBit is the reference's table: the bit for the input that is age ticks old.
func keyBit(keyOrder string, width, depth, age int) int {
	place := age
	if strings.HasPrefix(keyOrder, "oldest") {
		place = depth - 1 - age
	}
	if strings.HasSuffix(keyOrder, "highest") {
		return width - 1 - place
	}
	return place
}

func TestKeyedHistoriesInEveryOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		order := []string{"newest_first", "oldest_first"}[random.IntN(2)]
		keyOrder := []string{"newest_lowest", "oldest_lowest", "newest_highest", "oldest_highest"}[random.IntN(4)]
		width := 1 + random.IntN(64)
		depth := 1 + random.IntN(width)

		// want is oldest first, like the packet's table.
		want, key, value := make([]int64, depth), 0, 0
		var sent []int
		for i := range depth {
			age := i
			if order == "oldest_first" {
				age = depth - 1 - i
			}
			if i == 0 || random.IntN(3) == 0 {
				value = random.IntN(32)
				key, sent = key|1<<keyBit(keyOrder, width, depth, age), append(sent, value)
			}
			want[depth-1-age] = int64(value)
		}
		var w bitWriter
		w.put(8, 100)
		w.put(width, key)
		for _, value := range sent {
			w.put(5, value)
		}

		history := fmt.Sprintf("{depth: %d, key: u%d, order: %s, key_order: %s}", depth, width, order, keyOrder)
		decoder := parse(t, described("bit_order: msb_first\ncomplete: true\n|\n"+tick+"h: {type: u5, history: "+history+"}")).NewDecoder()
		var packet decode.Packet
		err := decoder.Decode(decode.ClientToServer, w.data, &packet, nil)
		if in := packet.Inputs; err != nil || !slices.Equal(in.Raw, want) || in.IDs[0].Tick != int64(101-depth) {
			t.Fatalf("%s, key %b: got %v %v (%v), want %v", history, key, in.IDs, in.Raw, err, want)
		}
	}
}
