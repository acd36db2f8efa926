package spool

import (
	"bytes"
	"errors"
	"io"
	"net/netip"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tickscope/tickscope/decode"
)

const conns = 3

func datagram(frame int64) decode.Datagram {
	return decode.Datagram{
		Frame: frame, Time: time.Unix(1_700_000_000, frame).UTC(), Elapsed: time.Duration(frame),
		Src: netip.AddrPortFrom(netip.IPv6Loopback(), uint16(frame%2)), Dst: netip.MustParseAddrPort("[::2]:9"),
		Payload: bytes.Repeat([]byte{byte(frame)}, int(frame%300)), Length: 400, WireLength: 462, Layers: "IPv6",
	}
}

func filled(t *testing.T, limit, frames int64) *Spool {
	t.Helper()
	s, err := New(limit, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	for frame := int64(1); frame <= frames; frame++ {
		s.Add(int(frame%conns), decode.Direction(frame%2), new(datagram(frame)))
	}
	return s
}

// readAll checks that each datagram is what was written, and returns their frames.
func readAll(t *testing.T, next func(*decode.Datagram) error) (frames []int64) {
	t.Helper()
	for {
		var got decode.Datagram
		if err := next(&got); errors.Is(err, io.EOF) {
			return frames
		} else if err != nil || !reflect.DeepEqual(got, datagram(got.Frame)) {
			t.Fatalf("got %+v, error %v", got, err)
		}
		frames = append(frames, got.Frame)
	}
}

func TestACursorSeeksAndFollows(t *testing.T) {
	s := filled(t, 0, 3000)
	cursor := s.Cursor(1, 1500)
	if frames := readAll(t, cursor.Next); len(frames) != 500 || frames[0] != 1501 {
		t.Fatalf("read %d from %d on", len(frames), frames[0])
	}
	s.Add(1, decode.ServerToClient, new(datagram(3001)))
	if frames := readAll(t, cursor.Next); len(frames) != 1 || cursor.Dir != decode.ServerToClient {
		t.Errorf("then read %v, %v", frames, cursor.Dir)
	}
}

func TestMergeRestoresTheOrderOfFrames(t *testing.T) {
	frames := readAll(t, filled(t, 0, 3000).Merge([]int{0, 1, 2}, 0).Next)
	for i, frame := range frames {
		if frame != int64(i+1) || len(frames) != 3000 {
			t.Fatalf("place %d of %d has frame %d", i, len(frames), frame)
		}
	}
}

func TestALimitDropsTheOldest(t *testing.T) {
	const limit = 10 * chunkBytes
	s := filled(t, limit, 9000)
	frames := readAll(t, s.Cursor(0, 0).Next)
	info, err := s.file.Stat()
	if err != nil || info.Size() > limit || !s.Wrapped() || frames[0] < 7000 || int64(len(frames)) != (9000-frames[0])/conns+1 {
		t.Errorf("%d frames from %d on in %d bytes, error %v", len(frames), frames[0], info.Size(), err)
	}
}

func TestNoFileIsLeftBehind(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Setenv("TMP", folder)
	if err := filled(t, 0, 1000).Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAFailedWriteIsNotTheEndOfAConnection(t *testing.T) {
	s, err := New(0, nil)
	if err != nil {
		t.Fatal(err)
	}
	s.Add(1, decode.ClientToServer, &decode.Datagram{Frame: 1})
	_ = s.Close() // every write fails from here on
	for frame := int64(2); frame < 100; frame++ {
		s.Add(2, decode.ClientToServer, &decode.Datagram{Frame: frame, Payload: make([]byte, 1000)})
	}
	s.Add(3, decode.ClientToServer, &decode.Datagram{Frame: 100})
	for conn, want := range map[int]error{1: io.EOF, 2: s.Err(), 3: s.Err()} {
		merged := s.Merge([]int{conn}, 0)
		var got error
		for got == nil {
			got = merged.Next(&decode.Datagram{})
		}
		if !errors.Is(got, want) {
			t.Errorf("connection %d ends with %v, want %v", conn, got, want)
		}
	}
}

func TestAPayloadInAPlainFileIsNotCopied(t *testing.T) {
	const frames, size = 3000, 500
	file := make([]byte, (frames+1)*size)
	s, err := New(0, bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for frame := int64(1); frame <= frames; frame++ {
		payload := file[frame*size:][:size]
		payload[7] = byte(frame)
		s.Add(1, decode.ClientToServer, &decode.Datagram{Frame: frame, Offset: frame * size, Payload: payload})
	}
	if s.written > frames*size/10 {
		t.Errorf("%d bytes were written", s.written)
	}
	var got decode.Datagram
	if err := s.Cursor(1, 200).Next(&got); err != nil || len(got.Payload) != size || got.Payload[7] != 200 {
		t.Errorf("got %v, error %v", got.Payload, err)
	}

	file[200*size]++
	if err := s.Cursor(1, 200).Next(&got); err == nil || !strings.Contains(err.Error(), "frame 200 has changed") {
		t.Errorf("after a change: %v", err)
	}
	s.originals = bytes.NewReader(file[:size])
	if err := s.Cursor(1, 300).Next(&got); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("after a cut: %v", err)
	}
}
