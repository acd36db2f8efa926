package usersim

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect"
)

// TestMain lets the test binary stand in for a user's program.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "simulate" {
		simulate(os.Args[2], os.Args[3:])
		return
	}
	os.Exit(m.Run())
}

// simulate adds each input to x, times the tick rate, and keeps a count of steps that no state shows.
func simulate(manner string, args []string) {
	switch manner {
	case "mute":
		time.Sleep(time.Minute)
	case "grandchild":
		if conn, err := net.Dial("tcp", args[0]); err == nil {
			time.Sleep(time.Minute)
			conn.Close()
		}
		return
	case "parent":
		_ = exec.Command(os.Args[0], "simulate", "grandchild", args[0]).Start()
		defer time.Sleep(time.Minute)
	}
	var out io.Writer = os.Stdout
	if manner == "utf16" {
		// The mark that starts the hello announces it.
		out = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Writer(out)
	}
	var x, steps, rate int
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r struct {
			Type                 string
			ID                   int
			Rate                 int `json:"tick_rate"`
			State, Input, Fields struct{ X int }
		}
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			panic(err)
		}
		switch r.Type {
		case "hello":
			fmt.Fprint(out, "\ufeff"+`{"type":"hello","version":1,"arena":{"size":[4,2,3],"edge":0.5,"boxes":[[1,0,2,4,1,3]]}}`+"\r\n\n")
		case "settings":
			rate = r.Rate
		case "set":
			x, steps = r.State.X, 0
		case "step":
			steps++
			x += rate*r.Input.X + steps
		case "event":
			x = r.Fields.X
		case "get":
			misbehave(manner)
			fmt.Fprintf(out, `{"type":"state","id":%d,"state":{"x":%d}}`+"\n", r.ID, x)
		}
	}
}

func misbehave(manner string) {
	fmt.Fprint(os.Stderr, "about to \x1b[31manswer\n")
	switch manner {
	case "marks":
		fmt.Print("\ufeff")
	case "crash":
		os.Exit(3)
	case "hang":
		time.Sleep(time.Minute)
	case "log":
		fmt.Println("loading\x1b[2J")
	case "refuse":
		fmt.Println(`{"type":"error","message":"no such map"}`)
	case "eager":
		fmt.Println(`{"type":"state","state":{"x":1}}`)
	case "flood":
		_, _ = os.Stdout.Write(make([]byte, maxLine+1))
	}
}

func start(t *testing.T, manner string, options Options) *Program {
	t.Helper()
	p, err := Start(t.Context(), `"`+os.Args[0]+`" simulate `+manner, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

var layout = &decode.Layout{Fields: []decode.Field{{Name: "health"}, {Name: "x"}}}

func at(x int64) decode.Fields { return decode.Fields{Layout: layout, Raw: []int64{100, x}} }

func TestAnswersMayHaveByteOrderMarks(t *testing.T) {
	for _, manner := range []string{"utf16", "marks"} {
		s := start(t, manner, Options{}).NewSimulation()
		if err := s.Configure(decode.Settings{TickRate: 1}); err != nil {
			t.Fatal(err)
		}
		s.SetState(at(7))
		s.Step(at(2))
		if state, err := s.State(); err != nil || state.Raw[1] != 10 {
			t.Errorf("%s: got %+v, %v", manner, state, err)
		}
	}
}

func TestConnectionsShareTheProgram(t *testing.T) {
	p := start(t, "well", Options{})
	var group sync.WaitGroup
	for rate := range int64(4) {
		group.Go(func() {
			s := p.NewSimulation()
			if err := s.Configure(decode.Settings{TickRate: float64(rate + 1)}); err != nil {
				t.Error(err)
			}
			for want := range int64(20) {
				s.SetState(at(-1))
				s.Apply(decode.Event{Fields: at(want)})
				for step := range int64(5) {
					s.Step(at(10))
					want += 10*(rate+1) + step + 1
					state, err := s.State()
					if err != nil || state.Layout != layout || state.Known(0) || state.Raw[1] != want {
						t.Errorf("%+v, %v; want x %d", state, err, want)
						return
					}
				}
			}
		})
	}
	group.Wait()
	if p.Close(); p.Err() != nil {
		t.Error(p.Err())
	}
}

func TestArena(t *testing.T) {
	a := start(t, "well", Options{}).NewSimulation().(dissect.Arena)
	size, edge := a.Voxels()
	if size != [3]int{4, 2, 3} || edge != 0.5 || !a.Solid(3, 0, 2) || a.Solid(0, 0, 2) || a.Solid(1, 1, 2) || a.Solid(4, 0, 2) || a.Solid(-1, 0, 0) {
		t.Errorf("size %v, edge %v, or the cells are wrong", size, edge)
	}
}

func TestFailures(t *testing.T) {
	for manner, want := range map[string]string{
		"crash":  "ended before it answered (exit status 3)",
		"hang":   "gave no answer in 1.0 s",
		"log":    `not a JSON object (logs belong on stderr): loading\x1b[2J`,
		"refuse": "reported an error: no such map",
		"eager":  "must answer only a get",
		"flood":  "more than 16 MiB",
	} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			var options Options
			if manner == "hang" {
				options.AnswerTimeout = time.Second
			}
			p := start(t, manner, options)
			s := p.NewSimulation()
			s.SetState(at(0))
			_, err := s.State()
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
				t.Fatalf("got %v", err)
			}
			if full := p.Err().Error(); !strings.Contains(full, want) || !strings.HasSuffix(full, `about to \x1b[31manswer`) {
				t.Errorf("in full: %s", full)
			}
			if later := p.NewSimulation().Configure(decode.Settings{}); !errors.Is(later, err) {
				t.Errorf("the next connection gets %v", later)
			}
		})
	}
}

func TestFailureToStart(t *testing.T) {
	absent, err := Start(t.Context(), "./no-such-simulation", Options{})
	if err != nil || !strings.Contains(absent.Err().Error(), "could not be started") || absent.NewSimulation().Configure(decode.Settings{}) == nil {
		t.Errorf("%v, %v", err, absent.Err())
	}
	if err := start(t, "mute", Options{StartTimeout: 50 * time.Millisecond}).Err(); err == nil || !strings.Contains(err.Error(), "gave no answer") {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, `"`+os.Args[0]+`" simulate mute`, Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestCloseEndsTheProgramsChildren(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Skip(err)
	}
	defer listener.Close()
	deadline := time.Now().Add(20 * time.Second)
	_ = listener.SetDeadline(deadline)
	p := start(t, "parent "+listener.Addr().String(), Options{})
	// The grandchild holds this connection for as long as it lives.
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	p.Close()
	_ = conn.SetDeadline(deadline)
	if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the grandchild lives on")
	}
}

func TestTailKeepsTheEnd(t *testing.T) {
	var end tail
	for i := range 10000 {
		fmt.Fprintf(&end, "line %d\r\n", i)
	}
	if lines := end.lines(); len(end.data) > tailBytes || len(lines) != tailLines || lines[tailLines-1] != "line 9999" {
		t.Errorf("%d bytes, %q", len(end.data), lines)
	}
}
