// Package bugreport saves one finding as a JSON file that stands on its own, and
// opens such a file as if it were the capture. It also gathers and anonymizes what
// package page shows.
package bugreport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/explain"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/outfile"
)

const (
	formatName = "tickscope-report"
	// version rises when an older tickscope could misread a report. Members may
	// be added within a version.
	version = 1
)

// RawWarning is what whoever saves a report with its datagrams must be told.
const RawWarning = "the report holds raw packets, which can contain passwords, chat and addresses; save it with --anonymize to publish it"

// PlaintextWarning is for a report about a game that was decrypted.
const PlaintextWarning = "the report holds plaintext that was decrypted with your keys, though not the keys themselves; whoever has it can read that"

// wasDecrypted reports whether a connection's records are plaintext. It may be nil.
func wasDecrypted(connection *record.Connection, games []dissect.Game) bool {
	if connection == nil {
		return false
	}
	// Even a locked connection may have had one direction, or one session, decrypted.
	gaveContent := !connection.Locked || connection.Inputs != nil || connection.Snapshots != nil || connection.C2S.Events+connection.S2C.Events > 0
	isEncrypted := func(game dissect.Game) bool { return game.Protocol.Traits().Encrypted }
	return gaveContent && slices.ContainsFunc(gamesOf(games, []*record.Connection{connection}), isEncrypted)
}

// Options say what to save.
type Options struct {
	// Finding is one of the capture's overview.
	Finding *record.Finding
	// Anonymize leaves out the raw bytes, and replaces addresses and all text from the capture.
	Anonymize bool
	// Format is JSON unless it is set.
	Format Format
}

// Saved describes a report that has been written.
type Saved struct {
	Datagrams int
	Bytes     int64
	// HasNames says that it is a page that is not anonymized.
	HasNames bool
	// Warnings are for the user.
	Warnings []string
}

// contents is a report in memory.
type contents struct {
	capture    *record.Capture
	anonymized bool
	// unsettled says that the chain of findings could still change. If the capture is
	// still growing, they are as they stood at lastFrame.
	unsettled bool
	lastFrame int64

	finding         *record.Finding
	causes, effects []*record.Finding
	// others are the remaining findings of the connections, as far as the report reaches.
	others []*record.Finding
	// lastFinding is the highest id in the whole capture.
	lastFinding int
	connections []*record.Connection

	// explanation is nil in a report that was read, which has it as JSON.
	explanation     *explain.Explanation
	explanationJSON []byte

	from, to float64
	window   []record.Record
	// series are for a page alone.
	series []*record.Series
	// protocols are those of the connections.
	protocols []protocol

	description string
	schemas     map[string][]byte
	tolerance   tolerance
	datagrams   []datagram
	// cutShort says that the connections go on after the last datagram.
	cutShort bool
}

// tolerance is a [dissect.Tolerance] as a report has it.
type tolerance struct {
	Floats float64            `json:"floats"`
	Fields map[string]float64 `json:"fields,omitempty"`
}

// chain returns the finding with its causes and effects.
func (c *contents) chain() []*record.Finding {
	return slices.Concat(c.causes, []*record.Finding{c.finding}, c.effects)
}

// Save writes a report to a file, which appears only once it is whole.
func Save(ctx context.Context, capture *inspect.Capture, path string, options Options) (saved *Saved, err error) {
	if err := outfile.Check(path, cmp.Or(options.Format, JSON)); err != nil {
		return nil, err
	}
	err = outfile.Write(path, func(w io.Writer) error {
		saved, err = Write(ctx, capture, w, options)
		return err
	})
	return saved, err
}

