package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/text/words"
)

// input is something opened for analysis, with what the command line knows about it.
type input struct {
	inspect.Input
	config *Config
	// payloads are the formats that a description may name.
	payloads []decode.Payloads
	// keys are those of --keys, and those that the capture itself holds.
	keys *keys.Ring
	// paths are the files that it reads, which no output may replace.
	paths []string
	// captures is how many of them are captures.
	captures int
	// closers run in reverse order once the command is done.
	closers []func()
	// failures return what broke on the way without ending the analysis, or nil.
	failures []func() error
	// doubts return what the user should know once the input is read, or "".
	doubts []func() string
	// selected is what the flags select of it, or nil.
	selected *selection
	// locate, if set, looks up what the flags name once the input is loaded.
	locate func(*inspect.Overview) error
	// hideProgress is set while records go to the same terminal.
	hideProgress bool
}

// closingSource is a source whose Close makes Next return io.EOF.
type closingSource interface {
	dissect.Source
	io.Closer
}

// openInput opens the files of a command line. The caller closes the result.
func openInput(cmd *cobra.Command, paths []string, games *gameFlags) (*input, error) {
	paths = expandPatterns(paths)
	in := newInput(games.config, sourceName(paths))
	in.paths = paths
	in.Files = len(paths)
	if err := in.open(cmd.Context(), games); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

// open tells a bug report from a capture by its content.
func (in *input) open(ctx context.Context, games *gameFlags) error {
	// --protocol may add a description to in.paths, which is no capture.
	paths := slices.Clone(in.paths)
	stream, isReport, err := in.sniff(ctx)
	if err != nil {
		return err
	}
	if isReport {
		games = games.forReport(defaultsOf(ctx))
	}
	if isReport && games.otherEnd.path != "" {
		return errors.New("--other-end needs a capture, and this is a bug report")
	}
	if isReport && !games.traffic.IsAll() {
		return errors.New("--host and --port need a capture, and this is a bug report; --conn also takes an address")
	}
	if isReport {
		return in.openReport(ctx, stream, games)
	}
	if err := games.apply(in); err != nil {
		return err
	}
	var reader *capture.Reader
	if stream == nil {
		reader, err = openCapture(ctx, paths)
	} else {
		reader, err = unlessCancelled(ctx, func() (*capture.Reader, error) { return capture.NewReader(in.Name, stream) })
	}
	if err != nil {
		return err
	}
	in.captures = len(paths)
	reader.Only(games.traffic)
	reader.OnKeyLog = in.keys.AddLog
	source, err := games.otherEnd.apply(in, reader, paths)
	in.setSource(source)
	if err != nil {
		return err
	}
	originals, err := reader.Originals()
	if err != nil {
		return err
	}
	in.Originals = originals
	in.onClose(func() { _ = originals.Close() })
	return nil
}

func newInput(config *Config, name string) *input {
	return &input{Input: inspect.Input{Name: name, Version: config.version()}, config: config, keys: new(keys.Ring)}
}

func sourceName(paths []string) string {
	if len(paths) > 3 {
		return fmt.Sprintf("%s to %s (%d files)", paths[0], paths[len(paths)-1], len(paths))
	}
	if len(paths) == 1 && paths[0] == "-" {
		return "standard input"
	}
	return words.Join(paths)
}

func openCapture(ctx context.Context, paths []string) (*capture.Reader, error) {
	return unlessCancelled(ctx, func() (*capture.Reader, error) { return openFilesOrDemo(paths...) })
}

// unlessCancelled gives up with ctx, since a pipe's first bytes may never come.
func unlessCancelled[T any](ctx context.Context, wait func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = wait()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func (in *input) setSource(source closingSource) {
	if file, ok := source.(*capture.Reader); ok {
		file.OnKeyLog = in.keys.AddLog
	}
	in.Source = source
	in.onClose(func() { _ = source.Close() })
}

func (in *input) onClose(closer func()) { in.closers = append(in.closers, closer) }

func (in *input) close() {
	for _, closer := range slices.Backward(in.closers) {
		closer()
	}
	in.closers = nil
}

// failure returns what broke during the analysis without ending it.
func (in *input) failure() error {
	var all []error
	for _, failure := range in.failures {
		all = append(all, failure())
	}
	return errors.Join(all...)
}

// hasKnownSize tells files from pipes and live traffic.
func (in *input) hasKnownSize() bool {
	_, total := in.Progress()
	return total > 0
}

// context returns the context in which to analyse. A signal cuts a file short,
// which is a failure; but it is the normal way to end a pipe or live traffic,
// so there it closes the source and lets the analysis finish.
func (in *input) context(cmd *cobra.Command) context.Context {
	source, canClose := in.Source.(io.Closer)
	if in.hasKnownSize() || !canClose {
		return cmd.Context()
	}
	stop := context.AfterFunc(cmd.Context(), func() { _ = source.Close() })
	in.onClose(func() { stop() })
	return context.WithoutCancel(cmd.Context())
}

// stream analyses the input in one pass, then gives its warnings.
func (in *input) stream(cmd *cobra.Command, options dissect.Options, sink dissect.Sink) error {
	if in.selected != nil && in.selected.byName {
		return in.streamNamed(cmd, options, sink)
	}
	var limits []string
	options.Warn = func(message string) { limits = append(limits, message) }
	stopProgress := showProgress(cmd, in)
	err := in.Run(in.context(cmd), options, sink)
	stopProgress()
	if err != nil {
		return err
	}
	in.warn(cmd.ErrOrStderr(), slices.Concat(in.Warnings(), limits))
	return nil
}

// load reads all of the input so that it can be looked up, and gives its
// warnings. The capture is closed with the input.
func (in *input) load(cmd *cobra.Command, watchers ...inspect.Watcher) (*inspect.Capture, *inspect.Overview, error) {
	loaded, err := in.startLoading(cmd, watchers...)
	if err != nil {
		return nil, nil, err
	}
	overview, err := in.finishLoading(cmd, loaded)
	return loaded, overview, err
}

func (in *input) startLoading(cmd *cobra.Command, watchers ...inspect.Watcher) (*inspect.Capture, error) {
	loaded, err := inspect.Load(in.context(cmd), &in.Input, watchers...)
	if err != nil {
		return nil, err
	}
	in.onClose(func() { _ = loaded.Close() })
	return loaded, nil
}

func (in *input) finishLoading(cmd *cobra.Command, loaded *inspect.Capture) (*inspect.Overview, error) {
	stopProgress := showProgress(cmd, in)
	err := loaded.Wait()
	stopProgress()
	if err != nil {
		return nil, err
	}
	overview := loaded.Overview()
	in.warn(cmd.ErrOrStderr(), overview.Warnings)
	return overview, in.Check(overview)
}

// Check looks up the names and times of the command line in the capture.
func (in *input) Check(overview *inspect.Overview) error {
	if in.locate == nil {
		return nil
	}
	return in.locate(overview)
}

func (in *input) warn(stderr io.Writer, warnings []string) {
	warn(stderr, warnings...)
	for _, doubt := range in.doubts {
		if text := doubt(); text != "" {
			warn(stderr, text)
		}
	}
	if err := in.failure(); err != nil {
		tell(stderr, err.Error())
	}
}
