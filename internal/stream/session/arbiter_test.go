package session

import (
	"slices"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/decode"
)

type datagram struct {
	dir decode.Direction
	Evidence
	advances bool
}

type datagrams []datagram

func client(n int, e Evidence) datagrams {
	return slices.Repeat(datagrams{{dir: decode.ClientToServer, Evidence: e}}, n)
}

func server(n int, e Evidence) datagrams {
	return slices.Repeat(datagrams{{dir: decode.ServerToClient, Evidence: e}}, n)
}

var clientMovesOn = datagrams{{dir: decode.ClientToServer, advances: true}}

func token(value uint64) Evidence { return Evidence{Token: LabelOf(value)} }
func id(value uint64) Evidence    { return Evidence{ID: LabelOf(value)} }
func hint(h Hint) Evidence        { return Evidence{Hint: h} }
func key(value uint64) Evidence   { return Evidence{Hint: OtherKey, Key: value} }

func foreignAt(seqs ...uint64) (all datagrams) {
	for _, seq := range seqs {
		all = append(all, client(1, Evidence{Hint: Foreign, Seq: LabelOf(seq)})...)
	}
	return all
}

func TestVerdicts(t *testing.T) {
	letters := map[Verdict]string{Current: ".", Duplicate: "d", Damaged: "x", Stray: "s", Restart: "R"}
	for _, test := range []struct {
		rule string
		flow []datagrams
		want string
	}{
		{"a new token starts a session at once", []datagrams{client(2, token(1)), client(2, token(2))}, "..R."},
		{"an earlier token is a straggler", []datagrams{client(1, token(1)), client(1, token(2)), server(3, token(1))}, ".Rsss"},
		{"a client that keeps to an earlier token brings it back", []datagrams{client(1, token(1)), client(1, token(2)), client(9, token(1))}, ".RsssssssR."},
		{"a repeated handshake starts nothing", []datagrams{client(1, token(1)), client(1, Evidence{Token: LabelOf(1), Hint: Opens})}, ".."},
		{"a first handshake in mid-game starts a session", []datagrams{client(1, id(1)), client(1, Evidence{Token: LabelOf(1), Hint: Opens})}, ".R"},
		{"four with one other id start a session", []datagrams{client(1, id(1)), client(5, id(2))}, ".sssR."},
		{"other ids that differ do not", []datagrams{client(1, id(1)), client(3, id(2)), client(3, id(3))}, ".ssssss"},
		{"the session's own id ends the run", []datagrams{client(1, id(1)), client(3, id(2)), client(1, id(1)), client(1, id(2))}, ".sss.s"},
		{
			"the other end straggles under its old id, and then is taken to have kept it",
			[]datagrams{server(1, id(7)), client(1, id(1)), client(4, id(2)), server(17, id(7))},
			"..sssR" + strings.Repeat("s", 16) + ".",
		},
		{"four foreign datagrams start a session", []datagrams{client(4, hint(Foreign))}, "sssR"},
		{"each direction has its own run", []datagrams{client(3, hint(Foreign)), server(3, hint(Foreign))}, "ssssss"},
		{"one that merely fits does not end the run", []datagrams{client(3, hint(Foreign)), client(1, hint(Fits)), client(1, hint(Foreign))}, "sss.R"},
		{"one that moves on does", []datagrams{client(3, hint(Foreign)), clientMovesOn, client(1, hint(Foreign))}, "sss.s"},
		{"foreign sequences must follow each other", []datagrams{foreignAt(1, 1, 2, 900, 901, 902, 903)}, "ssssssR"},
		{"contested ones are read until they make a run", []datagrams{client(4, hint(Contested))}, "...R"},
		{"copies never start a session", []datagrams{client(40, hint(Copy))}, strings.Repeat("d", 40)},
		{"old sequences do, after 32", []datagrams{client(33, hint(Old))}, strings.Repeat("d", 32) + "R"},
		{"wrong checksums are damage", []datagrams{client(1, key(1)), client(1, key(2))}, "xx"},
		{"unless they point to one key", []datagrams{client(2, key(1)), server(2, key(1))}, "xssR"},
		{"a right checksum ends that run", []datagrams{client(1, key(1)), client(1, hint(Proven)), client(1, key(1))}, "x.x"},
		{"garbled datagrams must come from both ends", []datagrams{client(6, hint(Garbled)), server(4, hint(Garbled))}, "xxxxxxxxxR"},
		{"stragglers never start a session", []datagrams{client(6, hint(Earlier))}, "ssssss"},
	} {
		var arbiter Arbiter
		var got string
		for _, d := range slices.Concat(test.flow...) {
			got += letters[arbiter.Judge(d.dir, d.Evidence)]
			if d.advances {
				arbiter.Advanced(d.dir)
			}
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", test.rule, got, test.want)
		}
	}
}

func TestHistory(t *testing.T) {
	var h History
	bytesOf := func(seq uint32) []byte { return []byte{byte(seq), byte(seq >> 8)} }
	for seq := range uint32(2000) {
		h.Remember(seq, bytesOf(seq))
	}
	for seq, want := range map[uint32]Recall{3: SameBytes, 64: SameBytes, 65: Unseen, 1999: SameBytes, 2000: Unseen} {
		if got := h.Recall(seq, bytesOf(seq)); got != want {
			t.Errorf("sequence %d: got %d, want %d", seq, got, want)
		}
	}
	if h.Recall(1999, []byte("other")) != OtherBytes || !h.Holds(bytesOf(1600)) || h.Holds(bytesOf(1000)) {
		t.Error("bytes are mistaken for others")
	}
}
