package infer

import "testing"

// inferWith infers a flow of a server, and lets the server's flows compare when that is due.
func inferWith(server *Server, captured []passing) *Flow {
	var budget Budget
	schedule := Schedule{Server: server}
	flow := &Flow{Server: server}
	for i := range captured {
		flow.Take(budget.Next(&schedule, len(captured)), captured[i].dir, &captured[i].Datagram)
	}
	flow.Finish()
	if server.CountSample() {
		server.Agree()
	}
	return flow
}

func TestAnAgreedHeaderIsCheckedInEveryFlow(t *testing.T) {
	var server Server
	counting := oneWay(1000, func(i int) uint16 { return uint16(i) })
	for range pilots {
		inferWith(&server, counting)
	}
	h := inferWith(&server, counting).Headers()[0]
	if h.Sequence.Low != 16 || h.Sampled != leastCutSample || h.Sequence.Tally[Numbered] != 1000 {
		t.Errorf("a flow like the others has %+v", h)
	}
	for name, number := range map[string]func(int) uint16{
		"in its sample": func(i int) uint16 { return uint16(i + i/7) },
		"after it":      func(i int) uint16 { return uint16(min(i, i-(i-500)/10)) },
	} {
		if h := inferWith(&server, oneWay(1000, number)).Headers()[0]; h.Sequence.Found() {
			t.Errorf("a flow that contradicts the header %s has %+v", name, h.Sequence)
		}
	}
}

func TestVote(t *testing.T) {
	wide, narrow, elsewhere := Field{Low: 16, Bits: 16}, Field{Low: 16, Bits: 8}, Field{Low: 40, Bits: 16}
	for name, test := range map[string]struct {
		fields []Field
		want   Field
		agrees bool
	}{
		"the usual width": {[]Field{narrow, wide, wide, {}}, wide, true},
		"none has it":     {[]Field{{}, {}}, Field{}, true},
		"too few have it": {[]Field{wide, {}, {}}, Field{}, false},
		"one has another": {[]Field{wide, wide, wide, elsewhere}, Field{}, false},
	} {
		headers := make([]Header, len(test.fields))
		for i, field := range test.fields {
			headers[i].Sequence.Field = field
		}
		winner, agrees := vote(headers, func(h *Header) Field { return h.Sequence.Field })
		if winner.Sequence.Field != test.want || agrees != test.agrees {
			t.Errorf("%s: got %v, %v", name, winner.Sequence.Field, agrees)
		}
	}
}
