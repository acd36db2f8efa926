package quic

import (
	"bytes"
	"fmt"
	"math"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/tunnel"
	"github.com/tickscope/tickscope/decode/transport"
)

const (
	framePadding, framePing             = 0x00, 0x01
	frameAck, frameAckECN               = 0x02, 0x03
	frameCrypto, frameNewToken          = 0x06, 0x07
	frameStream, frameLastStream        = 0x08, 0x0f
	frameNewID                          = 0x18
	framePathChallenge, framePathAnswer = 0x1a, 0x1b
	frameClose, frameApplicationClose   = 0x1c, 0x1d
	frameDatagram, frameSizedDatagram   = 0x30, 0x31

	// These are flags in the type of a STREAM frame.
	hasOffset, hasLength, isFinal = 4, 2, 1

	// cryptoStream stands for the stream of CRYPTO frames, and is no real id.
	cryptoStream = math.MaxUint64
)

// plainFrame is a frame that holds only numbers, of no use to the analysis.
type plainFrame struct {
	name   string
	fields []string
}

var plainFrames = map[uint64]plainFrame{
	0x04:  {"reset stream", []string{"stream id", "error code", "final size"}},
	0x05:  {"stop sending", []string{"stream id", "error code"}},
	0x10:  {"max data", []string{"maximum"}},
	0x11:  {"max stream data", []string{"stream id", "maximum"}},
	0x12:  {"max streams", []string{"maximum"}},
	0x13:  {"max streams", []string{"maximum"}},
	0x14:  {"data blocked", []string{"limit"}},
	0x15:  {"stream data blocked", []string{"stream id", "limit"}},
	0x16:  {"streams blocked", []string{"limit"}},
	0x17:  {"streams blocked", []string{"limit"}},
	0x19:  {"retire connection id", []string{"number"}},
	0x1e:  {"handshake done", nil},
	0x1f:  {"immediate ack", nil},
	0x24:  {"reset stream at", []string{"stream id", "error code", "final size", "reliable size"}},
	0xaf:  {"ack frequency", []string{"number", "threshold", "max ack delay", "reordering threshold"}},
	0x2f5: {"timestamp", []string{"time"}},
}

// piece is the data of a STREAM or CRYPTO frame.
type piece struct {
	stream, offset uint64
	data           []byte
	final          bool
	// plain is the frames that hold data from the byte at, and node is data's place in the tree.
	plain    []byte
	at, node int
}

func (p *piece) end() uint64 { return p.offset + uint64(len(p.data)) }

// frames is what the frames of one packet say that needs the connection's state to make sense of.
type frames struct {
	pieces []piece
	// acked lists the ranges of the ACK frame, newest first, and delay is in its sender's unit.
	acked []decode.SeqRange
	delay uint64
}

// read adds a part to out for each frame that is a message, or may name the packet.
func (f *frames) read(plain []byte, out *transport.Datagram, tree *decode.Tree) error {
	f.pieces, f.acked = f.pieces[:0], f.acked[:0]
	r := decode.NewReader(plain, tree)
	r.Buffer = tunnel.Buffer
	padded := false
	for r.Left() > 0 {
		if zeros := len(r.Rest()) - len(bytes.TrimLeft(r.Rest(), "\x00")); zeros > 0 {
			r.Bytes("padding", zeros)
			padded = true
			continue
		}
		r.Open("frame")
		group := nodeCount(tree) - 1
		name := f.readFrame(&r, out)
		r.Close()
		if tree != nil {
			tree.Nodes[group].Name = name
		}
	}
	onlyPing := len(out.Parts) == 1 && out.Parts[0].KeepAlive
	out.Probe = padded && onlyPing
	out.AckOnly = len(out.Parts) == 0
	return r.Err()
}

func nodeCount(tree *decode.Tree) int {
	if tree == nil {
		return 0
	}
	return len(tree.Nodes)
}

