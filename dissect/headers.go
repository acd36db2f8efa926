package dissect

import (
	"net/netip"

	"github.com/tickscope/tickscope/internal/stream/infer"
)

// headerSampler says which datagrams of the unrecognised flows are sampled to infer
// their headers, and when the flows of a server compare what they have found.
type headerSampler struct {
	budget  infer.Budget
	servers map[netip.AddrPort]*sampledServer
	// due servers compare as soon as the batch has run.
	due []*infer.Server
}

// sampledServer counts the open flows that have been sampled.
type sampledServer struct {
	infer.Server
	flows int
}

// next returns the step for a flow's next datagram.
func (h *headerSampler) next(f *flow) infer.Step {
	step := h.budget.Next(&f.schedule, len(f.early))
	if step == infer.Begin && f.schedule.Server == nil {
		h.join(f)
	}
	if step == infer.End {
		h.countSample(f.schedule.Server)
	}
	return step
}

func (h *headerSampler) join(f *flow) {
	if h.servers == nil {
		h.servers = map[netip.AddrPort]*sampledServer{}
	}
	server := h.servers[f.server]
	if server == nil {
		server = &sampledServer{}
		h.servers[f.server] = server
	}
	server.flows++
	f.schedule.Server = &server.Server
	f.lane.analysis.SameServer = &server.Server
}

// end takes a flow that is over.
func (h *headerSampler) end(f *flow) {
	if f.schedule.Server == nil {
		return
	}
	if f.schedule.Sampling() {
		h.countSample(f.schedule.Server)
	}
	h.budget.Release(&f.schedule)
	server := h.servers[f.server]
	server.flows--
	if server.flows == 0 {
		delete(h.servers, f.server)
	}
}

func (h *headerSampler) countSample(server *infer.Server) {
	if server.CountSample() {
		h.due = append(h.due, server)
	}
}

func (h *headerSampler) agreementDue() bool { return len(h.due) > 0 }

// agree must follow a flush.
func (h *headerSampler) agree() {
	for _, server := range h.due {
		server.Agree()
	}
	h.due = nil
}
