//go:build linux

package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tickscope/tickscope/decode"
)

var listing = []string{"-q", "-z", "conv,udp"}

// without turns off the dissector that owns a game's port, such as QuakeWorld's
// for 27500. tshark then searches for a protocol, as it does on most games' ports.
func without(dissector string) []string { return []string{"--disable-protocol", dissector} }

func tshark(slow bool, args ...[]string) contender {
	return contender{program: "tshark", args: slices.Concat(args...), slow: slow}
}

func (b *bench) ours(args ...string) contender { return contender{program: b.tickscope(), args: args} }

func (b *bench) summary() error {
	file, err := b.crowd(1)
	if err != nil {
		return err
	}
	return b.compare(file, b.ours("summary"), b.release("summary"), tshark(false, listing), tshark(false, listing, without("quakeworld")))
}

// questions times narrower and wider questions, with the summary as the yardstick.
func (b *bench) questions() error {
	// A report needs a finding.
	file, err := b.generated("outage", b.duration, "--scenario", "outage")
	if err != nil {
		return err
	}
	return b.compare(file,
		b.ours("summary"),
		b.ours("summary", "--host", file.client.String()),
		b.ours("export", "--to", "1s", "--type", "packet,input,event,snapshot"),
		b.ours("export", "--conn", "7"),
		b.ours("explain", "--conn", "7", "--at", "10s"),
		b.ours("report"),
		b.ours("report", "-o", filepath.Join(b.folder, "bug.html")),
		b.ours("export", "--type", "series"),
		b.ours("check", "--fail-on", "none", "--budget", "s2c.kbit_per_s < 1000"),
		b.ours("export", "--format", "pcapng"),
		b.ours("summary", "--bandwidth"),
		b.ours("smoothing"),
		contender{program: b.tickscope(), args: []string{"compare", file.path}, slow: true},
	)
}

func (b *bench) export() error {
	file, err := b.crowd(1)
	if err != nil {
		return err
	}
	return b.compare(file, b.ours("export"), tshark(true, []string{"-T", "ek"}))
}

func (b *bench) protocols() error {
	quake, err := b.multiplied("captures/quake3.pcap")
	if err != nil {
		return err
	}
	if err := b.compare(quake, b.ours("summary"), b.release("summary"), tshark(false, listing), tshark(false, listing, without("quake3"))); err != nil {
		return err
	}
	kart, err := b.multiplied("examples/kart/kart.pcap")
	if err != nil {
		return err
	}
	return b.compare(kart, b.ours("summary", "--protocol", "examples/kart/kart.yaml"), tshark(false, listing))
}

// unknown times inference and matching, on the reference game with its magic number changed.
func (b *bench) unknown() error {
	known, err := b.crowd(1)
	if err != nil {
		return err
	}
	file, err := b.rewritten("unknown", known, func(datagram *decode.Datagram) bool {
		datagram.Payload[0]++
		return true
	})
	if err != nil {
		return err
	}
	other, err := b.rewritten("other-end", file, func(datagram *decode.Datagram) bool {
		datagram.Time = datagram.Time.Add(time.Hour)
		return datagram.Frame%100 != 0
	})
	if err != nil {
		return err
	}
	return b.compare(file, b.ours("summary"), b.release("summary"), b.ours("summary", "--other-end", other.path))
}

// encrypted times each example that has keys, after kart as the yardstick.
func (b *bench) encrypted() error {
	keyFiles, err := filepath.Glob("examples/*/*.key*")
	if err != nil {
		return err
	}
	for _, keyFile := range append([]string{"examples/kart/kart"}, keyFiles...) {
		stem := strings.TrimSuffix(keyFile, filepath.Ext(keyFile))
		args := []string{"summary", "--protocol", stem + ".yaml"}
		if keyFile != stem {
			args = append(args, "--keys", keyFile)
		}
		file, err := b.multiplied(stem + ".pcap")
		if err != nil {
			return err
		}
		if err := b.compare(file, b.ours(args...)); err != nil {
			return err
		}
	}
	return nil
}

// cores checks that the export does not depend on the number of cores.
func (b *bench) cores() error {
	file, err := b.crowd(1)
	if err != nil {
		return err
	}
	var sums []string
	for _, cores := range []string{"1", "2", "8"} {
		hash := sha256.New()
		cmd := b.command(b.tickscope(), "export", file.path)
		cmd.Stdout, cmd.Env = hash, append(os.Environ(), "GOMAXPROCS="+cores)
		if err := cmd.Run(); err != nil {
			return err
		}
		sums = append(sums, fmt.Sprintf("%x", hash.Sum(nil)))
		fmt.Printf("GOMAXPROCS=%s: %s\n", cores, sums[len(sums)-1])
	}
	if len(slices.Compact(sums)) > 1 {
		return errors.New("the exports differ")
	}
	return nil
}

func (b *bench) scaling() error {
	short, err := b.crowd(1)
	if err != nil {
		return err
	}
	long, err := b.crowd(10)
	if err != nil {
		return err
	}
	fmt.Printf("%s\n%s\n\n| Command | Wall | Memory | Ten times as long: wall | Memory |\n|---|--:|--:|--:|--:|\n", short, long)
	for _, name := range []string{"summary", "export"} {
		medians, err := b.measure(short, b.ours(name))
		if err != nil {
			return err
		}
		few := medians[0]
		many, err := b.once(b.ours(name), long)
		if err != nil {
			return err
		}
		fmt.Printf("| `%s` | %.2f s | %.0f MB | %.1f s (×%.1f) | %.0f MB (×%.2f) |\n", name, few.wall.Seconds(), few.megabytes,
			many.wall.Seconds(), many.wall.Seconds()/few.wall.Seconds(), many.megabytes, many.megabytes/few.megabytes)
	}
	return nil
}
