package load

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/internal/ledger"
)

// tally finds the name that takes the most bytes, in constant room: a name that
// does not fit takes over the lightest entry, with its bytes.
type tally [3]share

type share struct {
	name          string
	bytes, events int64
}

// addPacket puts a packet's bytes down to its events, unless they only ride along
// with inputs or a snapshot in a packet that is not large.
func (t *tally) addPacket(packet *decode.Packet, size int64, large bool) {
	routine := len(packet.Snapshots)+len(packet.Inputs.IDs) > 0 && !large
	if routine || len(packet.Events) == 0 {
		t.entry(packet.Kind).bytes += size
		return
	}
	// Where the sizes of the events are not known, they count alike.
	var bits int64
	for i := range packet.Events {
		bits += int64(max(packet.Events[i].Bits, 1))
	}
	for i := range packet.Events {
		event := &packet.Events[i]
		t.entry(event.Name).bytes += size * int64(max(event.Bits, 1)) / bits
	}
}

func (t *tally) addEvent(name string) {
	for i := range t {
		if t[i].bytes > 0 && t[i].name == name {
			t[i].events++
			return
		}
	}
}

func (t *tally) entry(name string) *share {
	lightest := &t[0]
	for i := range t {
		if t[i].name == name {
			return &t[i]
		}
		if t[i].bytes < lightest.bytes {
			lightest = &t[i]
		}
	}
	lightest.name = name
	lightest.events = 0
	return lightest
}

func (t *tally) heaviest() ledger.Burst {
	heaviest := &t[0]
	for i := range t {
		if t[i].bytes > heaviest.bytes {
			heaviest = &t[i]
		}
	}
	return ledger.Burst{Name: heaviest.name, Events: heaviest.events}
}
