package bugreport

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture/capturetest"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/inspect/inspecttest"
)

// feed is live traffic that comes only as a test sends it.
type feed chan decode.Datagram

func (f feed) Next(datagram *decode.Datagram) error {
	next, open := <-f
	if !open {
		return io.EOF
	}
	*datagram = next
	return nil
}

func TestEveryFindingCanBeSavedWhileTheTrafficGoesOn(t *testing.T) {
	traffic := make(feed)
	live, err := inspect.Load(t.Context(), &inspect.Input{Name: "lo", Source: traffic, Live: true, Games: inspecttest.Games()})
	capturetest.Must(t, err)
	defer live.Close()
	defer close(traffic)

	rest := inspecttest.Sample(t, "demo.pcapng")
	unsettled, withCause := 0, 0
	for _, pause := range []time.Duration{9500 * time.Millisecond, 15 * time.Second} {
		var last int64
		for ; rest[0].Elapsed < pause; rest = rest[1:] {
			traffic <- rest[0]
			last = rest[0].Frame
		}
		for !slices.ContainsFunc(live.Overview().Connections, func(c *record.Connection) bool { return c.LastFrame == last }) {
			time.Sleep(time.Millisecond)
		}
		for _, f := range live.Overview().Findings {
			var file bytes.Buffer
			saved, err := Write(t.Context(), live, &file, Options{Finding: f})
			capturetest.Must(t, err)
			reopened := open(t, file.Bytes(), builtIn)
			again := byID(reopened, reopened.Input.Report.Finding)
			if !reopened.HasBytes() || identityOf(again) != identityOf(f) {
				t.Fatalf("%s at %v came back as %+v: %v", f.Kind, pause, again, reopened.Input.Notes)
			}
			if f.ID != 0 {
				continue
			}
			unsettled++
			if again.Kind == record.KindInputLost && byID(reopened, again.Cause).Kind == record.KindPacketLoss {
				withCause++
			}
			if !slices.Contains(saved.Warnings, UnsettledWarning) || !strings.Contains(reopened.Input.Notes[0], "before its trouble had settled") {
				t.Errorf("%s: warnings %q, notes %q", f.Kind, saved.Warnings, reopened.Input.Notes)
			}
			capturetest.Mentions(t, string(write(t, live, Options{Finding: f, Format: HTML})), "provisional")
			capturetest.Mentions(t, string(write(t, reopened, Options{Finding: again, Format: Markdown})), "provisional")
		}
	}
	if unsettled < 5 || withCause == 0 {
		t.Errorf("%d findings were unsettled, and %d lost inputs had their cause", unsettled, withCause)
	}
}
