package stream

import (
	"errors"
	"fmt"

	"github.com/tickscope/tickscope/decode"
)

// Contract holds a decoder to the rules that the analysis indexes by. A decoder
// may come from another module, whose author needs the slip named.
type Contract struct {
	protocol string
	// inputWidth is the number of fields that the inputs so far have had, plus one.
	inputWidth int
	broken     error
}

// NewContract checks a protocol's traits and its new decoder.
func NewContract(traits decode.Traits, decoder decode.Decoder) Contract {
	c := Contract{protocol: traits.Name}
	switch {
	case decoder == nil:
		c.broken = Slip(c.protocol, 0, errors.New("NewDecoder returned nil"))
	case traits.SeqBits < 0 || traits.SeqBits > 64:
		c.broken = Slip(c.protocol, 0, fmt.Errorf("Traits.SeqBits is %d, outside 0 to 64", traits.SeqBits))
	}
	return c
}

// Slip returns the error for a protocol that broke its contract, in a frame unless that is 0.
func Slip(protocol string, frame int64, slip error) error {
	if frame == 0 {
		return fmt.Errorf("the decoder of %q has a bug: %w", protocol, slip)
	}
	return fmt.Errorf("the decoder of %q has a bug, which frame %d shows: %w", protocol, frame, slip)
}

// Broken returns the slip, once there has been one.
func (c *Contract) Broken() error { return c.broken }

// Decode calls the decoder, and checks what it returns.
func (c *Contract) Decode(decoder decode.Decoder, dir decode.Direction, datagram *decode.Datagram, packet *decode.Packet, tree *decode.Tree) error {
	defer func() {
		if cause := recover(); cause != nil {
			c.broken = Slip(c.protocol, datagram.Frame, fmt.Errorf("it panicked: %v", cause))
		}
	}()
	if err := decoder.Decode(dir, datagram.Payload, packet, tree); err != nil {
		return err
	}
	if slip := c.checkPacket(packet); slip != nil {
		c.broken = Slip(c.protocol, datagram.Frame, slip)
	}
	return nil
}

func (c *Contract) checkPacket(p *decode.Packet) error {
	if p.HasAck && p.Ack.Width < 0 {
		return fmt.Errorf("Ack.Width is %d", p.Ack.Width)
	}
	if len(p.Inputs.IDs) > 0 {
		if err := c.checkInputs(&p.Inputs); err != nil {
			return err
		}
	}
	if p.HasPrediction {
		if err := checkFields(&p.Prediction.State); err != nil {
			return fmt.Errorf("Prediction.State %w", err)
		}
	}
	for i := range p.Events {
		if err := checkFields(&p.Events[i].Fields); err != nil {
			return fmt.Errorf("Events[%d].Fields %w", i, err)
		}
	}
	for i := range p.Snapshots {
		if err := checkSnapshot(&p.Snapshots[i]); err != nil {
			return fmt.Errorf("Snapshots[%d].%w", i, err)
		}
	}
	return nil
}

func (c *Contract) checkInputs(in *decode.Inputs) error {
	if in.Layout == nil {
		return errors.New("Inputs.Layout is nil, though there are inputs")
	}
	width := len(in.Layout.Fields)
	values := len(in.IDs) * width
	switch {
	case len(in.Raw) < values:
		return fmt.Errorf("Inputs.Raw has %d values, but %d inputs of %d fields need %d", len(in.Raw), len(in.IDs), width, values)
	case len(in.Missing) > 0 && len(in.Missing) < values:
		return fmt.Errorf("Inputs.Missing has %d entries, but must be empty or have %d", len(in.Missing), values)
	case c.inputWidth != 0 && c.inputWidth != width+1:
		return fmt.Errorf("Inputs.Layout has %d fields, but earlier inputs had %d; a connection keeps to one layout", width, c.inputWidth-1)
	}
	c.inputWidth = width + 1
	for i := range in.Keys {
		key := &in.Keys[i]
		if key.Ticks < 0 {
			return fmt.Errorf("Inputs.Keys[%d].Ticks is %d", i, key.Ticks)
		}
		for _, column := range key.Columns {
			if column < 0 || column >= width {
				return fmt.Errorf("Inputs.Keys[%d].Columns names field %d, but the layout has %d", i, column, width)
			}
		}
	}
	return nil
}

func checkFields(f *decode.Fields) error {
	switch {
	case len(f.Raw) == 0:
		return nil
	case f.Layout == nil:
		return errors.New("has values but no Layout")
	case len(f.Raw) > len(f.Layout.Fields):
		return fmt.Errorf("has %d values, but its layout has %d fields", len(f.Raw), len(f.Layout.Fields))
	case len(f.Missing) > 0 && len(f.Missing) < len(f.Raw):
		return fmt.Errorf("has %d values, but Missing has %d entries", len(f.Raw), len(f.Missing))
	}
	return nil
}

func checkSnapshot(s *decode.Snapshot) error {
	if err := checkFields(&s.Applied); err != nil {
		return fmt.Errorf("Applied %w", err) //nolint:staticcheck // It starts with a field's name.
	}
	if s.HasPlayer {
		if err := checkDelta(&s.Player); err != nil {
			return fmt.Errorf("Player.%w", err)
		}
	}
	for i := range s.Entities {
		delta := &s.Entities[i]
		if delta.Removed {
			continue
		}
		if err := checkDelta(delta); err != nil {
			return fmt.Errorf("Entities[%d].%w", i, err)
		}
	}
	return nil
}

func checkDelta(delta *decode.EntityDelta) error {
	if delta.Layout == nil {
		return errors.New("Layout is nil") //nolint:staticcheck // It starts with a field's name.
	}
	width := uint(len(delta.Layout.Fields))
	for i := range delta.Changes {
		if field := delta.Changes[i].Field; uint(field) >= width {
			return fmt.Errorf("Changes[%d].Field is %d, but the layout has %d fields", i, field, width)
		}
	}
	return nil
}
