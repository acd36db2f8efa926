package record

import "github.com/tickscope/tickscope/decode"

// Message is one whole message of the game that a transport carried, however
// often it was sent. The header gives the first frame that completes it.
type Message struct {
	Header
	Dir      decode.Direction `json:"dir"`
	Channel  int              `json:"channel"`
	Reliable bool             `json:"reliable"`
	// Name is the message's name, where its format is known.
	Name string `json:"name,omitzero"`
	// Data is its Size bytes in hex: joined, decrypted and expanded, without any lower header.
	Size int    `json:"size"`
	Data string `json:"data"`
	// Content is what the message says, where its format describes itself.
	Content *decode.Value `json:"content,omitzero"`
	// Sends counts its first send, and each captured resend of it or of a fragment.
	Sends int `json:"sends"`
	// Fate is delivered or unknown for a reliable message. Any other has the
	// fate of its packet, or is unknown if it took several.
	Fate     PacketFate `json:"fate"`
	Inferred bool       `json:"inferred,omitzero"`
	// AckFrame is the first frame that shows its arrival.
	AckFrame int64 `json:"ack_frame,omitzero"`
}
