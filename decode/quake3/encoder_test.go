package quake3_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/bits"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/quake3"
)

// The encoder shares no code with the decoder, only the table of codes.
var codes = sync.OnceValue(func() (codes []string) {
	table, err := os.ReadFile("tables/huffman.csv")
	if err != nil {
		panic(err)
	}
	for _, line := range strings.Fields(string(table))[1:] {
		_, code, _ := strings.Cut(line, ",")
		codes = append(codes, code)
	}
	return codes
})

// stream is a bit stream, written as the digits 0 and 1.
type stream string

func raw(width int, value uint32) (s stream) {
	for i := range width {
		s += stream("01"[value>>i&1 : value>>i&1+1])
	}
	return s
}

func num[T int | int32 | uint32](width int, value T) stream {
	s := raw(width%8, uint32(value))
	for shift := width % 8; shift < width; shift += 8 {
		s += stream(codes()[byte(uint32(value)>>shift)])
	}
	return s
}

func chars(text string) (s stream) {
	for _, char := range []byte(text) {
		s += num(8, int(char))
	}
	return s
}

func str(text string) stream { return chars(text + "\x00") }

func (s stream) bytes() []byte {
	data := make([]byte, len(s)/8+1)
	for i := range len(s) {
		data[i/8] |= (s[i] - '0') << (i % 8)
	}
	return data
}

func outOfBand(text string) []byte { return []byte("\xff\xff\xff\xff" + text) }

// fgkNode is a node of the adaptive code. A list of them is in FGK order.
type fgkNode struct {
	weight   int
	parent   *fgkNode
	children [2]*fgkNode
}

func (n *fgkNode) branch() int { return slices.Index(n.parent.children[:], n) }

func (n *fgkNode) path() stream {
	if n.parent == nil {
		return ""
	}
	return n.parent.path() + raw(1, uint32(n.branch()))
}

func connect(info string) []byte {
	text := `"` + info + `"`
	order, leaves := []*fgkNode{{}}, map[byte]*fgkNode{}
	var s stream
	for _, char := range []byte(text) {
		if leaves[char] != nil {
			s += leaves[char].path()
		} else {
			parent := order[len(order)-1]
			s += parent.path() + raw(8, uint32(bits.Reverse8(char)))
			parent.children = [2]*fgkNode{{parent: parent}, {parent: parent}}
			leaves[char], order = parent.children[1], append(order, parent.children[1], parent.children[0])
		}
		for node := leaves[char]; node != nil; node = node.parent {
			top := slices.IndexFunc(order, func(n *fgkNode) bool { return n.weight == node.weight })
			if other := order[top]; other != node && other != node.parent {
				here, there := &node.parent.children[node.branch()], &other.parent.children[other.branch()]
				*here, *there, node.parent, other.parent = other, node, other.parent, node.parent
				order[slices.Index(order, node)] = other
				order[top] = node
			}
			node.weight++
		}
	}
	return append(binary.BigEndian.AppendUint16(outOfBand("connect "), uint16(len(text))), s.bytes()...)
}

type format string

const legacy, ioq3 format = "legacy", "ioq3"

// game plays both ends of a connection, and shows them to a decoder.
type game struct {
	tb      testing.TB
	decoder decode.Decoder
	format  format

	challenge, feed uint32
	serverID        int32
	seq             [2]uint32
	// commands holds each direction's texts by id, and acks the id last acked.
	commands [2][]string
	acks     [2]int
}

const ownSlot = 3

func newGame(tb testing.TB, f format) *game {
	return &game{tb: tb, decoder: quake3.New().NewDecoder(), format: f, challenge: 0x9e3779b9, commands: [2][]string{{""}, {""}}}
}

func inBothFormats(t *testing.T, test func(*testing.T, *game)) {
	for _, f := range []format{legacy, ioq3} {
		t.Run(string(f), func(t *testing.T) { test(t, newGame(t, f)) })
	}
}

// see decodes a payload that must be valid.
func (g *game) see(dir decode.Direction, payload []byte) *decode.Packet {
	g.tb.Helper()
	var packet decode.Packet
	tree := decode.NewTree(payload)
	if err := g.decoder.Decode(dir, payload, &packet, tree); err != nil {
		g.tb.Fatal(err)
	}
	checkTiling(g.tb, tree)
	return &packet
}

func (g *game) up(body stream) *decode.Packet { g.tb.Helper(); return g.see(c2s, g.client(body)) }

func (g *game) down(body stream) *decode.Packet { g.tb.Helper(); return g.see(s2c, g.server(body)) }

func (g *game) request() []byte {
	return connect(fmt.Sprintf(`\challenge\%d\qport\777\protocol\68\name\^1Ann`, int32(g.challenge)))
}

func (g *game) response() []byte {
	return outOfBand(fmt.Sprint("connectResponse ", int32(g.challenge)))
}

// reset empties both ends, as a new channel does.
func (g *game) reset() { g.seq, g.acks, g.commands = [2]uint32{}, [2]int{}, [2][]string{{""}, {""}} }

