package usersim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
)

// answer is any line from the program. The errors about one complete the words "the simulation".
type answer struct {
	Type    string                     `json:"type"`
	Version int                        `json:"version"`
	Arena   *arenaPlan                 `json:"arena"`
	ID      int64                      `json:"id"`
	State   map[string]json.RawMessage `json:"state"`
	Message string                     `json:"message"`
}

func readAnswer(line []byte, want string) (*answer, error) {
	var a answer
	err := json.Unmarshal(line, &a)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return nil, fmt.Errorf("gave %q a value of the wrong type in: %s", mismatch.Field, excerpt(line))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("printed a line that is not a JSON object (logs belong on stderr): %s", excerpt(line))
	case a.Type == "error":
		return nil, fmt.Errorf("reported an error: %s", excerpt([]byte(a.Message)))
	case a.Type != want:
		return nil, fmt.Errorf("owed a line of type %q, but printed: %s", want, excerpt(line))
	}
	return &a, nil
}

func excerpt(text []byte) string {
	const most = 200
	if len(text) > most {
		return strings.ToValidUTF8(string(text[:most]), "") + "…"
	}
	return string(text)
}

func readHello(line []byte) (*arena, error) {
	hello, err := readAnswer(line, "hello")
	switch {
	case err != nil:
		return nil, err
	case hello.Version != version:
		return nil, fmt.Errorf("speaks version %d of the protocol, and this tickscope speaks version %d", hello.Version, version)
	case hello.Arena == nil:
		return nil, nil
	}
	return hello.Arena.build()
}

// readState fills state, whose layout is set, from the answer to a get.
func readState(line []byte, id int64, state *decode.Fields) error {
	a, err := readAnswer(line, "state")
	if err != nil {
		return err
	}
	if a.ID != id {
		return fmt.Errorf("must answer only a get, and repeat its id %d, but printed: %s", id, excerpt(line))
	}
	state.Raw, state.Missing = state.Raw[:0], state.Missing[:0]
	for i := range state.Layout.Fields {
		field := &state.Layout.Fields[i]
		value, given := a.State[field.Name]
		delete(a.State, field.Name)
		var raw int64
		// Text is never compared.
		if given = given && string(value) != "null" && field.Kind != decode.KindText; given {
			if raw, err = readNumber(string(value), field.Kind); err != nil {
				return fmt.Errorf("gave %s for %q, %w", excerpt(value), field.Name, err)
			}
		}
		state.Raw, state.Missing = append(state.Raw, raw), append(state.Missing, !given)
	}
	if len(a.State) > 0 {
		unknown := slices.Min(slices.Collect(maps.Keys(a.State)))
		return fmt.Errorf("returned the field %q, but the player has only %s", excerpt([]byte(unknown)), fieldNames(state.Layout))
	}
	if !slices.Contains(state.Missing, false) {
		return fmt.Errorf("returned a state with none of the player's numbers (%s), which would verify nothing", fieldNames(state.Layout))
	}
	return nil
}

func fieldNames(layout *decode.Layout) string {
	names := make([]string, len(layout.Fields))
	for i := range names {
		names[i] = layout.Fields[i].Name
	}
	return strings.Join(names, ", ")
}

// readNumber returns the raw value for a JSON value.
func readNumber(text string, kind decode.Kind) (int64, error) {
	switch text {
	case `"NaN"`, `"+Inf"`, `"-Inf"`:
		text = strings.Trim(text, `"`)
	case "false":
		text = "0"
	case "true":
		text = "1"
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return 0, errors.New("which is not a number")
	case kind == decode.KindFloat:
		return decode.RawFloat(number), nil
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole, nil
	}
	if whole, err := strconv.ParseUint(text, 10, 64); err == nil && kind == decode.KindUint {
		return int64(whole), nil
	}
	// Some languages write every number as a float.
	if number != math.Trunc(number) || math.Abs(number) > 1<<53 {
		return 0, errors.New("which snapshots hold as an integer; round it as the server does")
	}
	return int64(number), nil
}
