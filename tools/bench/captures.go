//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/atomicfile"
	"github.com/tickscope/tickscope/internal/capture"
)

// captureFile is a capture that has been read once, so that it is in the page cache.
type captureFile struct {
	path           string
	packets, bytes int64
	length         time.Duration
	// client is the sender of the first datagram.
	client netip.AddrPort
}

func (f captureFile) String() string {
	return fmt.Sprintf("%s: %d packets, %.0f MB, %v", filepath.Base(f.path), f.packets, float64(f.bytes)/1e6, f.length.Round(time.Second))
}

func eachDatagram(path string, visit func(*decode.Datagram) error) error {
	reader, err := capture.Open(path)
	if err != nil {
		return err
	}
	defer reader.Close()
	var datagram decode.Datagram
	for err == nil {
		if err = reader.Next(&datagram); err == nil {
			err = visit(&datagram)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// capture returns the named file of the folder, which it makes if need be.
func (b *bench) capture(name string, create func(path string) error) (captureFile, error) {
	file := captureFile{path: filepath.Join(b.folder, name)}
	if _, err := os.Stat(file.path); err != nil {
		if err := create(file.path); err != nil {
			return file, err
		}
	}
	info, err := os.Stat(file.path)
	if err != nil {
		return file, err
	}
	file.bytes = info.Size()
	err = eachDatagram(file.path, func(datagram *decode.Datagram) error {
		if file.packets == 0 {
			file.client = datagram.Src
		}
		file.packets++
		file.length = datagram.Elapsed
		return b.ctx.Err()
	})
	return file, err
}

// crowd returns a capture of the reference game, of a multiple of the duration.
func (b *bench) crowd(multiple time.Duration) (captureFile, error) {
	return b.generated("reference", b.duration*multiple)
}

func (b *bench) generated(name string, duration time.Duration, flags ...string) (captureFile, error) {
	return b.capture(fmt.Sprintf("%s-%d-%v.pcapng", name, b.clients, duration), func(path string) error {
		args := []string{"generate", "--clients", fmt.Sprint(b.clients), "--duration", duration.String(), "-o", path}
		return b.command(b.tickscope(), append(args, flags...)...).Run()
	})
}

// rewritten returns a copy of a capture with the datagrams that change has altered, and kept.
func (b *bench) rewritten(prefix string, original captureFile, change func(*decode.Datagram) (keep bool)) (captureFile, error) {
	write := func(out io.Writer) error {
		writer, err := capture.NewWriter(out, capture.Pcapng)
		if err != nil {
			return err
		}
		err = eachDatagram(original.path, func(datagram *decode.Datagram) error {
			if !change(datagram) {
				return nil
			}
			return writer.Write(datagram)
		})
		return cmp.Or(err, writer.Flush())
	}
	return b.capture(prefix+"-"+filepath.Base(original.path), func(path string) error { return atomicfile.Write(path, write) })
}

const (
	// A long capture of a recorded game has copies of it, in rounds of this many at once.
	copiesAtOnce  = 32
	copiedPackets = 1_000_000
)

// multiplied returns a long capture made of a sample, whose first datagram comes from a client.
func (b *bench) multiplied(sample string) (captureFile, error) {
	return b.capture("many-"+filepath.Base(sample), func(path string) error {
		var datagrams []decode.Datagram
		err := eachDatagram(sample, func(datagram *decode.Datagram) error {
			datagrams = append(datagrams, *datagram)
			datagrams[len(datagrams)-1].Payload = slices.Clone(datagram.Payload)
			return nil
		})
		if err != nil || len(datagrams) == 0 {
			return cmp.Or(err, fmt.Errorf("%s has no datagrams", sample))
		}
		return atomicfile.Write(path, func(out io.Writer) error { return writeCopies(out, datagrams) })
	})
}

func writeCopies(out io.Writer, datagrams []decode.Datagram) error {
	writer, err := capture.NewWriter(out, capture.Pcap)
	if err != nil {
		return err
	}
	server, length := datagrams[0].Dst, datagrams[len(datagrams)-1].Elapsed+time.Second
	for round := 0; round*copiesAtOnce*len(datagrams) < copiedPackets; round++ {
		for _, original := range datagrams {
			for player := range copiesAtOnce {
				copied := original
				copied.Time = original.Time.Add(time.Duration(round) * length)
				client := &copied.Src
				if copied.Src == server {
					client = &copied.Dst
				}
				*client = netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(round), byte(player), 1}), client.Port())
				if err := writer.Write(&copied); err != nil {
					return err
				}
			}
		}
	}
	return writer.Flush()
}