func (g *game) join() {
	g.see(c2s, g.request())
	g.see(s2c, g.response())
	g.down(g.gamestate("q3dm1", 100, 0xfeed1234))
}

func (g *game) key(dir decode.Direction) []byte {
	key := []byte(g.commands[dir][g.acks[dir]])
	for i, char := range key {
		if char == '%' || char > 127 {
			key[i] = '.'
		}
	}
	return key
}

func (g *game) masked(dir decode.Direction, message []byte, clearBytes int, seed uint32) []byte {
	key, mask := g.key(dir.Reverse()), byte(g.challenge^seed)
	for j := 0; g.format == legacy && clearBytes+j < len(message); j++ {
		if len(key) > 0 {
			mask ^= key[j%len(key)] * byte(1+j%2)
		}
		message[clearBytes+j] ^= mask
	}
	return message
}

func (g *game) header(dir decode.Direction, fragment uint32) []byte {
	head := binary.LittleEndian.AppendUint32(nil, g.seq[dir]|fragment<<31)
	if dir == c2s {
		head = binary.LittleEndian.AppendUint16(head, 777)
	}
	if g.format == ioq3 {
		head = binary.LittleEndian.AppendUint32(head, g.challenge^g.seq[dir]*g.challenge)
	}
	return head
}

func (g *game) client(body stream) []byte {
	g.seq[c2s]++
	message := num(32, g.serverID) + num(32, g.seq[s2c]) + num(32, g.acks[s2c]) + body + num(8, 5)
	return append(g.header(c2s, 0), g.masked(c2s, message.bytes(), 12, uint32(g.serverID)^g.seq[s2c])...)
}

func (g *game) serverMessage(body stream) []byte {
	g.seq[s2c]++
	return g.masked(s2c, (num(32, g.acks[c2s]) + body + num(8, 8)).bytes(), 4, g.seq[s2c])
}

func (g *game) server(body stream) []byte {
	message := g.serverMessage(body)
	return append(g.header(s2c, 0), message...)
}

func (g *game) serverFragments(body stream) (pieces [][]byte) {
	message := g.serverMessage(body)
	for offset := 0; offset <= len(message); offset += 1300 {
		piece := message[offset:min(offset+1300, len(message))]
		head := binary.LittleEndian.AppendUint16(g.header(s2c, 1), uint16(offset))
		pieces = append(pieces, append(binary.LittleEndian.AppendUint16(head, uint16(len(piece))), piece...))
	}
	return pieces
}

// command encodes a new command, which the other end acks from then on.
func (g *game) command(dir decode.Direction, text string) stream {
	g.commands[dir] = append(g.commands[dir], text)
	g.acks[dir] = len(g.commands[dir]) - 1
	return num(8, 4+int(dir)) + num(32, g.acks[dir]) + str(text)
}

// gamestate starts a level in which entity 9 has a pos.trTime of 77.
func (g *game) gamestate(level string, serverID int32, feed uint32) stream {
	g.serverID, g.feed = serverID, feed
	config := func(index int, text string) stream { return num(8, 3) + num(16, index) + str(text) }
	return num(8, 2) + num(32, g.acks[s2c]) +
		config(0, `\mapname\`+level) + config(1, fmt.Sprint(`\sv_serverid\`, serverID)) + config(544+ownSlot, `n\^2Bea^7\t\0`) +
		num(8, 4) + num(10, 9) + "01" + num(8, 1) + "11" + num(32, 77) +
		num(8, 8) + num(32, ownSlot) + num(32, feed)
}

type input struct{ tick, yaw, forward int32 }

func (g *game) move(inputs ...input) stream {
	var sum uint32
	key := g.key(s2c)
	for i, char := range key[:min(32, len(key))] {
		sum += uint32(char) * uint32(119+i)
	}
	s, previous := num(8, 2)+num(8, len(inputs)), input{}
	for _, in := range inputs {
		mask := int32(g.feed^g.seq[s2c]^sum^sum>>10^sum>>20) ^ in.tick
		if s += "0" + num(32, in.tick); in.yaw == previous.yaw && in.forward == previous.forward {
			s += "0"
			continue
		}
		s += "1" + "01" + num(16, in.yaw^mask) + "01" + num(8, in.forward^mask) + "0000"
		previous = in
	}
	return s
}

// The rows of the playerstate that tests set.
const commandTime, moveType, clientNum = 0, 34, 40

type player map[int]int

func (g *game) snapshot(tick int32, distance, flags int, fields player, entities ...stream) stream {
	s, row := num(8, 7)+num(32, tick)+num(8, distance)+num(8, flags)+num(8, 0)+num(8, 48), 0
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		width := 8
		if field == commandTime {
			width = 32
		}
		s, row = s+raw(field-row, 0)+"1"+num(width, fields[field]), field+1
	}
	s += raw(48-row, 0) + "0"
	for _, entity := range entities {
		s += entity
	}
	return s + num(10, 1023)
}
