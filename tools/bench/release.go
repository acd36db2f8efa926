//go:build linux

package main

import (
	"os"
	"path/filepath"
)

const releaseCommit = "c98161f"

func (b *bench) releaseProgram() string { return filepath.Join(b.folder, "tickscope-"+releaseCommit) }

// release returns a command line of the first release.
func (b *bench) release(args ...string) contender {
	return contender{program: b.releaseProgram(), args: args}
}

func (b *bench) buildRelease() error {
	source, err := os.MkdirTemp(b.folder, "release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	archive := filepath.Join(source, "release.tar")
	for _, step := range [][]string{
		{"git", "archive", "-o", archive, releaseCommit},
		{"tar", "-xf", archive, "-C", source},
		{"go", "build", "-C", source, "-o", b.releaseProgram(), "./cmd/tickscope"},
	} {
		if err := b.command(step[0], step[1:]...).Run(); err != nil {
			return err
		}
	}
	return nil
}
