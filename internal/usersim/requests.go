package usersim

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/jsontext"
)

// version changes only when a program written for the old one would go wrong.
const version = 1

var helloRequest = fmt.Appendf(nil, `{"type":"hello","version":%d}`+"\n", version)

func settingsRequest(settings *decode.Settings) []byte {
	request := struct {
		Type     string          `json:"type"`
		TickRate json.RawMessage `json:"tick_rate,omitzero"`
		Map      string          `json:"map,omitzero"`
		Entity   *int64          `json:"entity,omitzero"`
		Setup    []byte          `json:"setup,omitempty"`
	}{Type: "settings", Map: settings.Map, Setup: settings.Setup}
	if settings.TickRate != 0 {
		request.TickRate = jsontext.AppendFloat(nil, settings.TickRate)
	}
	if settings.HasPlayerEntity {
		request.Entity = &settings.PlayerEntity
	}
	// No value of these types fails to encode.
	line, _ := json.Marshal(request)
	return append(line, '\n')
}

func appendSet(out []byte, player decode.Fields) []byte {
	return append(player.AppendJSON(append(out, `{"type":"set","state":`...)), "}\n"...)
}

func appendStep(out []byte, input decode.Fields) []byte {
	return append(input.AppendJSON(append(out, `{"type":"step","input":`...)), "}\n"...)
}

func appendEvent(out []byte, event *decode.Event) []byte {
	out = strconv.AppendInt(append(out, `{"type":"event","id":`...), event.ID, 10)
	out = jsontext.AppendString(append(out, `,"name":`...), event.Name)
	if event.HasText {
		out = jsontext.AppendString(append(out, `,"text":`...), event.Text)
	}
	return append(event.Fields.AppendJSON(append(out, `,"fields":`...)), "}\n"...)
}

func appendGet(out []byte, id int64) []byte {
	return append(strconv.AppendInt(append(out, `{"type":"get","id":`...), id, 10), "}\n"...)
}
