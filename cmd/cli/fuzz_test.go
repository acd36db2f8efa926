package cli

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture"
)

func readDatagrams(t testing.TB, path string) (datagrams []decode.Datagram) {
	t.Helper()
	reader, err := capture.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var datagram decode.Datagram
	for reader.Next(&datagram) == nil {
		datagram.Payload = slices.Clone(datagram.Payload)
		datagrams = append(datagrams, datagram)
	}
	return datagrams
}

// captureOf returns the path of a capture that holds the datagrams.
func captureOf(t *testing.T, datagrams []decode.Datagram) string {
	t.Helper()
	var file bytes.Buffer
	writer, err := capture.NewWriter(&file, capture.Pcapng)
	for i := 0; err == nil && i < len(datagrams); i++ {
		err = writer.Write(&datagrams[i])
	}
	if err = cmp.Or(err, writer.Flush()); err != nil {
		t.Fatal(err)
	}
	return scratchFile(t, "made.pcapng", file.Bytes())
}

// mangle makes one change that a capture or a hostile game could.
func mangle(datagrams []decode.Datagram, random *rand.Rand) []decode.Datagram {
	i := random.IntN(len(datagrams))
	datagram := &datagrams[i]
	switch random.IntN(8) {
	case 0:
		return slices.Delete(datagrams, max(i, 1), min(i+1+random.IntN(60), len(datagrams)))
	case 1:
		return slices.Insert(datagrams, random.IntN(len(datagrams)), *datagram)
	case 2:
		leap := time.Duration(random.Int64()>>(12+random.IntN(28))) * time.Duration(1-2*random.IntN(2))
		for ; i < len(datagrams); i++ {
			datagrams[i].Time = datagrams[i].Time.Add(leap)
		}
		return datagrams
	}
	payload := slices.Clone(datagram.Payload)
	at := random.IntN(min(len(payload), 8<<random.IntN(8)))
	if payload[at] ^= 1 << random.IntN(8); random.IntN(4) == 0 {
		// The largest varint, in place of a small one.
		payload = slices.Replace(payload, at, at+1, 0xff, 0xff, 0xff, 0xff, 0x0f)
	}
	if bytes.HasPrefix(payload, []byte("TKSC")) {
		// A right checksum lets the damage through to the analysis.
		binary.BigEndian.PutUint32(payload[4:], crc32.Checksum(payload[8:], crc32.MakeTable(crc32.Castagnoli)))
	}
	datagram.Payload, datagram.Length = payload, len(payload)
	return datagrams
}

// FuzzCommands feeds whole commands captures that mostly decode, but make no sense.
func FuzzCommands(f *testing.F) {
	games := [][]string{
		{quakeSample}, {"../../examples/dungeon/dungeon.pcap"},
		{"../../examples/dungeon/dungeon.pcap", "--protocol", "../../examples/dungeon/dungeon.yaml"},
		{"../../examples/kart/kart.pcap", "--protocol", "../../examples/kart/kart.yaml"},
	}
	for _, scenario := range []string{"firefight", "teleport"} {
		path := filepath.Join(f.TempDir(), "game.pcapng")
		if run(f.Context(), Config{}, []string{"generate", "--scenario", scenario, "--clients", "2", "--duration", "20s", "-o", path}, io.Discard, io.Discard) != statusDone {
			f.Fatal("cannot generate", scenario)
		}
		games = append(games, []string{path})
	}
	commands := []string{
		"summary --bandwidth", "export --type replay,snapshot,shot,finding,connection", "explain", "smoothing",
		"report --anonymize", "export --format obj",
	}
	var originals [][]decode.Datagram
	for i, game := range games {
		originals = append(originals, readDatagrams(f, game[0])[:400])
		for command := range commands {
			f.Add(uint8(i), uint8(command), uint64(i), uint8(30))
		}
	}
	f.Fuzz(func(t *testing.T, gameChoice, commandChoice uint8, seed uint64, changes uint8) {
		game := int(gameChoice) % len(games)
		datagrams, random := slices.Clone(originals[game]), rand.New(rand.NewPCG(seed, 0))
		for range changes {
			datagrams = mangle(datagrams, random)
		}
		input := append([]string{captureOf(t, datagrams)}, games[game][1:]...)
		command := commands[int(commandChoice)%len(commands)]
		got := invoke(t, slices.Concat(strings.Fields(command), input)...)
		mustSucceed := got.stderr == "" || strings.HasPrefix(command, "summary")
		if (got.status != statusDone && mustSucceed) || strings.Contains(got.stdout+got.stderr, "\x1b") {
			t.Errorf("%s: status %d\n%s", command, got.status, got.stderr)
		}
		if strings.HasPrefix(command, "export --type") {
			parseLines(t, got.stdout)
		}
	})
}
