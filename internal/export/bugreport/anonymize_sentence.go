package bugreport

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/internal/text/words"
)

var (
	// foreignText finds what a sentence takes from a capture: quoted text and addresses.
	// A quote that is never closed runs to the end, to be safe.
	foreignText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?|\[[0-9A-Fa-f:.]+(?:%[^\]]*)?\]:\d+|\b\d+\.\d+\.\d+\.\d+(?::\d+)?`)
	// unquotedEvent finds the one name that the first release's reports have without quotes.
	unquotedEvent = regexp.MustCompile(`(?s)( sent event \d+ \()([^"].*)(\) \d+ times )`)
)

// sentence replaces what tickscope's own words cite. It leaves every other word
// alone, even if a player has it for a name.
func (a *anonymizer) sentence(text string) string {
	for _, failure := range a.failures {
		if text == failure {
			return a.alias("reason", failure)
		}
		for _, cited := range []string{": " + failure, ": " + words.Printable(failure)} {
			if before, after, found := strings.Cut(text, cited); found && strings.Count(before, `"`)%2 == 0 {
				return a.sentence(before) + ": " + a.alias("reason", failure) + a.sentence(after)
			}
		}
	}
	if parts := unquotedEvent.FindStringSubmatch(text); parts != nil {
		text = strings.Replace(text, parts[0], parts[1]+strconv.Quote(parts[2])+parts[3], 1)
	}
	return foreignText.ReplaceAllStringFunc(text, a.standIn)
}

// standIn takes a match of foreignText.
func (a *anonymizer) standIn(cited string) string {
	if cited[0] != '"' {
		if address, err := netip.ParseAddrPort(cited); err == nil {
			return a.address(address).String()
		}
		return a.alias("address", cited)
	}
	inner, err := strconv.Unquote(cited)
	if err != nil {
		inner = cited
	}
	if a.ownNames[inner] {
		return cited
	}
	return `"` + a.alias("text", inner) + `"`
}
