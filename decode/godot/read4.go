package godot

import (
	"math/bits"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/godot/internal/variant"
)

// The parts of a Godot 4 message's first byte.
const (
	commandMask    = 0x07
	flagDelta      = 0x10
	nodeSizeShift  = 4
	flagWideMethod = 0x40
	flagNoCount    = 0x80

	systemCommand = 7
	relayKind     = 3
)

var (
	commands4   = [...]command{commandCall, commandAnnounce, commandConfirm, commandRaw, commandSpawn, commandDespawn, commandSync}
	systemKinds = [...]command{commandAuthenticate, commandJoined, commandLeft}
)

func (r *reader) read4(dir decode.Direction) {
	if dir == decode.ServerToClient {
		r.from = serverPeer
	}
	if rest := r.Rest(); len(rest) == 0 || rest[0] != systemCommand {
		r.readCommand4()
		return
	}
	r.Little("command", 8)
	r.describe(func() string { return "system" })
	kind := r.Little("kind", 8)
	switch {
	case kind == relayKind:
		r.readRelay(dir)
	case kind >= uint64(len(systemKinds)):
		r.Reject("Godot has no system message %d", kind)
	case systemKinds[kind] == commandAuthenticate:
		r.command = commandAuthenticate
		r.Bytes("data", r.Left()/8)
	case dir == decode.ClientToServer:
		r.Reject("only the server sends %q", systemKinds[kind])
	default:
		r.command = systemKinds[kind]
		r.peer = r.peerID("peer")
	}
}

func (r *reader) readRelay(dir decode.Direction) {
	r.describe(func() string { return "relay" })
	r.relayed = true
	if dir == decode.ClientToServer {
		r.to, r.hasTo = r.peerID("target"), true
	} else {
		r.from = r.peerID("source")
	}
	r.readCommand4()
}

func (r *reader) readCommand4() {
	start := r.Pos()
	first := r.Little("command", 8)
	flags := first &^ commandMask
	if first&commandMask == systemCommand {
		r.Reject("is %#02x, a system message, which cannot have flags or be relayed", first)
		return
	}
	r.command = commands4[first&commandMask]
	switch {
	case r.command == commandSync && flags == flagDelta:
		r.command = commandDelta
	case flags&0x08 != 0 || (flags != 0 && r.command != commandCall):
		r.Reject("is %#02x, which has flags that no %s has", first, r.command)
		return
	}
	r.describe(func() string { return string(r.command) })

	switch r.command {
	case commandCall:
		r.readCall4(start, flags)
	case commandAnnounce:
		r.readAnnouncement4()
	case commandConfirm:
		r.readConfirmation4()
	case commandRaw:
		r.raw = r.Bytes("bytes", r.Left()/8)
	case commandSpawn:
		r.readSpawn()
	case commandDespawn:
		e := r.openEntry()
		e.id = r.uint32("net id")
		r.Close()
	default:
		r.readSync()
	}
}

func (r *reader) readCall4(start int, flags uint64) {
	nodeWidth := 8 << (flags >> nodeSizeShift & 3)
	if nodeWidth > 32 {
		r.Reject("gives the node field a size that Godot does not have")
		return
	}
	methodWidth := 8
	if flags&flagWideMethod != 0 {
		methodWidth = 16
	}
	e := r.openEntry()
	defer r.Close()
	r.readTarget(e, start, nodeWidth, func() {
		r.method, r.hasMethod = int(r.Little("method", methodWidth)), true
		switch {
		case flags&flagNoCount == 0:
			r.readArguments(e)
		case r.Left() > 0:
			group := r.nextNode()
			r.addValue(e, variant.ReadBare(&r.Reader, "value"), group)
		}
	})
}

func (r *reader) readAnnouncement4() {
	const digits = 32
	e := r.openEntry()
	defer r.Close()
	r.checksum = r.cstring("checksum")
	if len(r.checksum) != digits || strings.Trim(r.checksum, "0123456789abcdef") != "" {
		r.Reject("is not %d hex digits", digits)
	}
	e.id = r.uint32("path id")
	e.path = r.cstring("path")
}

func (r *reader) readConfirmation4() {
	e := r.openEntry()
	defer r.Close()
	r.disputed = r.Little("checksum matches", 8) == 0
	// Early releases send the path. One of three letters is as long as an id, but no id gets that high.
	if rest := r.Rest(); len(rest) == 4 && rest[2] < ' ' {
		e.id = r.uint32("path id")
	} else {
		e.path = r.cstring("path")
	}
}

func (r *reader) readSpawn() {
	s := &r.spawn
	e := r.openEntry()
	defer r.Close()
	s.scene = int(r.Little("scene", 8))
	s.spawner = r.uint32("spawner")
	e.id = r.uint32("net id")
	count := r.uint32("synchronizers")
	if count > maxValues || int(count) > r.Left()/32 {
		r.Reject("is %d, which the %d bytes that are left cannot hold", count, r.Left()/8)
	}
	nameSize := r.uint32("name length")
	for ; count > 0 && r.OK(); count-- {
		s.synchronizers = append(s.synchronizers, r.uint32("synchronizer"))
	}
	s.name = r.cstring("name")
	if len(s.name)+1 != int(nameSize) {
		r.Reject("has %d bytes, but its length is given as %d", len(s.name)+1, nameSize)
	}
	if s.scene == customScene {
		end := r.limitToSize("argument size")
		s.argument = r.dialect.Read(&r.Reader, "argument")
		r.expectEnd()
		r.Limit(end)
	}
	for r.Left() > 0 {
		r.readValue(e)
	}
}

// limitToSize reads a size, ends the data after that many bytes, and returns where it ended before.
func (r *reader) limitToSize(name string) (end int) {
	size := r.uint32(name)
	if int64(size) > int64(r.Left()/8) {
		r.Reject("is %d, and %d bytes are left", size, r.Left()/8)
	}
	return r.Limit(r.Pos() + 8*int(size))
}

// readSync reads a sync or a delta.
func (r *reader) readSync() {
	if r.command == commandSync {
		r.counter = uint16(r.Little("counter", 16))
	}
	for r.Left() > 0 {
		e := r.openEntry()
		e.id = r.uint32("net id")
		maskBit := r.Pos()
		if r.command == commandDelta {
			e.mask = r.Little("mask", 64)
		}
		end := r.limitToSize("size")
		for r.Left() > 0 {
			r.readValue(e)
		}
		r.Limit(end)
		if changed := bits.OnesCount64(e.mask); r.command == commandDelta && changed != e.end-e.first {
			r.Fail("mask", maskBit, "names %d properties, but %d values follow", changed, e.end-e.first)
		}
		r.Close()
	}
}
