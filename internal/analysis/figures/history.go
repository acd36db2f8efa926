package figures

import (
	"math/bits"

	"github.com/tickscope/tickscope/decode"
)

// HistorySize compares one key-compressed history with its values in full.
type HistorySize struct {
	ValuesSent        int
	SentBits, RawBits int
}

// SizeOfHistory measures the history that a key describes.
func SizeOfHistory(key decode.CompressionKey) HistorySize {
	sent := bits.OnesCount64(key.Key)
	return HistorySize{ValuesSent: sent, SentBits: key.KeyBits + sent*key.ValueBits, RawBits: key.Ticks * key.ValueBits}
}
