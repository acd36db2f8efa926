package dissect_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/game"
)

func TestOutputDoesNotDependOnBatchesOrWorkers(t *testing.T) {
	for _, scenario := range []string{"demo", "firefight", "speedhack"} {
		datagrams, _ := generate(t, game.Config{Scenario: scenario, Clients: 8, Duration: 12 * time.Second})
		t.Run(scenario, func(t *testing.T) { checkAnyBatching(t, datagrams) })
	}
}

func checkAnyBatching(t *testing.T, datagrams []decode.Datagram) {
	options := dissect.Options{Games: referenceGame, Types: record.Types(), Workers: 1}
	want := analyse(t, options, datagrams).jsonLines()

	options.Workers = 4
	var got records
	d := dissect.New(options, got.add)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range datagrams {
		err := d.Add(&datagrams[i])
		if random.IntN(400) == 0 || i < 100 {
			err = errors.Join(err, d.Flush())
			d.Progress()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := d.Close(); err != nil || !bytes.Equal(got.jsonLines(), want) {
		t.Errorf("the records differ (error %v)", err)
	}
}

func TestFindingsDoNotDependOnTheTypesWanted(t *testing.T) {
	for _, scenario := range []string{"demo", "firefight", "pointblank", "speedhack"} {
		datagrams, _ := generate(t, game.Config{Scenario: scenario, Clients: 5, Duration: 20 * time.Second})
		t.Run(scenario, func(t *testing.T) { checkAnyTypes(t, datagrams) })
	}
}

func checkAnyTypes(t *testing.T, datagrams []decode.Datagram) {
	types := []record.Type{record.TypeFinding, record.TypeConnection}
	few := analyse(t, dissect.Options{Games: referenceGame, Types: types}, datagrams)
	every := analyse(t, dissect.Options{Games: referenceGame, Types: record.Types()}, datagrams)
	every = slices.DeleteFunc(every, func(rec record.Record) bool { return !slices.Contains(types, rec.RecordType()) })
	if len(all[*record.Finding](few)) == 0 || !bytes.Equal(few.jsonLines(), every.jsonLines()) {
		t.Errorf("alone:\n%s\namong all:\n%s", few.jsonLines(), every.jsonLines())
	}
}

func TestADamagedDatagramIsMalformedAndTheRestDecodes(t *testing.T) {
	for _, place := range []int{0, 1, 400, 401} {
		datagrams, truth := generate(t, game.Config{Clients: 1, Duration: 15 * time.Second})
		damaged := &datagrams[place]
		damaged.Payload[len(damaged.Payload)/2] ^= 0x40
		got := analyseReference(t, datagrams)
		f, c := only(t, got.findings(record.KindMalformed)), only(t, all[*record.Connection](got))
		if f.Frame != damaged.Frame || f.Field == "" || f.Bit == nil || c.Errors != 1 || c.Warnings != 0 || c.VerifiedTicks < 400 {
			t.Errorf("%s\n%s", show(f), show(c))
		}
		checkInputs(t, got, truth)
		checkSnapshots(t, got, truth)
	}
}

func TestPacketsCutByTheSnapLengthAreNotMalformed(t *testing.T) {
	datagrams, _ := generate(t, game.Config{Clients: 1, Duration: 5 * time.Second})
	for i := range datagrams {
		datagrams[i].Payload = datagrams[i].Payload[:min(len(datagrams[i].Payload), 54)]
	}
	c := only(t, all[*record.Connection](analyseReference(t, datagrams)))
	if c.Protocol != "reference" || c.C2S.Truncated == 0 || c.Errors+c.Warnings > 0 || !strings.Contains(strings.Join(c.Notes, " "), "-s 0") {
		t.Errorf("%s", show(c))
	}
}

func TestAPacketSeenTwiceCountsOnce(t *testing.T) {
	datagrams, _ := generate(t, game.Config{Scenario: "outage", Clients: 1, Duration: 20 * time.Second})
	var mirrored []decode.Datagram
	for _, d := range datagrams {
		mirrored = append(mirrored, d, d)
	}
	once, twice := only(t, all[*record.Connection](analyseReference(t, datagrams))), only(t, all[*record.Connection](analyseReference(t, mirrored)))
	if twice.C2S.Duplicates+twice.S2C.Duplicates != once.Packets {
		t.Errorf("%s", show(twice))
	}
	if twice.C2S.Duplicates, twice.S2C.Duplicates = 0, 0; show(once) != show(twice) {
		t.Errorf("once  %s\ntwice %s", show(once), show(twice))
	}
}

func noise(frame int, at time.Duration, src, dst netip.AddrPort) decode.Datagram {
	return decode.Datagram{Frame: int64(frame), Elapsed: at, Src: src, Dst: dst, Payload: make([]byte, 40+frame%10), Length: 40 + frame%10}
}

func TestAnUnknownGameGetsRatesSizesAndGaps(t *testing.T) {
	var datagrams []decode.Datagram
	for n := range 600 {
		if at := time.Duration(n)*time.Second/64 + time.Duration(n%3)*time.Millisecond; n < 300 || n >= 364 {
			datagrams = append(datagrams, noise(len(datagrams)+1, at, scriptServer, scriptClient))
		}
	}
	c := only(t, all[*record.Connection](analyseReference(t, datagrams)))
	down := c.S2C
	if c.Protocol != record.UnknownProtocol || c.Server != scriptServer || down.Packets != 536 || down.Gaps != 1 || down.LongestGap < 1 ||
		down.LikelyTickRate < 63.5 || down.LikelyTickRate > 64.5 || down.Sizes.Min != 40 || down.Sizes.Max != 49 {
		t.Errorf("%s", show(c))
	}
}

func TestAnIdleFlowEndsAndGetsANewNumber(t *testing.T) {
	datagrams := []decode.Datagram{
		noise(1, 0, scriptClient, scriptServer), noise(2, time.Minute, scriptServer, scriptClient), noise(3, 4*time.Minute, scriptClient, scriptServer),
	}
	got := all[*record.Connection](analyseReference(t, datagrams))
	if len(got) != 2 || got[0].Packets != 2 || got[1].Conn != 2 {
		t.Errorf("%+v", got)
	}
}

func TestAFloodOfFlowsIsBoundedAndSparesTheGame(t *testing.T) {
	const flood = 50_000
	played, _ := generate(t, game.Config{Clients: 1, Duration: 5 * time.Second})
	var games records
	var flows, mostOpen int
	var warnings []string
	options := dissect.Options{
		Games: referenceGame, Types: []record.Type{record.TypeConnection},
		Warn: func(message string) { warnings = append(warnings, message) },
	}
	d := dissect.New(options, func(rec record.Record) error {
		if flows++; rec.(*record.Connection).Protocol == record.UnknownProtocol {
			return nil
		}
		return games.add(rec)
	})
	var err error
	for i := range played {
		err = errors.Join(err, d.Add(&played[i]))
		for n := 0; i == 100 && n < flood; n++ {
			stray := noise(n, played[i].Elapsed, netip.AddrPortFrom(netip.AddrFrom4([4]byte{198, 18, byte(n >> 8), byte(n)}), 50000), scriptServer)
			err = errors.Join(err, d.Add(&stray))
		}
	}
	err = errors.Join(err, d.Flush())
	mostOpen = flood + 1 - flows
	if err = errors.Join(err, d.Close()); err != nil || flows != flood+1 || mostOpen > 1<<15 || len(warnings) != 1 {
		t.Errorf("%d flows, %d open at once, warnings %q, error %v", flows, mostOpen, warnings, err)
	}
	if c := only(t, all[*record.Connection](games)); c.Packets != int64(len(played)) {
		t.Errorf("%s", show(c))
	}
}

func TestAFloodOfAGamesOwnRequestsIsRecognised(t *testing.T) {
	const noisy, requests = 1 << 15, 1000
	played, _ := generate(t, game.Config{Clients: 1, Duration: time.Second})
	recognised := 0
	options := dissect.Options{Games: referenceGame, Types: []record.Type{record.TypeConnection}}
	d := dissect.New(options, func(rec record.Record) error {
		if rec.(*record.Connection).Protocol != record.UnknownProtocol {
			recognised++
		}
		return nil
	})
	var err error
	for n := range noisy + requests {
		from := netip.AddrPortFrom(netip.AddrFrom4([4]byte{198, 18, byte(n >> 8), byte(n)}), 50000)
		datagram := noise(n, 0, from, scriptServer)
		if n >= noisy {
			datagram = played[0]
			datagram.Src = from
		}
		err = errors.Join(err, d.Add(&datagram))
	}
	// A few may pass before one is shown to every game.
	if err = errors.Join(err, d.Close()); err != nil || recognised < requests-32 || recognised > requests {
		t.Errorf("%d are recognised, error %v", recognised, err)
	}
}

// channelSource blocks as a pipe does.
type channelSource chan decode.Datagram

func (c channelSource) Next(d *decode.Datagram) error {
	next, ok := <-c
	if !ok {
		return io.EOF
	}
	*d = next
	return nil
}

func TestRunWritesRecordsWhileTheSourceWaits(t *testing.T) {
	source := make(channelSource, 1)
	defer close(source)
	source <- noise(1, 0, scriptClient, scriptServer)
	ctx, cancel := context.WithCancel(t.Context())
	var got []record.Type
	err := dissect.Run(ctx, source, dissect.Options{Types: record.Types()}, func(rec record.Record) error {
		got = append(got, rec.RecordType())
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(got, []record.Type{record.TypeDatagram, record.TypeSeries, record.TypeConnection}) {
		t.Errorf("records %v, error %v", got, err)
	}
}

// slowGame takes a long time over each datagram, as a very heavy description does.
type slowGame struct {
	script
	onDecode func()
}

func (g *slowGame) NewDecoder() decode.Decoder { return g }
func (g *slowGame) Clone() decode.Decoder      { return g }

func (g *slowGame) Decode(decode.Direction, []byte, *decode.Packet, *decode.Tree) error {
	g.onDecode()
	time.Sleep(20 * time.Millisecond)
	return nil
}

func TestRunStopsInTheMiddleOfSlowWork(t *testing.T) {
	const total = 1000
	source := make(channelSource, total)
	for i := range total {
		datagram := noise(i+1, time.Duration(i)*tick, scriptClient, scriptServer)
		datagram.Payload = binary.BigEndian.AppendUint32(nil, uint32(i))
		datagram.Length = len(datagram.Payload)
		source <- datagram
	}
	close(source)
	ctx, cancel := context.WithCancel(t.Context())
	game := &slowGame{script: script{traits: decode.Traits{Name: "slow"}}, onDecode: cancel}
	var got records
	var warnings []string
	options := dissect.Options{Games: []dissect.Game{{Protocol: game}}, Warn: func(text string) { warnings = append(warnings, text) }}
	if err := dissect.Run(ctx, source, options, got.add); !errors.Is(err, context.Canceled) || len(warnings) != 1 {
		t.Errorf("error %v, warnings %q", err, warnings)
	}
	if c := only(t, all[*record.Connection](got)); c.Packets == 0 || c.Packets > total/5 || len(got.findings()) > 0 {
		t.Errorf("%d packets were analysed, with the findings %v", c.Packets, got.findings())
	}
}

func TestRunStopsAtTheSinksError(t *testing.T) {
	source := make(channelSource, 1)
	defer close(source)
	source <- noise(1, 0, scriptClient, scriptServer)
	full := errors.New("disk full")
	if err := dissect.Run(t.Context(), source, dissect.Options{Types: record.Types()}, func(record.Record) error { return full }); !errors.Is(err, full) {
		t.Errorf("error %v", err)
	}
}

func TestOnlyTheListedConnectionsGetBulkyRecords(t *testing.T) {
	datagrams, _ := generate(t, game.Config{Scenario: "demo", Clients: 4, Duration: 10 * time.Second})
	options := dissect.Options{Games: referenceGame, Types: record.Types()}
	want := slices.DeleteFunc(analyse(t, options, datagrams), func(rec record.Record) bool {
		bulky := rec.RecordType() != record.TypeConnection && rec.RecordType() != record.TypeFinding
		return bulky && rec.(record.Located).Head().Conn != 2
	})
	options.Conns = []int{2}
	got := analyse(t, options, datagrams)
	if len(all[*record.Snapshot](got)) == 0 || !bytes.Equal(got.jsonLines(), want.jsonLines()) {
		t.Errorf("got %d records, which differ from the %d wanted", len(got), len(want))
	}
}
