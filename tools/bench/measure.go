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

// contender is a command line to measure, less its capture.
type contender struct {
	program string
	args    []string
	// slow ones are run only once.
	slow bool
}

// once runs a command, whose output goes to the null device.
func (b *bench) once(c contender, file captureFile) (cost, error) {
	var complaints strings.Builder
	args := slices.Clone(c.args)
	if c.program == "tshark" {
		args = append(args, "-r")
	}
	cmd := b.command(c.program, append(args, file.path)...)
	cmd.Stderr = &complaints
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", cmd, err, complaints.String())
	}
	return costOf(cmd.ProcessState, time.Since(start)), nil
}

// measure returns each command's run of median time. They take turns, so that a
// machine whose speed wanders favours none.
func (b *bench) measure(file captureFile, contenders ...contender) (medians []cost, _ error) {
	costs := make([][]cost, len(contenders))
	for round := range max(b.runs, 1) {
		for i, c := range contenders {
			if c.slow && round != b.runs/2 {
				continue
			}
			spent, err := b.once(c, file)
			if err != nil {
				return nil, err
			}
			costs[i] = append(costs[i], spent)
		}
	}
	for _, runs := range costs {
		slices.SortFunc(runs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
		medians = append(medians, runs[len(runs)/2])
	}
	return medians, nil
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

// compare prints a table of commands on one capture, with the first as the yardstick.
func (b *bench) compare(file captureFile, contenders ...contender) error {
	costs, err := b.measure(file, contenders...)
	if err != nil {
		return err
	}
	fmt.Printf("%s\n\n| Command | Wall | CPU | Packets/s | Memory | Times as long |\n|---|--:|--:|--:|--:|--:|\n", file)
	for i, c := range contenders {
		wall := costs[i].wall.Seconds()
		args := strings.ReplaceAll(strings.Join(c.args, " "), b.folder+"/", "")
		fmt.Printf("| `%s %s` | %.2f s | %.1f s | %.0f | %.0f MB | %.2f |\n", filepath.Base(c.program), args,
			wall, costs[i].cpu.Seconds(), float64(file.packets)/wall, costs[i].megabytes, wall/costs[0].wall.Seconds())
	}
	fmt.Println()
	return nil
}
