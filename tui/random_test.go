package tui

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/tui/internal/keymap"
)

var randomSeeds = flag.Uint64("seeds", 1, "how many runs of random keys each capture gets")

func TestRandomKeysNeverPanicOrOverflow(t *testing.T) {
	captures := map[string]*inspect.Capture{
		"nasty": nastyGame(t), "quake": sample(t, "quake3.pcap"), "unknown": unknownGame(t), "report": anonymizedReport(t),
		"empty": emptyCapture(t), "cheat": scenario(t, "teleport"), "duel": scenario(t, "pointblank"),
	}
	for name, capture := range captures {
		t.Run(name, func(t *testing.T) {
			for seed := range *randomSeeds {
				pressAtRandom(drive(t, capture, small), rand.New(rand.NewPCG(seed, uint64(len(name)))))
			}
		})
	}
}

// saving reports whether a dialog is open in which enter writes a file.
func (d *driver) saving() bool {
	return d.dialog != nil && slices.Contains(d.dialog.Hints(), keymap.HintFor("save", keymap.Open))
}

func pick[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// pressAtRandom also lets jobs end late and in any order.
func pressAtRandom(d *driver, random *rand.Rand) {
	var keys []string
	for _, group := range keymap.Groups(len(d.views.All)) {
		for _, b := range group.Bindings {
			keys = append(keys, b.Keys...)
		}
	}
	keys = append(keys, slices.Repeat([]string{"enter", "esc", "tab", "backspace"}, 3)...)
	d.holding = true
	for range 400 {
		mouse := tea.Mouse{X: random.IntN(d.width + 1), Y: random.IntN(d.height + 1), Button: tea.MouseLeft}
		switch key := pick(random, keys...); random.IntN(30) {
		case 0:
			d.resize(pick(random, small, small, large, size{minWidth + random.IntN(100), minHeight + random.IntN(30)}))
		case 1, 2:
			d.send(pick[tea.Msg](random, tea.MouseClickMsg(mouse), tea.MouseMotionMsg(mouse)))
		case 3:
			mouse.Button = pick(random, tea.MouseWheelUp, tea.MouseWheelDown)
			d.send(tea.MouseWheelMsg(mouse))
		case 4:
			d.enter("esc /", "%s", pick(random, `fate == "lost"`, `type == "event"`, `tick > 1e9`, `severity == "error"`, `conn == 2`, nastyText))
		case 5:
			d.enter("esc :", "%s", pick(random, "t40", "f300", "5s", "99:00", "#1", "c2", "f99999999"))
		case 6:
			d.enter("esc p", "%s", pick(random, "size", "fields.yaw", "tick * 1e90", "-time / 1e9", "rtt.mean_ms", ""))
		case 7:
			d.fireTimers()
		default:
			// A random name could be a path to anywhere.
			if key == "enter" && d.saving() {
				key = "esc"
			}
			d.keys(key)
		}
		for len(d.jobs) > 0 && random.IntN(4) > 0 {
			d.runJob(random.IntN(len(d.jobs)))
		}
	}
}
