package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tickscope/tickscope/internal/capture/unwrap"
	"github.com/tickscope/tickscope/internal/text/words"
)

const linkAdvice = "capture on an Ethernet, Wi-Fi or loopback interface, or with `tcpdump -i any`"

// Warnings returns what the user should know about the frames so far, as
// sentences that give the next step. Ask once Next has returned [io.EOF].
func (t *tally) Warnings() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	warnings := slices.Clone(t.notes)
	add := func(n int64, noun, format string, args ...any) {
		if n > 0 {
			warnings = append(warnings, fmt.Sprintf(format, append([]any{words.Count(n, noun)}, args...)...))
		}
	}
	const wholePackets = "Capture again with `-s 0` to keep whole packets."
	add(t.truncated, "datagram", "The snap length cut %s short. "+wholePackets)
	add(t.other[cutHeaders], "frame", "The snap length cut %s inside the headers. "+wholePackets)
	add(t.overlong, "datagram", "The UDP header of %s claims more bytes than the frame holds. Check whether a mirror port or an editing tool sliced the packets.")
	add(t.other[unwrap.Broken], "frame", "Skipped %s with broken headers. Wireshark's expert information shows what is wrong with them.")
	add(t.other[unwrap.TooDeep], "frame", "Skipped %s with more than %d nested headers. Capture inside the tunnel instead.", unwrap.MaxLayers)
	add(t.other[unwrap.EncryptedWiFi], "encrypted Wi-Fi frame", "Skipped %s. Decrypt the file with airdecap-ng, or capture without monitor mode.")
	add(t.other[unwrap.PackedWiFi], "aggregated or fragmented Wi-Fi frame", "Skipped %s. Capture without monitor mode.")
	var unknown int64
	for n := range maps.Values(t.unknownLinks) {
		unknown += n
	}
	add(unknown, "frame", "Skipped %s of the unsupported link type %s. If the game's traffic is among them, %s.", t.unknownLinkNames(), linkAdvice)
	if fragments := t.decoder.Fragments(); !t.portFiltered {
		add(fragments.Incomplete-fragments.Evicted, "fragmented IP packet",
			"Skipped %s with a fragment missing. A capture filter on ports drops later fragments; filter by host instead.")
		add(fragments.Evicted, "fragmented IP packet",
			"Gave up on %s at the limit of reassembly (%d packets or %d MiB waiting). Narrow the capture to the game's hosts.",
			unwrap.MaxPartials, unwrap.MaxFragmentBytes>>20)
	}
	add(t.untimed, "frame", "The file gives no usable timestamp for %s, so timings that involve them mean nothing. Capture with tcpdump or dumpcap, which record the time.")
	if explained := t.frames == 0 && len(t.notes) > 0; t.ended && t.datagrams == 0 && t.filter == nil && !explained {
		warnings = append(warnings, t.noUDP())
	}
	return warnings
}

func (t *tally) noUDP() string {
	const advice = "Check the interface and the capture filter, and that the game was running."
	if t.frames == 0 {
		return fmt.Sprintf("There are no packets in %s. %s", t.name, advice)
	}
	other := t.otherByName()
	names := slices.SortedFunc(maps.Keys(other), func(a, b string) int {
		return cmp.Or(cmp.Compare(other[b], other[a]), cmp.Compare(a, b))
	})
	for i, name := range names {
		names[i] = fmt.Sprintf("%d %s", other[name], name)
	}
	return fmt.Sprintf("There is no UDP in %s, only %s: %s. %s", t.name, words.Count(t.frames, "other frame"), shortList(names), advice)
}

func (t *tally) unknownLinkNames() string {
	var names []string
	for _, link := range slices.Sorted(maps.Keys(t.unknownLinks)) {
		names = append(names, unwrap.LinkName(link))
	}
	return shortList(names)
}

func shortList(items []string) string {
	const most = 8
	if len(items) > most {
		return words.ShortList(items, most)
	}
	return words.Join(items)
}
