package capture

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gopacket/gopacket/afpacket"
	"github.com/gopacket/gopacket/layers"
	"golang.org/x/net/bpf"

	"github.com/tickscope/tickscope/internal/capture/container"
)

const (
	// A block holds the largest packet, and the ring two seconds of a busy server.
	ringBlock  = 128 << 10
	ringBlocks = 256
	// blockTimeout is how long the kernel keeps a block that is not full.
	blockTimeout = 20 * time.Millisecond
	// pollTimeout outlasts it, so a quiet poll proves that the ring is empty.
	pollTimeout = 5 * blockTimeout
)

// packetRing captures through an AF_PACKET ring.
type packetRing struct {
	name string
	// index is the interface's, or 0 for all of them.
	index int
	link  layers.LinkType
	// lastSeen is when the interface was last known to exist. It is zero until it goes down.
	lastSeen time.Time
	// armed is when the filter was set, until the first frame after that.
	armed   time.Time
	buffer  []byte
	stopped atomic.Pointer[time.Time]

	// Only the reading goroutine releases the socket, since afpacket crashes if
	// closed during a read. mu keeps the other goroutines from using it then.
	mu      sync.Mutex
	socket  *afpacket.TPacket
	dropped int64
}

func sniffingSupported() error { return nil }

func openDevice(options SniffOptions) (device, error) {
	// Without a link header of one kind, the kernel strips it and leaves IP.
	ring := &packetRing{name: options.Interface, link: layers.LinkTypeRaw}
	bindTo, kind := "", afpacket.SocketDgram
	if options.Interface != AnyInterface {
		found, err := findInterface(options.Interface)
		if err != nil {
			return nil, err
		}
		bindTo, ring.index = found.Name, found.Index
		if len(found.HardwareAddr) == 6 || found.Flags&net.FlagLoopback != 0 {
			ring.link, kind = layers.LinkTypeEthernet, afpacket.SocketRaw
		}
	} else if options.Promiscuous {
		return nil, errors.New("promiscuous mode needs one interface; name it in place of any")
	}
	var err error
	ring.socket, err = afpacket.NewTPacket(afpacket.OptInterface(bindTo), kind, afpacket.TPacketVersion3,
		afpacket.OptBlockSize(ringBlock), afpacket.OptNumBlocks(ringBlocks),
		afpacket.OptBlockTimeout(blockTimeout), afpacket.OptPollTimeout(pollTimeout))
	if errors.Is(err, os.ErrPermission) {
		return nil, permissionError(options.Interface)
	}
	if err == nil {
		if err = ring.arm(options); err != nil {
			ring.release()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot capture on %s: %w; `tickscope proxy` works without a packet socket", options.Interface, err)
	}
	return ring, nil
}

func findInterface(name string) (*net.Interface, error) {
	found, err := net.InterfaceByName(name)
	if err != nil {
		all, _ := Interfaces()
		names := make([]string, len(all))
		for i := range all {
			names[i] = all[i].Name
		}
		return nil, fmt.Errorf("there is no interface %q; choose from %s (`tickscope live -D` lists them)", name, shortList(names))
	}
	if found.Flags&net.FlagUp == 0 {
		return nil, fmt.Errorf("the interface %s is down; bring it up with `sudo ip link set %[1]s up`, or choose another", name)
	}
	return found, nil
}

func permissionError(name string) error {
	program := "$(command -v tickscope)"
	if path, err := os.Executable(); err == nil {
		program = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return fmt.Errorf("cannot capture on %s: %w. Allow it once with\n\n    sudo setcap cap_net_raw+ep %s\n\n"+
		"or use `tickscope proxy`, which needs no privileges", name, os.ErrPermission, program)
}

// arm sets the filter. afpacket starts capturing before it can be given one, so
// the socket is first shut and left to settle, and read skips what got in.
func (r *packetRing) arm(options SniffOptions) error {
	if err := r.setFilter(rejectAll); err != nil {
		return err
	}
	time.Sleep(2 * time.Millisecond)
	if options.Promiscuous {
		if err := r.socket.SetPromiscuous(true); err != nil {
			return err
		}
	}
	if err := r.socket.InitSocketStats(); err != nil {
		return err
	}
	r.armed = time.Now()
	return r.setFilter(kernelFilter(r.link, options.Ports))
}

func (r *packetRing) setFilter(program []bpf.Instruction) error {
	assembled, err := bpf.Assemble(program)
	if err != nil {
		return err
	}
	return r.socket.SetBPF(assembled)
}

func (r *packetRing) linkType() layers.LinkType { return r.link }

func (r *packetRing) read(frame *container.Frame) error {
	stopped := r.stopped.Load()
	// By then the kernel has handed over its last block.
	drained := stopped != nil && time.Since(*stopped) > pollTimeout
	data, info, err := r.socket.ZeroCopyReadPacketData()
	switch {
	case errors.Is(err, afpacket.ErrPoll) && drained:
		return io.EOF
	case errors.Is(err, afpacket.ErrPoll):
		return r.waitAfterDown()
	case errors.Is(err, afpacket.ErrTimeout) && stopped != nil:
		return io.EOF
	case errors.Is(err, afpacket.ErrTimeout):
		return errIdle
	case err != nil:
		return fmt.Errorf("the capture on %s stopped (%w); check that the interface is still up", r.name, err)
	case stopped != nil && info.Timestamp.After(*stopped):
		return io.EOF
	case info.Timestamp.Before(r.armed):
		return errIdle
	}
	r.armed = time.Time{}
	// The copy lets a payload outlive the ring.
	r.buffer = append(r.buffer[:0], data...)
	*frame = container.Frame{Data: r.buffer, Length: info.Length, Time: info.Timestamp.UTC(), Link: r.link}
	return nil
}

// waitAfterDown stands in for poll once the interface has gone down. The kernel
// fills the ring again when it comes back up, but poll keeps failing, since
// afpacket has no way to clear the socket's error.
func (r *packetRing) waitAfterDown() error {
	if time.Since(r.lastSeen) > time.Second {
		r.lastSeen = time.Now()
		if _, err := net.InterfaceByIndex(r.index); err != nil {
			return fmt.Errorf("the capture stopped, since the interface %s no longer exists; `-i any` outlasts interfaces that come and go", r.name)
		}
	}
	time.Sleep(blockTimeout)
	return errIdle
}

func (r *packetRing) wentDown() bool { return !r.lastSeen.IsZero() }

func (r *packetRing) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.socket != nil && r.stopped.Load() == nil {
		_ = r.setFilter(rejectAll) // failing that, the first later frame ends the drain
		r.stopped.Store(new(time.Now()))
	}
}

func (r *packetRing) release() {
	r.drops()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.socket.Close()
	r.socket = nil
}

func (r *packetRing) drops() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.socket != nil {
		if _, stats, err := r.socket.SocketStats(); err == nil {
			r.dropped = int64(stats.Drops())
		}
	}
	return r.dropped
}