// Write writes a report.
func Write(ctx context.Context, capture *inspect.Capture, w io.Writer, options Options) (*Saved, error) {
	overview := capture.Overview()
	c, err := gather(ctx, capture, overview, options)
	if err != nil {
		return nil, err
	}
	hasPlaintext := slices.ContainsFunc(c.connections, func(conn *record.Connection) bool { return wasDecrypted(conn, capture.Input.Games) })
	saved := &Saved{}
	switch {
	case options.Anonymize:
		err = c.anonymize(overview.Connections, capture)
	case options.Format.isPage():
		c.anonymized = capture.Input.Report != nil && capture.Input.Report.Anonymized
		saved.HasNames = !c.anonymized
	case !capture.HasBytes():
		saved.Warnings = []string{"the report holds decoded records only, since its source has no packets"}
	default:
		err = c.addDatagrams(ctx, capture, overview)
		if errors.Is(err, errTooLong) {
			saved.Warnings = []string{"the packets up to this finding are too many for a report, so it holds decoded records only"}
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	if hasPlaintext {
		saved.Warnings = append(saved.Warnings, PlaintextWarning)
	}
	if c.unsettled {
		saved.Warnings = append(saved.Warnings, UnsettledWarning)
	}
	saved.Datagrams = len(c.datagrams)
	if options.Format.isPage() {
		saved.Bytes, err = c.writePage(ctx, capture, w, options.Format, hasPlaintext)
	} else {
		saved.Bytes, err = c.write(w)
	}
	return saved, err
}

// gather collects all but the datagrams.
func gather(ctx context.Context, capture *inspect.Capture, overview *inspect.Overview, options Options) (*contents, error) {
	f := options.Finding
	if f == nil {
		return nil, errors.New("a report needs a finding")
	}
	var ending settlement
	var err error
	if !overview.Done {
		ending, err = settle(ctx, capture, overview, f.Conn)
		if err != nil {
			return nil, err
		}
	}
	if f.ID == 0 || ending.provisional[f.ID] {
		f, err = current(overview, f)
		if err != nil {
			return nil, err
		}
	}
	c := &contents{capture: overview.Capture, finding: f, description: capture.Input.Description, schemas: capture.Input.Schemas}
	c.causes, c.effects = explain.Chain(overview.Findings, f)
	c.effects = c.effects[:min(len(c.effects), maxFindings)]
	if slices.ContainsFunc(c.chain(), func(link *record.Finding) bool { return ending.provisional[link.ID] }) {
		c.unsettled = true
		c.cutShort = true
		c.lastFrame = ending.lastFrame
	}
	c.explanation, err = explain.FindingIn(ctx, capture, overview, f)
	if err != nil {
		return nil, err
	}
	involved := map[int]bool{}
	for _, link := range c.chain() {
		for _, conn := range append([]int{link.Conn}, link.Others...) {
			involved[conn] = true
		}
	}
	for _, connection := range overview.Connections {
		if involved[connection.Conn] || c.citesArrivalOf(connection) {
			c.connections = append(c.connections, connection)
		}
	}
	if !slices.ContainsFunc(c.connections, func(connection *record.Connection) bool { return connection.Conn == f.Conn }) {
		return nil, fmt.Errorf("connection %d is no longer at hand", f.Conn)
	}
	c.protocols = protocolsOf(gamesOf(capture.Input.Games, c.connections))
	if earlier, ok := capture.Input.Source.(*source); ok {
		c.cutShort, c.lastFinding = earlier.cutShort, earlier.lastFinding
	}
	if earlier := capture.Input.Report; earlier != nil && earlier.Unsettled {
		c.unsettled = true
	}
	if game := capture.Game(f.Conn); game != nil {
		c.tolerance = tolerance(game.Tolerance)
	}
	for _, other := range overview.Findings {
		c.lastFinding = max(c.lastFinding, other.ID)
	}

	if options.Format.isPage() {
		err = c.addPageRecords(ctx, capture, options.Anonymize)
	} else {
		err = c.addWindow(ctx, capture)
	}
	if err != nil {
		return nil, err
	}
	c.addOthers(overview, func(other *record.Finding) bool { return other.Time <= c.to && other.EndTime >= c.from })
	return c, nil
}

// citesArrivalOf reports whether the explanation points to a client's joining, as it does for a stall.
func (c *contents) citesArrivalOf(connection *record.Connection) bool {
	return slices.ContainsFunc(c.explanation.Steps, func(step explain.Step) bool {
		return step.Basis == explain.Coincidence && slices.Contains(step.Frames, connection.Frame)
	})
}

// addOthers keeps the wanted findings of the connections, and their causes.
func (c *contents) addOthers(overview *inspect.Overview, wanted func(*record.Finding) bool) {
	conns := c.conns()
	have := map[int]bool{0: true}
	own := map[int]*record.Finding{}
	for _, f := range slices.Concat(c.chain(), c.others) {
		have[f.ID] = true
	}
	for _, f := range overview.Findings {
		if slices.Contains(conns, f.Conn) {
			own[f.ID] = f
		}
	}
	for _, f := range overview.Findings {
		if own[f.ID] != f || !wanted(f) {
			continue
		}
		for ; f != nil && !have[f.ID] && len(c.others) < maxFindings; f = own[f.Cause] {
			have[f.ID] = true
			c.others = append(c.others, f)
		}
	}
	slices.SortFunc(c.others, byNumber)
}

func (c *contents) conns() (numbers []int) {
	for _, connection := range c.connections {
		numbers = append(numbers, connection.Conn)
	}
	return numbers
}

// identity tells a finding from the others of a capture without its id.
type identity struct {
	conn  int
	kind  record.Kind
	frame int64
	dir   string
	time  float64
}

func identityOf(f *record.Finding) identity {
	id := identity{conn: f.Conn, kind: f.Kind, frame: f.Frame, time: f.Time}
	if f.Dir != nil {
		id.dir = f.Dir.String()
	}
	return id
}
