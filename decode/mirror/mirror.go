// Package mirror decodes the messages of Mirror, a networking library for Unity.
// It lies above a transport, most often kcp2k, each of whose messages is one batch.
//
// A batch's content is a list of its messages. A command or an RPC has its
// argument bytes in the member "arguments", in hex.
package mirror

import (
	"github.com/tickscope/tickscope/decode"
)

// New returns Mirror as the payloads of a transport. Without signatures, which
// may be nil, calls and the game's own messages are known by their hashes.
func New(signatures *Signatures) decode.Payloads {
	if signatures == nil {
		signatures = &Signatures{}
	}
	return payloads{signatures}
}

type payloads struct{ signatures *Signatures }

// Traits has no name, so that a connection's protocol is its transport.
func (payloads) Traits() decode.Traits {
	return decode.Traits{
		Up:       decode.RoleY,
		NoReplay: "only the game's own code can read Mirror's arguments and state; describe them with --protocol FILE.yaml",
		OwnKinds: true, OwnEventNames: true,
	}
}

func (payloads) Layers() []string { return []string{"mirror"} }

func (p payloads) NewMessageDecoder() decode.MessageDecoder {
	return &decoder{signatures: p.signatures}
}

// Recognize wants batches that divide exactly, and some of Mirror's own messages in them.
func (payloads) Recognize(messages []decode.Message) decode.Recognition {
	const leastOwn = 2
	var version dialect
	var batch []message
	var good, bad, own int
	for _, m := range messages {
		var err error
		batch, err = version.split(batch[:0], m.Data)
		if err != nil || !likeClock(batchTime(m.Data)) {
			bad++
			continue
		}
		good++
		for i := range batch {
			if batch[i].fits {
				own++
			}
		}
	}
	switch {
	case bad > good:
		return decode.NotRecognized
	case own >= leastOwn && 4*bad <= good:
		return decode.Recognized
	}
	return decode.Undecided
}

// likeClock reports whether a program could have been running for so many seconds.
func likeClock(seconds float64) bool { return seconds == 0 || (seconds > 1e-6 && seconds < 1e9) }
