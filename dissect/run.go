package dissect

import (
	"context"
	"errors"
	"io"

	"github.com/tickscope/tickscope/dissect/internal/feed"
)

// Run analyses all that a source gives, and writes each record to sink as soon
// as it is settled, also while the source waits for more.
//
// If the source fails or ctx ends, Run writes the records for what it has read
// and returns that error. The source may then still be in a call to Next, which
// closing it should end.
func Run(ctx context.Context, source Source, options Options, sink Sink) error {
	return New(options, sink).Run(ctx, source)
}

// Run is like the function [Run]. Meanwhile another goroutine may call
// [Dissector.Progress].
func (d *Dissector) Run(ctx context.Context, source Source) error {
	datagrams := feed.Start(source)
	defer datagrams.Stop()
	for {
		batch, readErr := datagrams.Next(ctx)
		err := d.addAll(batch, readErr != nil)
		if err != nil || errors.Is(readErr, io.EOF) {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

func (d *Dissector) addAll(datagrams *feed.Buffer, last bool) error {
	d.running.Lock()
	defer d.running.Unlock()
	for i := range datagrams.Len() {
		if err := d.add(datagrams.At(i)); err != nil {
			return err
		}
	}
	if last {
		return d.Close()
	}
	return d.Flush()
}
