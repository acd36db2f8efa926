package explain

import (
	"testing"

	"github.com/tickscope/tickscope/internal/inspect"
)

func TestALongFilterIsWidenedAndNarrowedByPort(t *testing.T) {
	var step Step
	for group := range int64(widenedRuns) {
		for i := range int64(10) {
			step.Frames = append(step.Frames, 1+100*group+2*i)
		}
	}
	const ranges = "frame.number in {1..19, 101..119, 201..219, 301..319, 401..419, 501..519, 601..619, 701..719}"
	got := wiresharkFor(&inspect.Input{}, []Step{step}, []uint16{4000, 4001})
	if got.Filter != ranges+" && udp.port in {4000, 4001}" || got.Note == "" {
		t.Errorf("%+v", got)
	}
	got.ForgetPorts()
	if got.Filter != ranges {
		t.Errorf("without ports: %q", got.Filter)
	}
}
