package decode

import "cmp"

// InputID identifies one input of a client, however often it is sent.
type InputID struct {
	// Epoch rises each time the ticks start again, as on a map change.
	Epoch int
	Tick  int64
	// Ordinal tells apart, from 0, different inputs that share a tick by design.
	Ordinal int
}

// Compare orders inputs as the client made them.
func (id InputID) Compare(other InputID) int {
	if id.Epoch != other.Epoch {
		return cmp.Compare(id.Epoch, other.Epoch)
	}
	if id.Tick != other.Tick {
		return cmp.Compare(id.Tick, other.Tick)
	}
	return cmp.Compare(id.Ordinal, other.Ordinal)
}

// Inputs is a packet's input history, expanded to a table with one row for each
// input, oldest first. A connection keeps to one layout, without text fields.
type Inputs struct {
	Layout *Layout
	IDs    []InputID
	// Raw holds the rows back to back.
	Raw []int64
	// Missing is empty, or parallel to Raw and true for unreadable values.
	Missing []bool
	// Keys are the compression keys that the history was sent with.
	Keys []CompressionKey
	// Reliable says that a transport resends them until they arrive, so that a
	// server which waits for one and then leaps ahead has skipped nothing.
	Reliable bool
}

// Row returns the values of the input IDs[i].
func (in *Inputs) Row(i int) Fields {
	width := len(in.Layout.Fields)
	row := Fields{Layout: in.Layout, Raw: in.Raw[i*width : (i+1)*width]}
	if len(in.Missing) > 0 {
		row.Missing = in.Missing[i*width : (i+1)*width]
	}
	return row
}

// CompressionKey describes one key-compressed history.
type CompressionKey struct {
	Name string
	// Key has bit i set when the value i ticks ago was sent rather than
	// implied by the next newer one, whatever the order on the wire.
	Key uint64
	// Ticks is how many ticks the history holds.
	Ticks int
	// KeyBits and ValueBits are the wire sizes of the key and of one value.
	KeyBits, ValueBits int
	// Columns are the input fields that make up one value.
	Columns []int
}

// Prediction is the state that a client computed for its own player.
type Prediction struct {
	// Input is the last input stepped.
	Input InputID
	State Fields
	// NewestEvent is the id of the newest server event, on channel 0, that the
	// state reflects.
	NewestEvent int64
}
