package capture

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/gopacket/gopacket/layers"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/capture/container"
	"github.com/tickscope/tickscope/internal/text/words"
)

// AnyInterface stands for all interfaces at once.
const AnyInterface = "any"

// maxPorts keeps the kernel filter within the size that a socket may attach.
const maxPorts = 128

// errIdle is how a device says that no frame came for a while.
var errIdle = errors.New("no frame yet")

// SniffOptions say what to capture.
type SniffOptions struct {
	// Interface is a name from [Interfaces].
	Interface string
	// Ports keeps only the UDP datagrams from or to one of them.
	Ports []uint16
	// Promiscuous also takes frames meant for other hosts, as a mirror port needs.
	Promiscuous bool
	// Recorder, if set, gets each frame as Next reads it.
	Recorder *Recorder
}

// device is a system's way to capture.
type device interface {
	linkType() layers.LinkType
	// read returns errIdle now and then, and io.EOF once stopped and drained.
	read(*container.Frame) error
	stop()
	release()
	drops() int64
	// wentDown reports whether the interface has been down since the start.
	wentDown() bool
}

// Sniffer yields the datagrams on a network interface. One goroutine calls
// Next; every other method is safe from any goroutine.
type Sniffer struct {
	tally
	device   device
	recorder *Recorder
	frame    container.Frame
	err      error
	// recordedDrops is the count that the recording has, as of dropsChecked.
	recordedDrops int64
	dropsChecked  time.Time
}

// Sniff starts a capture, which needs Linux and the right to open raw sockets.
// An error for the lack of that wraps [os.ErrPermission], and one for another
// system [errors.ErrUnsupported].
func Sniff(options SniffOptions) (*Sniffer, error) {
	if len(options.Ports) > maxPorts {
		return nil, fmt.Errorf("%d ports are more than the %d that can be filtered; name fewer, or none to capture all", len(options.Ports), maxPorts)
	}
	opened, err := openDevice(options)
	if err != nil {
		return nil, err
	}
	if options.Recorder != nil {
		if err := options.Recorder.begin(opened.linkType()); err != nil {
			opened.release()
			return nil, err
		}
	}
	s := &Sniffer{device: opened, recorder: options.Recorder}
	s.name, s.portFiltered = "the capture on "+options.Interface, len(options.Ports) > 0
	return s, nil
}

// Next waits for a datagram, whose payload is valid until the next call. After
// Close it returns those already captured, then [io.EOF].
func (s *Sniffer) Next(datagram *decode.Datagram) error {
	for s.err == nil {
		err := s.nextFrame()
		if err == nil && s.add(&s.frame, datagram) {
			return nil
		}
		if err != nil && !errors.Is(err, errIdle) {
			s.end(err)
		}
	}
	return s.err
}

func (s *Sniffer) nextFrame() error {
	err := s.device.read(&s.frame)
	switch {
	case s.recorder == nil:
	case err == nil:
		s.recordNewDrops()
		return s.recorder.record(s.frame.Time, s.frame.Data, s.frame.Length)
	case s.recorder.failure() != nil:
		return s.recorder.failure()
	}
	return err
}

// recordNewDrops keeps the recording's count up to date, in case the process is killed.
func (s *Sniffer) recordNewDrops() {
	if s.frame.Time.Sub(s.dropsChecked).Abs() < time.Second {
		return
	}
	s.dropsChecked = s.frame.Time
	if drops := s.Drops(); drops > s.recordedDrops {
		s.recordedDrops = drops
		s.recorder.recordDrops(drops)
	}
}

func (s *Sniffer) end(cause error) {
	s.device.release()
	if s.recorder != nil {
		s.recorder.recordDrops(s.Drops())
	}
	if s.device.wentDown() {
		s.warn("The interface went down during %s, which has no packets from that time.", s.name)
	}
	if drops := s.Drops(); drops > 0 {
		s.warn("The kernel dropped %s that tickscope was too slow to take; the network did not lose them. Narrow the capture with --port, or record with tcpdump and open the file afterwards.", words.Count(drops, "packet"))
	}
	if s.err = cause; errors.Is(cause, io.EOF) {
		s.err = s.finish()
	}
}

// Drops returns how many packets the kernel dropped because Next fell behind.
func (s *Sniffer) Drops() int64 { return s.device.drops() }

// Close stops the capture. The kernel's buffer is released once Next has
// drained it, or else with the Sniffer.
func (s *Sniffer) Close() error {
	s.device.stop()
	return nil
}

// Interface is something to capture on.
type Interface struct {
	Name         string
	Up, Loopback bool
	Addresses    []netip.Addr
}

// Interfaces lists what [Sniff] can capture on, ending with [AnyInterface]. It
// needs no privilege, but fails like Sniff on other systems than Linux.
func Interfaces() ([]Interface, error) {
	if err := sniffingSupported(); err != nil {
		return nil, err
	}
	found, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("cannot list the network interfaces: %w", err)
	}
	var all []Interface
	for _, each := range found {
		listed := Interface{Name: each.Name, Up: each.Flags&net.FlagUp != 0, Loopback: each.Flags&net.FlagLoopback != 0}
		addresses, _ := each.Addrs() // the name is useful without them
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				listed.Addresses = append(listed.Addresses, prefix.Addr())
			}
		}
		all = append(all, listed)
	}
	return append(all, Interface{Name: AnyInterface, Up: true}), nil
}
