package quake3

import "github.com/tickscope/tickscope/decode"

// downloadWindow is more blocks than a server keeps in flight.
const downloadWindow = 256

func (d *decoder) readDownload() {
	r, m := &d.reader, &d.message
	m.alsoHolds("download")
	m.hasDownload = true
	block := int64(r.unsigned("block", 16))
	// Block numbers wrap in a large file, and only the true first has a size.
	near := decode.Unwrap(uint64(block), 16, m.downloadBlock)
	if near > 0 && max(near-m.downloadBlock, m.downloadBlock-near) <= downloadWindow {
		block = near
	}
	m.downloadBlock = block
	if block == 0 && r.signed("file size") < 0 {
		r.string("error", maxString)
		return
	}
	r.opaque("file data", r.unsigned("length", 16))
}

// repeatedEnd reads the second end marker that ioquake3 puts after a download, if it is there.
func (r *reader) repeatedEnd() {
	next := huffman[r.Peek()&(1<<longestCode-1)]
	// A whole last byte is padding whatever it holds.
	if next.symbol == serverEnd && int(next.length) < r.Left() && r.Left() != 8 {
		r.take("operation", 8)
		r.note("operation", "end")
	}
}

func (d *decoder) readClientVoice() {
	r := &d.reader
	d.readVoicePosition()
	r.opaque("recipients", 8)
	r.unsigned("flags", 8)
	r.opaque("voice data", r.unsigned("length", 16))
}

func (d *decoder) readServerVoice() {
	r := &d.reader
	r.unsigned("sender", 16)
	d.readVoicePosition()
	length := r.unsigned("length", 16)
	r.unsigned("flags", 2)
	r.opaque("voice data", length)
}

func (d *decoder) readVoicePosition() {
	r := &d.reader
	d.message.alsoHolds("voice")
	r.unsigned("generation", 8)
	r.signed("voice sequence")
	r.unsigned("frames", 8)
}
