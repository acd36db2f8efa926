package godot

import "github.com/tickscope/tickscope/decode"

// noticeChannel carries the server's news of other peers in Godot 3.
const noticeChannel = 0

var (
	commands3 = [...]command{commandCall, commandSet, commandAnnounce, commandConfirm, commandRaw}
	notices   = [...]command{commandJoined, commandLeft}
)

func (r *reader) read3(dir decode.Direction, channel int) {
	if channel == noticeChannel {
		r.readNotice(dir)
		return
	}
	r.from = r.peerID("source")
	if r.from < serverPeer || (r.from == serverPeer && dir == decode.ClientToServer) {
		r.Reject("is %d, which cannot be the sender's peer id", r.from)
	}
	target := r.peerID("target")
	if dir == decode.ClientToServer {
		r.relayed = target != serverPeer
		r.to, r.hasTo = target, r.relayed
	} else {
		r.relayed = r.from != serverPeer
	}

	start := r.Pos()
	number := r.Little("command", 8)
	if number >= uint64(len(commands3)) {
		r.Reject("Godot 3 has no command %d", number)
		return
	}
	r.command = commands3[number]
	r.describe(func() string { return string(r.command) })
	if r.command == commandRaw {
		r.raw = r.Bytes("bytes", r.Left()/8)
		return
	}

	e := r.openEntry()
	defer r.Close()
	switch r.command {
	case commandCall:
		r.readTarget(e, start, 32, func() {
			r.name = r.cstring("method")
			r.readArguments(e)
		})
	case commandSet:
		r.readTarget(e, start, 32, func() {
			r.name = r.cstring("property")
			r.readValue(e)
		})
	case commandAnnounce:
		e.id = r.uint32("path id")
		e.path = r.cstring("path")
	default:
		e.path = r.cstring("path")
	}
}

func (r *reader) readNotice(dir decode.Direction) {
	kind := r.uint32("notice")
	switch {
	case kind >= uint32(len(notices)):
		r.Reject("Godot 3 has no notice %d", kind)
	case dir == decode.ClientToServer:
		r.Reject("only the server sends %q", notices[kind])
	default:
		r.from = serverPeer
		r.command = notices[kind]
		r.peer = r.peerID("peer")
	}
}
