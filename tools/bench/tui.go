//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// terminal is a tmux server of its own, with one window.
type terminal struct {
	*bench
	socket string
}

func (t terminal) tmux(args ...string) (string, error) {
	out, err := exec.Command("tmux", append([]string{"-S", t.socket, "-f", "/dev/null"}, args...)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("tmux %s: %w: %s", args[0], err, out)
	}
	return string(out), err
}

// await returns once the screen is as wanted.
func (t terminal) await(wanted func(screen string) bool, poll time.Duration) error {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(poll) {
		screen, err := t.tmux("capture-pane", "-p")
		if err = cmp.Or(err, t.ctx.Err()); err != nil || wanted(screen) {
			return err
		}
	}
	return fmt.Errorf("the screen did not change as expected in five minutes")
}

// tour visits every view.
func (t terminal) tour() error {
	for _, key := range []string{"1", "Down", "Enter", "2", "3", "4", "5", "6", "7", "8"} {
		if _, err := t.tmux("send-keys", key); err != nil {
			return err
		}
		time.Sleep(300 * time.Millisecond)
	}
	return nil
}

// tui opens a capture of about a gigabyte, and goes through its views once it has loaded.
func (b *bench) tui() error {
	file, err := b.crowd(4)
	if err != nil {
		return err
	}
	summary, err := b.once(b.ours("summary"), file)
	if err != nil {
		return err
	}
	t := terminal{b, filepath.Join(b.folder, "tmux")}
	start := time.Now()
	out, err := t.tmux("new-session", "-d", "-x", "200", "-y", "50", "-P", "-F", "#{pane_pid}", b.tickscope(), file.path)
	if err != nil {
		return err
	}
	defer func() { _, _ = t.tmux("kill-server") }()
	pid, err := strconv.Atoi(strings.TrimSpace(out))
	if err != nil {
		return err
	}
	if err := t.await(func(screen string) bool { return strings.Contains(screen, "Connections") }, time.Millisecond); err != nil {
		return err
	}
	first := time.Since(start)
	if err := t.await(func(screen string) bool { return !strings.Contains(screen, "reading ") }, 200*time.Millisecond); err != nil {
		return err
	}
	loaded := time.Since(start)
	if err := cmp.Or(t.tour(), t.tour(), t.tour()); err != nil {
		return err
	}
	peak, err := memory(pid, "VmHWM")
	fmt.Printf("%s\n\nFirst screen after %d ms, all read after %.1f s, at most %.0f MB. `summary` takes %.1f s.\n",
		file, first.Milliseconds(), loaded.Seconds(), peak, summary.wall.Seconds())
	return err
}
