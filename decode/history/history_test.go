package history_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode/history"
)

func Example() {
	newestFirst := []string{"Back", "Left", "Left", "Left", "Right", "Fwd", "Fwd", "Fwd"}
	key, values, _ := history.Compress(nil, newestFirst)
	fmt.Printf("%08b %v\n", key, values)
	fmt.Println(history.Expand(nil, key, values, 8))
	// Output:
	// 00110011 [Back Left Right Fwd]
	// [Back Left Left Left Right Fwd Fwd Fwd] <nil>
}

func TestVectors(t *testing.T) {
	data, err := os.ReadFile("testdata/vectors.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	line := 0
	for text := range bytes.Lines(data) {
		line++
		var vector struct {
			N                       int
			Key                     uint64
			Pushed, Values, History []uint32
			Full                    bool
		}
		if err := json.Unmarshal(text, &vector); err != nil {
			t.Fatal(err)
		}
		slices.Reverse(vector.Pushed)
		held := vector.Pushed[:min(len(vector.Pushed), vector.N)]
		key, values, err := history.Compress(nil, held)
		if (err != nil) != (len(held) == 0) {
			t.Fatalf("line %d: %v", line, err)
		}
		expanded := make([]uint32, vector.N)
		if _, err := history.Expand(expanded[:0], key, values, len(held)); !slices.Equal(expanded, vector.History) {
			t.Errorf("line %d: expanded to %v, want %v: %v", line, expanded, vector.History, err)
		}
		// The vectors mark a history that is not full with an all-ones key and
		// no values, where a packet says how many ticks it holds.
		if len(held) < vector.N {
			key, values = math.MaxUint32, nil
		}
		if key != vector.Key || !slices.Equal(values, vector.Values) || vector.Full != (len(held) == vector.N) {
			t.Errorf("line %d: key %d and %v, want %d and %v", line, key, values, vector.Key, vector.Values)
		}
	}
	if line != 201 {
		t.Errorf("read %d vectors, want 201", line)
	}
}

func TestExpandUndoesCompress(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for depth := 1; depth <= history.MaxDepth; depth++ {
		for round := range 200 {
			want := make([]int, depth)
			for i := range want {
				if want[i] = random.IntN(1 + round); i > 0 && random.IntN(4) < round%4 {
					want[i] = want[i-1]
				}
			}
			key, values, err := history.Compress(nil, want)
			if err != nil || bits.OnesCount64(key) != len(slices.Compact(slices.Clone(want))) {
				t.Fatalf("%v gave key %b: %v", want, key, err)
			}
			if got, err := history.Expand(nil, key, values, depth); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%v came back as %v: %v", want, got, err)
			}
		}
	}
}

func TestMalformed(t *testing.T) {
	for _, c := range []struct {
		key           uint64
		values, depth int
		want          string
	}{
		{0b10, 1, 8, "bit 0 of the key is clear"},
		{1<<8 | 1, 2, 8, "bit 8 of the key is set"},
		{1<<63 | 1, 2, 63, "bit 63 of the key is set"},
		{0b11, 1, 8, "2 bits set, but there are 1 values"},
		{0b11, 3, 8, "2 bits set, but there are 3 values"},
		{1, 1, 0, "1 to 64 ticks"},
		{1, 1, 65, "1 to 64 ticks"},
	} {
		got, err := history.Expand(nil, c.key, make([]int, c.values), c.depth)
		if got != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
	if _, _, err := history.Compress(nil, make([]int, 65)); err == nil {
		t.Error("compressed 65 ticks")
	}
}
