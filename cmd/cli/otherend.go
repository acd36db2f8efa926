package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/capture"
	"github.com/tickscope/tickscope/internal/stream/otherend"
)

// otherEndFlags name a capture of the same traffic at the other end of the path.
type otherEndFlags struct {
	path      string
	sameClock bool
}

func (f *otherEndFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "other-end", "", "match the datagrams with the capture in `FILE`, taken at the other end, for exact loss and delay")
	cmd.Flags().BoolVar(&f.sameClock, "same-clock", false, "take the clocks of the two captures to agree, with --other-end")
}

func openerOf(paths ...string) otherend.Opener {
	return func() (otherend.Source, error) { return openFilesOrDemo(paths...) }
}

// areFiles reports whether the paths can be read more than once.
func areFiles(paths ...string) bool {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || (err == nil && !info.Mode().IsRegular()) {
			return false
		}
	}
	return true
}

// apply returns the source for a capture that has been opened from the given paths.
func (f *otherEndFlags) apply(in *input, reader *capture.Reader, paths []string) (closingSource, error) {
	if f.path == "" && f.sameClock {
		return reader, errors.New("--same-clock needs --other-end")
	}
	if f.path == "" {
		if len(paths) == 2 && areFiles(paths...) && otherend.StartAlike(openerOf(paths[0]), openerOf(paths[1])) {
			in.Notes = append(in.Notes, fmt.Sprintf("%s and %s hold the same traffic, so much of it counts twice. "+
				"If they are from the two ends, give the second as --other-end.", paths[0], paths[1]))
		}
		return reader, nil
	}
	if info, err := os.Stat(f.path); err == nil && info.IsDir() {
		return reader, fmt.Errorf("--other-end %s: that is a folder; name one capture file", f.path)
	}
	if !areFiles(paths...) || !areFiles(f.path) {
		return reader, errors.New("--other-end reads both captures more than once, so they must be files and not pipes")
	}
	if slices.ContainsFunc(paths, func(path string) bool { return sameFile(path, f.path) }) {
		return reader, fmt.Errorf("--other-end %s: that is the capture itself; give the one from the other end of the path", f.path)
	}
	in.paths = append(in.paths, f.path)
	source := &matchedSource{Reader: reader, about: &record.OtherEnd{Source: f.path, SameClock: f.sameClock}}
	matcher, err := otherend.New(openerOf(paths...), source.openOther, f.sameClock)
	if err != nil {
		return reader, fmt.Errorf("--other-end: %w", err)
	}
	source.matcher = matcher
	in.OtherEnd = source.about
	return source, nil
}

// matchedSource gives each datagram its sighting in the other capture.
type matchedSource struct {
	*capture.Reader
	// about gets the clocks at the end.
	about *record.OtherEnd

	// other is the reader that the matcher opened last.
	other *capture.Reader

	// matching keeps Close from ending the matcher while it reads.
	matching sync.Mutex
	matcher  *otherend.Matcher
	// skipped counts the sightings of datagrams that --host or --port dropped.
	skipped int64
}

func (s *matchedSource) openOther() (otherend.Source, error) {
	var err error
	s.other, err = openFilesOrDemo(s.about.Source)
	return s.other, err
}

// Warnings has those of both captures.
func (s *matchedSource) Warnings() []string {
	warnings := slices.Concat(s.Reader.Warnings(), s.other.Warnings())
	s.matching.Lock()
	defer s.matching.Unlock()
	if s.matcher.SamePlace() {
		warnings = append(warnings, fmt.Sprintf("No datagram took any time between the two captures, so %s seems to be "+
			"a copy, and shows no loss for that reason. Give the capture from the other end of the path.", s.about.Source))
	}
	return warnings
}

func (s *matchedSource) Next(datagram *decode.Datagram) error {
	err := s.Reader.Next(datagram)
	s.matching.Lock()
	defer s.matching.Unlock()
	if errors.Is(err, io.EOF) {
		return s.end()
	}
	if err != nil {
		return err
	}
	// The matcher sees all traffic: behind a NAT, the other capture has other addresses.
	for dropped := s.Dropped(); s.skipped < dropped; s.skipped++ {
		if _, err := s.matcher.Next(); err != nil {
			return err
		}
	}
	sighting, err := s.matcher.Next()
	datagram.Sighting = nil
	if sighting != (decode.Sighting{}) {
		datagram.Sighting = &sighting
	}
	return err
}

func (s *matchedSource) end() error {
	if !s.matcher.Paired() {
		return fmt.Errorf("--other-end: %w", otherend.ErrNothingShared)
	}
	ahead, drift := s.matcher.Clocks()
	s.about.ClockOffset = record.Seconds(ahead.Round(time.Microsecond))
	s.about.ClockDrift = math.Round(1e6 * drift)
	if from, to, whole := s.matcher.Overlap(); !whole {
		s.about.From = new(record.Seconds(from.Round(time.Millisecond)))
		s.about.To = new(record.Seconds(to.Round(time.Millisecond)))
	}
	return io.EOF
}

func (s *matchedSource) Close() error {
	err := s.Reader.Close()
	s.matching.Lock()
	defer s.matching.Unlock()
	s.matcher.Close()
	return err
}
