package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/internal/capture"
)

// watchFlags are what `live` and `proxy` share.
type watchFlags struct {
	json      bool
	types     typeFlag
	recording string
	duration  time.Duration
	games     gameFlags
	selection selectionFlags
}

func (f *watchFlags) register(cmd *cobra.Command, config *Config) {
	cmd.Flags().BoolVar(&f.json, "json", false, "stream records as JSON Lines instead of opening the terminal interface")
	registerRecording(cmd, &f.recording)
	registerDuration(cmd, &f.duration)
	f.types.register(cmd)
	f.games.register(cmd, config)
	f.selection.register(cmd)
}

func registerRecording(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "write", "w", "", "record the traffic to this `FILE`, as pcapng or, if so named, pcap")
}

func registerDuration(cmd *cobra.Command, duration *time.Duration) {
	cmd.Flags().DurationVar(duration, "duration", 0, "stop after this long, such as 30s (default: on Ctrl-C)")
}

func checkDuration(duration time.Duration) error {
	if duration < 0 {
		return fmt.Errorf("--duration %v is negative", duration)
	}
	return nil
}

// startRecorded starts something that records to path, unless that is empty. If
// it fails to start, an older file of that name is left as it was.
func startRecorded[T any](path string, start func(*capture.Recorder) (T, error)) (started T, finish func() error, err error) {
	if path == "" {
		started, err = start(nil)
		return started, func() error { return nil }, err
	}
	if path == "-" {
		return started, nil, errors.New("-w needs a file or a named pipe, since standard output is in use")
	}
	recorder, err := capture.CreateRecorder(path)
	if err != nil {
		return started, nil, err
	}
	started, err = start(recorder)
	if err != nil {
		recorder.Abandon()
	}
	return started, recorder.Close, err
}

// watch analyses live traffic until the user or the duration stops it.
func (f *watchFlags) watch(cmd *cobra.Command, name string, start func(*capture.Recorder) (closingSource, error)) error {
	selected, err := f.selection.compile()
	if err != nil {
		return err
	}
	in := newInput(f.games.config, name)
	in.Live = true
	defer in.close()
	if err := cmp.Or(checkDuration(f.duration), selected.bind(cmd, in), f.games.apply(in), refuseToReplace(f.recording, in.paths...)); err != nil {
		return err
	}
	source, finishRecording, err := startRecorded(f.recording, start)
	if err != nil {
		return err
	}
	in.setSource(source)
	if f.duration > 0 {
		timer := time.AfterFunc(f.duration, func() { _ = source.Close() })
		defer timer.Stop()
	}
	if f.json {
		err = exportRecords(cmd, in, selected, f.types, formatJSONLines, "")
	} else {
		err = view(cmd, in, &f.selection)
	}
	in.close()
	return cmp.Or(err, finishRecording())
}
