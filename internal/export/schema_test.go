package export

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

const schemaPath = "../../docs/records.schema.json"

var update = flag.Bool("update", false, "rewrite "+schemaPath+" from the record types")

// object is a piece of JSON Schema.
type object = map[string]any

var enumerations = map[reflect.Type]any{
	reflect.TypeFor[decode.Direction](): []string{"c2s", "s2c"},
	reflect.TypeFor[record.Kind]():      record.Kinds(),
	reflect.TypeFor[record.Severity]():  []record.Severity{record.SeverityError, record.SeverityWarning, record.SeverityInfo},
	reflect.TypeFor[record.PacketFate](): []record.PacketFate{
		record.PacketDelivered, record.PacketLostAfter, record.PacketLostBefore, record.PacketUncaptured, record.PacketMissing, record.PacketUnknown,
	},
	reflect.TypeFor[record.EventFate](): []record.EventFate{record.EventDelivered, record.EventLost, record.EventUnknown},
	reflect.TypeFor[record.InputFate](): []record.InputFate{
		record.InputDelivered, record.InputRecovered, record.InputArrived, record.InputLost, record.InputUnknown,
	},
	reflect.TypeFor[record.ReplayStatus](): []record.ReplayStatus{record.ReplayVerified, record.ReplayUnverified, record.ReplayDesync},
	reflect.TypeFor[record.AnalysisStatus](): []record.AnalysisStatus{
		record.AnalysisRan, record.AnalysisPartial, record.AnalysisInsufficient, record.AnalysisOff,
	},
	reflect.TypeFor[record.ShotOutcome](): []record.ShotOutcome{
		record.ShotHit, record.ShotMiss, record.ShotDenied, record.ShotTargetGone, record.ShotRefused, record.ShotUnknown,
	},
}

func schemaOf(t reflect.Type, definitions object) object {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), definitions)
	case enumerations[t] != nil:
		return object{"enum": enumerations[t]}
	case t == valueType:
		return object{"description": "any JSON value"}
	case t == fieldsType:
		return object{"type": "object", "additionalProperties": object{"type": []string{"number", "string"}}}
	case t.Kind() == reflect.String, t.Implements(textType):
		return object{"type": "string"}
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case zero.CanInt(), zero.CanUint():
		return object{"type": "integer"}
	case zero.CanFloat():
		return object{"type": "number"}
	case t.Kind() == reflect.Array:
		return object{"type": "array", "items": schemaOf(t.Elem(), definitions), "minItems": t.Len(), "maxItems": t.Len()}
	case t.Kind() == reflect.Slice:
		return object{"type": "array", "items": schemaOf(t.Elem(), definitions)}
	}
	properties, required := object{}, []string{}
	for _, m := range membersOf(t) {
		if properties[m.name] = schemaOf(m.kind, definitions); !m.optional {
			required = append(required, m.name)
		}
	}
	definitions[t.Name()] = object{"type": "object", "properties": properties, "required": required}
	return object{"$ref": "#/$defs/" + t.Name()}
}

// The commands' tests check real output against the file.
func TestThePublishedSchemaMatchesTheRecordTypes(t *testing.T) {
	definitions := object{}
	var records []object
	for _, name := range record.Types() {
		t := reflect.TypeOf(record.New(name)).Elem()
		records = append(records, schemaOf(t, definitions))
		definitions[t.Name()].(object)["properties"].(object)["type"] = object{"const": name}
	}
	want, err := json.MarshalIndent(object{
		"$schema":     "https://json-schema.org/draft/2020-12/schema",
		"title":       "tickscope record, schema 1",
		"description": "One line of `tickscope export`. records.md explains the members. Later releases may add members, types and kinds.",
		"oneOf":       records,
		"$defs":       definitions,
	}, "", "  ")
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile(schemaPath, want, 0o666)
	}
	if got, readErr := os.ReadFile(schemaPath); err != nil || readErr != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is out of date; run `go test ./internal/export -update` (errors: %v, %v)", schemaPath, err, readErr)
	}
}
