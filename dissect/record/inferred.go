package record

// InferredHeader is what one direction of an unrecognised flow shows of its
// header. A field that could not be told is nil.
type InferredHeader struct {
	Sequence *HeaderField `json:"sequence,omitzero"`
	Ack      *HeaderField `json:"ack,omitzero"`
	AckBits  *HeaderField `json:"ack_bits,omitzero"`
	Tick     *HeaderField `json:"tick,omitzero"`
	// SenderSkips says that the sender leaves sequences out, so that gaps are not loss.
	SenderSkips bool `json:"sender_skips,omitzero"`
}

// HeaderField is a run of bits, counted from the start of the UDP payload.
type HeaderField struct {
	BitOffset int      `json:"bit_offset"`
	Bits      int      `json:"bits"`
	Order     BitOrder `json:"order"`
}

// BitOrder says how a field's bits are counted.
type BitOrder string

// The orders.
const (
	// BigEndian counts from the top bit of byte 0, and has the field's top bit first.
	BigEndian BitOrder = "big"
	// LittleEndian counts from the bottom bit of byte 0, and has the field's bottom bit first.
	LittleEndian BitOrder = "little"
)

// HasInferredSequence reports whether the connection is an unrecognised flow
// whose loss, reordering and round trip rest on an inferred header.
func (c *Connection) HasInferredSequence() bool {
	numbered := func(h *InferredHeader) bool { return h != nil && h.Sequence != nil }
	return numbered(c.C2S.Header) || numbered(c.S2C.Header)
}