func (f *frames) readFrame(r *decode.Reader, out *transport.Datagram) (name string) {
	kind := readVarint(r, "type")
	switch {
	case kind == frameAck || kind == frameAckECN:
		f.readAck(r, kind)
		out.Opaque = "ack"
		return "ack"
	case kind == frameDatagram || kind == frameSizedDatagram:
		part := out.Add(transport.Plain, "datagram")
		part.Data = readData(r, kind == frameSizedDatagram)
		part.Place = transport.PlaceOf(r, part.Data)
		return part.Name
	case kind >= frameStream && kind <= frameLastStream:
		f.readStream(r, kind)
		name = "stream"
	case kind == frameCrypto:
		offset := readVarint(r, "offset")
		f.pieces = append(f.pieces, piece{stream: cryptoStream, offset: offset, data: readSized(r, "data")})
		name = "crypto"
	default:
		name = readControl(r, kind, out)
	}
	part := out.Add(transport.Plain, name)
	part.Own = true
	part.KeepAlive = kind == framePing
	return name
}

func readData(r *decode.Reader, sized bool) []byte {
	if sized {
		return readSized(r, "data")
	}
	return r.Bytes("data", r.Left()/8)
}

func (f *frames) readStream(r *decode.Reader, kind uint64) {
	p := piece{stream: readVarint(r, "stream id"), final: kind&isFinal != 0}
	if kind&hasOffset != 0 {
		p.offset = readVarint(r, "offset")
	}
	p.data = readData(r, kind&hasLength != 0)
	p.plain = r.Data()
	p.at = r.Pos()/8 - len(p.data)
	p.node = nodeCount(r.Tree) - 1
	f.pieces = append(f.pieces, p)
}

func (f *frames) readAck(r *decode.Reader, kind uint64) {
	f.acked = f.acked[:0]
	last := int64(readVarint(r, "largest"))
	f.delay = readVarint(r, "delay")
	further := readVarint(r, "further ranges")
	for r.OK() {
		first := last - int64(readVarint(r, "range"))
		if last < 0 || first < 0 {
			r.Reject("reaches below packet 0")
		}
		f.acked = append(f.acked, decode.SeqRange{First: uint64(first), Last: uint64(last)})
		if uint64(len(f.acked)) > further {
			break
		}
		last = first - int64(readVarint(r, "gap")) - 2
	}
	if kind == frameAckECN {
		readNumbers(r, "ECT(0)", "ECT(1)", "ECN-CE")
	}
}

func readNumbers(r *decode.Reader, names ...string) {
	for _, name := range names {
		readVarint(r, name)
	}
}

func readControl(r *decode.Reader, kind uint64, out *transport.Datagram) (name string) {
	switch kind {
	case framePadding:
		return "padding"
	case framePing:
		return "ping"
	case frameNewToken:
		readSized(r, "token")
		return "new token"
	case frameNewID:
		readNumbers(r, "number", "retire before")
		readID(r, "id")
		r.Bytes("reset token", 16)
		return "new connection id"
	case framePathChallenge, framePathAnswer:
		r.Bytes("data", 8)
		return "path check"
	case frameClose, frameApplicationClose:
		readClose(r, kind, out)
		return "close"
	}
	if frame, ok := plainFrames[kind]; ok {
		readNumbers(r, frame.fields...)
		return frame.name
	}
	// Frames have no common length, so nothing shows where this one ends.
	r.Bytes("unread", r.Left()/8)
	out.Note = fmt.Sprintf("The QUIC frame type %#x is not known, so the rest of its packets is not read.", kind)
	return "unknown frame"
}

func readClose(r *decode.Reader, kind uint64, out *transport.Datagram) {
	code := readVarint(r, "error code")
	layer := "application"
	if kind == frameClose {
		layer = "QUIC"
		readVarint(r, "frame type")
	}
	phrase := readSized(r, "reason")
	out.Closes = true
	if code != 0 {
		out.Reason = fmt.Sprintf("%s error %#x, %.80q", layer, code, phrase)
	}
}
