//go:build linux

// Command bench measures tickscope beside its first release and tshark, and prints the tables of
// docs/performance.md. Run it from the root of the repository.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// bench is one run's settings and files.
type bench struct {
	ctx      context.Context
	folder   string
	clients  int
	duration time.Duration
	runs     int
}

type part struct {
	name string
	run  func(*bench) error
}

var parts = []part{
	{"summary", (*bench).summary}, {"questions", (*bench).questions}, {"world", (*bench).largeWorld},
	{"export", (*bench).export}, {"protocols", (*bench).protocols}, {"encrypted", (*bench).encrypted},
	{"unknown", (*bench).unknown}, {"cores", (*bench).cores}, {"scaling", (*bench).scaling}, {"tui", (*bench).tui}, {"live", (*bench).live},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	b := &bench{ctx: ctx}
	flag.StringVar(&b.folder, "keep", "", "keep the captures (4 GB) in this `folder`, and use them again")
	flag.IntVar(&b.clients, "clients", 1000, "clients in the generated captures")
	flag.DurationVar(&b.duration, "duration", 20*time.Second, "length of the short capture; the long one has ten times that")
	flag.IntVar(&b.runs, "runs", 3, "runs of each quick command; the one of median time counts")
	flag.Parse()
	err := b.run(flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run measures the named parts, or all.
func (b *bench) run(names []string) (err error) {
	var known []string
	for _, p := range parts {
		known = append(known, p.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
	}
	if b.folder == "" {
		if b.folder, err = os.MkdirTemp("", "tickscope-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.folder)
	}
	if b.folder, err = filepath.Abs(b.folder); err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(b.folder, 0o755), b.command("go", "build", "-o", b.tickscope(), "./cmd/tickscope").Run()); err != nil {
		return fmt.Errorf("building tickscope, which needs the root of the repository: %w", err)
	}
	if err := b.buildRelease(); err != nil {
		return fmt.Errorf("building release %s, which needs the git history: %w", releaseCommit, err)
	}
	for _, p := range parts {
		if len(names) > 0 && !slices.Contains(names, p.name) {
			continue
		}
		fmt.Printf("\n## %s\n\n", p.name)
		if err := p.run(b); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

func (b *bench) tickscope() string { return filepath.Join(b.folder, "tickscope") }
