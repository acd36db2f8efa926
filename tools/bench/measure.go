//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// cost is what one run of a command took.
type cost struct {
	wall, cpu time.Duration
	megabytes float64
}

func (b *bench) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, name, args...)
	cmd.Stderr = os.Stderr
	// A signal lets tickscope remove its temporary files.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// measure runs a command, whose output goes to the null device, and returns the run of median time.
func (b *bench) measure(runs int, words []string) (cost, error) {
	var costs []cost
	for range max(runs, 1) {
		var complaints strings.Builder
		cmd := b.command(words[0], words[1:]...)
		cmd.Stderr = &complaints
		start := time.Now()
		if err := cmd.Run(); err != nil {
			return cost{}, fmt.Errorf("%s: %w\n%s", strings.Join(words, " "), err, complaints.String())
		}
		costs = append(costs, costOf(cmd.ProcessState, time.Since(start)))
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[len(costs)/2], nil
}

func costOf(state *os.ProcessState, wall time.Duration) cost {
	spent := cost{wall: wall, cpu: state.UserTime() + state.SystemTime()}
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		spent.megabytes = megabytes(float64(usage.Maxrss))
	}
	return spent
}

func megabytes(kibibytes float64) float64 { return kibibytes * 1024 / 1e6 }

// memory returns a running process's VmRSS or VmHWM in megabytes.
func memory(pid int, name string) (float64, error) {
	status, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "status"))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), name+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	return megabytes(kibibytes), err
}

// contender is a command line to measure, less its capture.
type contender struct {
	program string
	args    []string
	// slow ones are run only once.
	slow bool
}

// compare prints a table of tickscope's command and tshark's on one capture.
func (b *bench) compare(file captureFile, ours contender, theirs ...contender) error {
	fmt.Printf("%s\n\n| Command | Wall | CPU | Packets/s | Memory | Times as long |\n|---|--:|--:|--:|--:|--:|\n", file)
	var base cost
	for i, c := range append([]contender{ours}, theirs...) {
		runs := b.runs
		if c.slow {
			runs = 1
		}
		words := append([]string{c.program}, c.args...)
		if i > 0 {
			words = append(words, "-r")
		}
		spent, err := b.measure(runs, append(words, file.path))
		if err != nil {
			return err
		}
		if i == 0 {
			base = spent
		}
		fmt.Printf("| `%s %s` | %.2f s | %.1f s | %.0f | %.0f MB | %.1f |\n", filepath.Base(c.program), strings.Join(c.args, " "),
			spent.wall.Seconds(), spent.cpu.Seconds(), float64(file.packets)/spent.wall.Seconds(), spent.megabytes, spent.wall.Seconds()/base.wall.Seconds())
	}
	fmt.Println()
	return nil
}
