// Package usersim runs a user's own simulation as a child program, which speaks
// the JSON Lines protocol of docs/guides/own-simulation.md.
package usersim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// startTimeout lets the likes of `go run` compile.
	startTimeout  = 2 * time.Minute
	answerTimeout = 10 * time.Second
	slowStart     = 5 * time.Second
)

// Options adjust how a program is run. Zero timeouts take the defaults.
type Options struct {
	// Folder is where the program runs, if not in the working folder.
	Folder                      string
	StartTimeout, AnswerTimeout time.Duration
	// Slow, if set, is called from another goroutine if the start takes long.
	Slow func()
}

// Program is one child that serves every connection. Its methods may be called concurrently.
type Program struct {
	command string
	timeout time.Duration
	arena   *arena

	// lock is held for a whole exchange.
	lock sync.Mutex
	// child is nil once it has stopped; brief then says why, and failure says it in full.
	child          *child
	brief, failure error
	lastID         int64
	// settings is the last such line sent, and holder the simulation whose state the child has.
	settings []byte
	holder   *simulation
}

// Start starts a program and waits for its hello. It fails only for a command
// that cannot be split, or if ctx ends. A program that does not work is
// returned all the same, with the reason in [Program.Err], so that the analysis
// goes on without replay.
func Start(ctx context.Context, command string, options Options) (*Program, error) {
	args, err := splitCommand(command, runtime.GOOS == "windows")
	if err != nil {
		return nil, err
	}
	p := &Program{command: command, timeout: cmp.Or(options.AnswerTimeout, answerTimeout)}
	if p.child, err = startChild(args, options.Folder); err != nil {
		p.fail(fmt.Errorf("could not be started: %w", err))
		return p, nil
	}
	if options.Slow != nil {
		defer time.AfterFunc(slowStart, options.Slow).Stop()
	}
	line, err := p.child.ask(ctx, helloRequest, cmp.Or(options.StartTimeout, startTimeout))
	if err == nil {
		p.arena, err = readHello(line)
	}
	if err != nil {
		p.fail(err)
	}
	if ctx.Err() != nil {
		p.Close()
		return nil, ctx.Err()
	}
	return p, nil
}

// NewSimulation returns a simulation for one connection. It is a
// [dissect.Arena] too if the program's hello gave one.
func (p *Program) NewSimulation() dissect.Simulation {
	s := &simulation{program: p}
	if p.arena != nil {
		return arenaSimulation{s, p.arena}
	}
	return s
}

// Err returns why the program stopped working, with the end of its stderr, or nil.
func (p *Program) Err() error {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.failure
}

// Close ends the program and its children.
func (p *Program) Close() {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.child != nil {
		p.child.stop()
		p.child, p.brief = nil, errors.New("the simulation is closed")
	}
}

// fail stops the program for good. cause completes the words "the simulation".
func (p *Program) fail(cause error) {
	why := words.Printable(cause.Error())
	message := fmt.Sprintf("replay stopped: the simulation (--sim %s) %s", words.Printable(p.command), why)
	if p.child != nil {
		p.child.stop()
		if lines := p.child.stderr.lines(); len(lines) > 0 {
			message += "\nIts last words on stderr:\n  " + strings.Join(lines, "\n  ")
		}
	}
	p.child, p.brief, p.failure = nil, errors.New("the simulation "+why), errors.New(message)
}

// stopped returns why the program is not running, or nil.
func (p *Program) stopped() error {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.brief
}

// exchange brings the child to a simulation's state, and reads that state into it.
func (p *Program) exchange(s *simulation) error {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.child == nil {
		return p.brief
	}
	var request []byte
	if p.holder != s || s.sent == 0 {
		// Another connection may have used the child, so the script runs from its start.
		s.sent = 0
		if !bytes.Equal(s.settings, p.settings) {
			request, p.settings = append(request, s.settings...), s.settings
		}
	}
	p.lastID++
	request = appendGet(append(request, s.script[s.sent:]...), p.lastID)
	p.holder, s.sent = s, len(s.script)

	line, err := p.child.ask(context.Background(), request, p.timeout)
	if err == nil {
		err = readState(line, p.lastID, &s.state)
	}
	if err != nil {
		p.fail(err)
	}
	return p.brief
}

// simulation collects one connection's requests until its state is wanted.
type simulation struct {
	program  *Program
	settings []byte
	// script holds the lines since the state was last set, of which the child has had sent bytes.
	script []byte
	sent   int
	state  decode.Fields
}

type arenaSimulation struct {
	*simulation
	*arena
}

func (s *simulation) Configure(settings decode.Settings) error {
	s.settings, s.sent = settingsRequest(&settings), 0
	return s.program.stopped()
}

func (s *simulation) SetState(player decode.Fields) {
	s.script, s.sent, s.state.Layout = appendSet(s.script[:0], player), 0, player.Layout
}

func (s *simulation) Step(input decode.Fields) { s.script = appendStep(s.script, input) }

func (s *simulation) Apply(event decode.Event) { s.script = appendEvent(s.script, &event) }

func (s *simulation) State() (decode.Fields, error) {
	if s.state.Layout == nil {
		return decode.Fields{}, errors.New("the simulation was given no state")
	}
	if err := s.program.exchange(s); err != nil {
		return decode.Fields{}, err
	}
	return s.state, nil
}
