package dissect

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tickscope/tickscope/dissect/internal/feed"
)

// graceTime is how long Run goes on with datagrams that were read before its context ended.
const graceTime = 500 * time.Millisecond

// Run analyses all that a source gives, and writes each record to sink as soon
// as it is settled, also while the source waits for more.
//
// If the source fails or ctx ends, Run writes the records for what it has read
// and returns that error. The source may then still be in a call to Next, which
// closing it should end. What cannot be analysed within half a second of the end
// of ctx is left out, with a warning.
func Run(ctx context.Context, source Source, options Options, sink Sink) error {
	return New(options, sink).Run(ctx, source)
}

// Run is like the function [Run]. Meanwhile another goroutine may call
// [Dissector.Progress].
func (d *Dissector) Run(ctx context.Context, source Source) error {
	datagrams := feed.Start(source)
	defer datagrams.Stop()
	stopWatching := context.AfterFunc(ctx, func() {
		time.AfterFunc(graceTime, func() { d.batch.abandoned.Store(true) })
	})
	defer stopWatching()
	for {
		batch, readErr := datagrams.Next(ctx)
		err := d.addAll(batch, readErr != nil)
		if err == nil && readErr != nil && d.batch.skipped.Load() {
			d.warn("The analysis was stopped before the last datagrams that had been read.")
			return ctx.Err()
		}
		if err != nil || errors.Is(readErr, io.EOF) {
			return err
		}
		if readErr != nil {
			return readErr
		}
		if d.options.Enough != nil && d.options.Enough(d.Settled()) {
			return d.addAll(&feed.Buffer{}, true)
		}
	}
}

func (d *Dissector) addAll(datagrams *feed.Buffer, last bool) error {
	d.running.Lock()
	defer d.running.Unlock()
	for i := range datagrams.Len() {
		if d.batch.skips() {
			break
		}
		if err := d.add(datagrams.At(i)); err != nil {
			return err
		}
	}
	if last {
		return d.Close()
	}
	return d.Flush()
}
