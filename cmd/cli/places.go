package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/inspect"
)

const (
	connUsage = "by number, player or address"
	timeUsage = "such as 12s, 1:05.5 or @14:32:05"

	// A pipe or live traffic is looked at for a named connection after relayInterval.
	// Each look sums up every connection, so each game connection adds relayBackoff.
	relayInterval = 500 * time.Millisecond
	relayBackoff  = 3 * time.Millisecond
)

// whenValue is a flag that holds a moment of the capture.
type whenValue struct {
	inspect.When
	set bool
}

func (v *whenValue) Type() string { return "TIME" }

func (v *whenValue) String() string {
	if !v.set {
		return ""
	}
	return v.When.String()
}

func (v *whenValue) Set(text string) (err error) {
	v.When, err = inspect.ParseWhen(text)
	v.set = err == nil
	return err
}

// connValue is a flag that names one connection. It is empty if not given.
type connValue inspect.ConnName

func (v *connValue) Type() string { return "CONN" }

func (v *connValue) String() string { return string(*v) }

func (v *connValue) Set(text string) error {
	name, err := parseConnName(text)
	*v = connValue(name)
	return err
}

func parseConnName(text string) (inspect.ConnName, error) {
	name := inspect.ConnName(text)
	if conn, ok := name.Number(); ok && conn < 1 {
		return "", errors.New("connections are numbered from 1")
	}
	if text == "" {
		return "", errors.New("name a connection " + connUsage)
	}
	return name, nil
}

// findConn returns the number of the connection that a name stands for. A number
// is left for the command to check, and no name gives 0.
func findConn(name inspect.ConnName, overview *inspect.Overview) (int, error) {
	if conn, ok := name.Number(); ok || name == "" {
		return conn, nil
	}
	found, err := name.Find(overview.Connections)
	if err != nil {
		return 0, fmt.Errorf("--conn: %w", err)
	}
	return found.Conn, nil
}

// awaitStart returns the time of the input's first frame, before it is analysed.
func (in *input) awaitStart(ctx context.Context) (time.Time, error) {
	if in.Live {
		return time.Time{}, errors.New("live traffic takes no time by the clock; give a time from its start, such as 30s")
	}
	if reader, ok := in.Source.(interface{ Peek() error }); ok {
		_, err := unlessCancelled(ctx, func() (struct{}, error) { return struct{}{}, reader.Peek() })
		if err != nil && !errors.Is(err, io.EOF) {
			return time.Time{}, err
		}
	}
	start := in.Record().Start
	if start.IsZero() {
		return start, fmt.Errorf("%s does not say when it was captured, so it takes no time by the clock", in.Name)
	}
	return start, nil
}

// streamNamed is [input.stream] for connections whose numbers only the analysis can tell.
// A file is read to its end first, so that an ambiguous name fails before any output.
// A pipe may never end, so there the records flow once each name fits one connection.
func (in *input) streamNamed(cmd *cobra.Command, options dissect.Options, sink dissect.Sink) error {
	loaded, err := in.startLoading(cmd)
	if err != nil {
		return err
	}
	var relay *inspect.Relay
	ctx := in.context(cmd)
	wait := relayInterval
	for !in.hasKnownSize() && !loaded.EndsWithin(wait) {
		overview := loaded.Overview()
		games := len(inspect.Recognised(overview.Connections))
		wait = relayInterval + time.Duration(games)*relayBackoff
		if relay == nil && in.selected.findConns(overview) == nil {
			relay = loaded.Relay(in.selected.Conns, options.Types, sink)
		}
		if relay == nil || overview.Done {
			continue
		}
		if err := relay.CatchUp(ctx, overview); err != nil {
			return err
		}
	}
	overview, err := in.finishLoading(cmd, loaded)
	if err != nil {
		return err
	}
	if relay == nil {
		relay = loaded.Relay(in.selected.Conns, options.Types, sink)
	}
	return relay.CatchUp(ctx, overview)
}
