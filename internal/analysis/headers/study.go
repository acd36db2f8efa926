// Package headers explains what was inferred of an unrecognised flow's header:
// the evidence, a map of the first bytes, and the draft of a description.
package headers

import (
	"context"
	"fmt"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/inspect"
	"github.com/tickscope/tickscope/internal/stream"
	"github.com/tickscope/tickscope/internal/stream/infer"
)

// Study is the inference of one flow.
type Study struct {
	// Sides has an entry for each direction.
	Sides     [2]Side
	LastFrame int64
}

// Side is what one end's datagrams show.
type Side struct {
	infer.Header
	Map infer.ByteMap
	// Shortest is the length of its shortest datagram.
	Shortest int
}

// Read studies a connection as if no decoder knew it.
func Read(ctx context.Context, capture *inspect.Capture, conn int) (*Study, error) {
	const longEnough = infer.SampleSize
	var (
		study    Study
		budget   infer.Budget
		schedule infer.Schedule
	)
	flow := infer.Flow{KeepSample: true}
	reader := stream.NewReader(nil)
	shortest := [2]int{infer.HeadBytes, infer.HeadBytes}
	err := capture.EachDatagram(ctx, conn, func(dir decode.Direction, datagram *decode.Datagram) {
		shortest[dir] = min(shortest[dir], datagram.Length)
		study.LastFrame = datagram.Frame
		if reader.Read(dir, datagram, nil, nil).Outcome == stream.Duplicate {
			datagram = nil
		}
		flow.Take(budget.Next(&schedule, longEnough), dir, datagram)
	})
	if err != nil {
		return nil, err
	}
	flow.Finish()
	for dir, header := range flow.Headers() {
		study.Sides[dir] = Side{Header: header, Map: flow.ByteMap(decode.Direction(dir)), Shortest: shortest[dir]}
	}
	return &study, nil
}

// Role is a field that was found, under the name of its role in a description.
type Role struct {
	Name string
	infer.Field
}

// Roles returns the four roles. A role's field is the zero value if it was not found.
func (s *Side) Roles() []Role {
	return []Role{{"sequence", s.Sequence.Field}, {"ack", s.Ack.Field}, {"ack_bits", s.Ack.Map.Field}, {"tick", s.Tick.Field}}
}

// AddFields adds to a datagram's tree the inferred fields that it has.
func (s *Side) AddFields(tree *decode.Tree, payload []byte) {
	if s.SetsAside(payload) {
		return
	}
	for _, role := range s.Roles() {
		if _, end := role.Bytes(); role.Found() && end <= len(payload) {
			value := strconv.FormatUint(role.Value(payload), 10)
			if role.Name == "ack_bits" {
				value = fmt.Sprintf("%0*b", role.Bits, role.Value(payload))
			}
			tree.Add(role.Name, role.Offset(), role.Offset()+role.Bits, value+" (inferred)")
		}
	}
}
