package usersim

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/tickscope/tickscope/internal/text/textfile"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	maxLine = 16 << 20
	// exitWait is how long a program gets to leave by itself.
	exitWait = 500 * time.Millisecond
	// The last tailLines within tailBytes of its stderr go into an error.
	tailBytes, tailLines = 4096, 20
)

// child is a running program, seen as lines in and lines out.
type child struct {
	stdin, stdout *os.File
	stderr        tail

	requests chan []byte
	// lines is closed at the end of the output, after flooded is set.
	lines   chan []byte
	flooded bool
	// exited is closed once the program and its children are gone, after status is set.
	exited  chan struct{}
	status  *os.ProcessState
	stopped chan struct{}
	kill    func()
}

func startChild(args []string, folder string) (*child, error) {
	c := &child{requests: make(chan []byte), lines: make(chan []byte), exited: make(chan struct{}), stopped: make(chan struct{})}
	// Pipes of our own stay readable after the program has ended.
	input, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	stdout, output, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer output.Close()
	c.stdin, c.stdout = stdin, stdout

	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = folder
	cmd.Stdin = input
	cmd.Stdout = output
	cmd.Stderr = &c.stderr
	cmd.WaitDelay = exitWait
	started := make(chan error)
	go c.run(cmd, started)
	if err := <-started; err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	go c.write()
	go c.read()
	return c, nil
}

func (c *child) run(cmd *exec.Cmd, started chan<- error) {
	// Linux ties the program's life to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	end, err := startFamily(cmd)
	// Once only, since the group's id may be another's afterwards.
	c.kill = sync.OnceFunc(end)
	started <- err
	if err != nil {
		return
	}
	_ = cmd.Wait()
	c.kill()
	c.status = cmd.ProcessState
	close(c.exited)
}

func (c *child) write() {
	for {
		select {
		case request := <-c.requests:
			// A program that has stopped reading shows by its lack of an answer.
			_, _ = c.stdin.Write(request)
		case <-c.stopped:
			return
		}
	}
}

func (c *child) read() {
	defer close(c.lines)
	defer c.stdout.Close()
	scanner := bufio.NewScanner(textfile.NewReader(c.stdout))
	scanner.Buffer(nil, maxLine)
	for scanner.Scan() {
		// A program that encodes each answer separately starts every line with a mark.
		line := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		select {
		case c.lines <- bytes.Clone(line):
		case <-c.stopped:
			// What it prints on its way out must not block it.
			_, _ = io.CopyN(io.Discard, c.stdout, maxLine)
			return
		}
	}
	c.flooded = errors.Is(scanner.Err(), bufio.ErrTooLong)
}

// ask sends lines, which it keeps, and returns the next line of output.
func (c *child) ask(ctx context.Context, request []byte, patience time.Duration) ([]byte, error) {
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for requests, lines := c.requests, chan []byte(nil); ; {
		select {
		case requests <- request:
			requests, lines = nil, c.lines
		case line, ok := <-lines:
			if !ok {
				return nil, c.whyEnded()
			}
			return line, nil
		case <-timeout.C:
			return nil, fmt.Errorf("gave no answer in %s; it must end each answer with a newline and flush it", words.Duration(patience))
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *child) whyEnded() error {
	switch {
	case c.flooded:
		return fmt.Errorf("printed more than %d MiB without ending the line", maxLine>>20)
	case c.exitsWithin(2 * exitWait):
		return fmt.Errorf("ended before it answered (%v)", c.status)
	}
	return errors.New("closed its output before it answered")
}

func (c *child) exitsWithin(patience time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

// stop ends the program's input, and soon after that the program and its children.
func (c *child) stop() {
	close(c.stopped)
	// On Windows, closing a pipe can wait for a write that is stuck.
	go c.stdin.Close()
	if !c.exitsWithin(exitWait) {
		c.kill()
		c.exitsWithin(4 * exitWait)
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	lock sync.Mutex
	data []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.data = append(t.data, data...)
	t.data = t.data[:copy(t.data, t.data[max(0, len(t.data)-tailBytes):])]
	return len(data), nil
}

// lines returns the last lines, safe to print.
func (t *tail) lines() (lines []string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for line := range strings.Lines(string(t.data)) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			lines = append(lines, words.Printable(strings.ReplaceAll(line, "\t", "  ")))
		}
	}
	return lines[max(0, len(lines)-tailLines):]
}
