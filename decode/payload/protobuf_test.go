package payload_test

import (
	"context"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/payload"
)

func sinkFile(t testing.TB) protoreflect.FileDescriptor {
	resolver := protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: []string{"testdata"}})
	compiled, err := (&protocompile.Compiler{Resolver: resolver}).Compile(context.Background(), "sink.proto")
	if err != nil {
		t.Fatal(err)
	}
	return compiled[0]
}

func sinkSet(t testing.TB) []byte {
	file := sinkFile(t)
	var set descriptorpb.FileDescriptorSet
	for _, each := range []protoreflect.FileDescriptor{file.Imports().Get(0), file.Imports().Get(1), file} {
		set.File = append(set.File, protodesc.ToFileDescriptorProto(each))
	}
	data, err := proto.Marshal(&set)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sinkMessages(t testing.TB) (messages [][]byte) {
	all := sinkFile(t).Messages().Get(0)
	for _, text := range []string{
		`a: -1 b: -2 c: 3 d: 18446744073709551615 e: -5 f: -6 g: 7 h: 8 i: -9 j: -10 k: 1.5 l: 0.1 m: true text: "Zoë" blob: "\x01" mood: SAD`,
		`maybe: 0 numbers: [0, -1, 300] floats: [0, 2] names: ["", "b"] moods: [GLAD, CALM] ping: 0`,
		`child {a: 1 child {}} children {text: "x"} children {} time {seconds: 5}`,
		`child {b: 2 numbers: 4} scores {key: "ada" value: 3} scores {key: "" value: 0} olds {key: -1 value {health: 0}}`,
		`old {Extra {on: true} loose: [1, 2]} scores {key: "ada" value: 4}`,
	} {
		message := dynamicpb.NewMessage(all)
		if err := prototext.Unmarshal([]byte(text), message); err != nil {
			t.Fatal(err)
		}
		data, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
		if err != nil {
			t.Fatal(err)
		}
		messages = append(messages, data)
	}
	return messages
}

// valueOf gives the content that dynamicpb finds in a message.
func valueOf(m protoreflect.Message) decode.Value {
	object := decode.Object()
	for i := range m.Descriptor().Fields().Len() {
		f := m.Descriptor().Fields().Get(i)
		var v decode.Value
		switch {
		case f.IsMap():
			v = decode.Object()
			for key, value := range m.Get(f).Map().Range {
				v.Items = append(v.Items, single(f.MapValue(), value).Named(key.String()))
			}
		case f.IsList():
			v = decode.List()
			for j := range m.Get(f).List().Len() {
				v.Items = append(v.Items, single(f, m.Get(f).List().Get(j)))
			}
		case !m.Has(f) && (f.Message() != nil || f.ContainingOneof() != nil):
			continue
		default:
			v = single(f, m.Get(f))
		}
		object.Items = append(object.Items, v.Named(string(f.Name())))
	}
	return object
}

func single(f protoreflect.FieldDescriptor, v protoreflect.Value) decode.Value {
	switch value := v.Interface().(type) {
	case bool:
		return decode.Bool(value)
	case int32, int64:
		return decode.Int(v.Int())
	case uint32, uint64:
		return decode.Uint(v.Uint())
	case float32, float64:
		return decode.Float(v.Float())
	case string:
		return decode.Text(value)
	case []byte:
		return decode.Text(hex.EncodeToString(value))
	case protoreflect.EnumNumber:
		if named := f.Enum().Values().ByNumber(value); named != nil {
			return decode.Text(string(named.Name()))
		}
		return decode.Int(int64(value))
	}
	return valueOf(v.Message())
}

// sorted returns JSON that does not depend on the order of a map.
func sorted(v decode.Value) string {
	var sort func(*decode.Value)
	sort = func(v *decode.Value) {
		slices.SortStableFunc(v.Items, func(a, b decode.Value) int { return strings.Compare(a.Key, b.Key) })
		for i := range v.Items {
			sort(&v.Items[i])
		}
	}
	sort(&v)
	return string(v.AppendJSON(nil))
}

// libraryReads takes a panic for a refusal. The library has one for a map's key
// that comes again with another wire type.
func libraryReads(data []byte, message proto.Message) (ok bool) {
	defer func() { _ = recover() }()
	return proto.Unmarshal(data, message) == nil
}

// agreesWithDynamicpb reports whether the library reads a message, and if so compares the values.
func agreesWithDynamicpb(t *testing.T, format decode.Payloads, all protoreflect.MessageDescriptor, data []byte) bool {
	t.Helper()
	result := content(t, format, data)
	message := dynamicpb.NewMessage(all)
	limited := strings.Contains(result, "nested more than") || strings.Contains(result, "too many values")
	if len(data) == 0 || limited || !libraryReads(data, message) {
		return false
	}
	var packet decode.Packet
	if err := payload.OverUDP(format).NewDecoder().Decode(decode.ClientToServer, data, &packet, nil); err != nil {
		t.Fatalf("%x: %v", data, err)
	}
	if got, want := sorted(packet.Messages[0].Content.Value()), sorted(valueOf(message)); got != want {
		t.Fatalf("%x gives\n%s, want\n%s", data, got, want)
	}
	return true
}

func TestProtobufAgreesWithDynamicpb(t *testing.T) {
	compiled, err := payload.Load(files{"sink.binpb": string(sinkSet(t))}.read, "sink.binpb", "")
	if err != nil {
		t.Fatal(err)
	}
	all, messages := sinkFile(t).Messages().Get(0), sinkMessages(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, format := range []decode.Payloads{load(t, "testdata/sink.proto", ""), compiled} {
		for _, first := range messages {
			for _, second := range messages {
				// Two messages in a row merge.
				data := slices.Concat(first, second)
				if !agreesWithDynamicpb(t, format, all, first) || !agreesWithDynamicpb(t, format, all, data) {
					t.Fatalf("%x does not decode", data)
				}
				data[random.IntN(len(data))] ^= 1 << random.IntN(8)
				agreesWithDynamicpb(t, format, all, data)
			}
		}
	}
}

func TestProtobufDefaultsAreValues(t *testing.T) {
	if got, want := content(t, load(t, "testdata/sink.proto", "Old"), unhex(t, "2801 2a020203")), `{"health":100,"name":"nobody","loose":[1,2,3]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzProtobuf(f *testing.F) {
	format, all := load(f, "testdata/sink.proto", ""), sinkFile(f).Messages().Get(0)
	for _, data := range sinkMessages(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { agreesWithDynamicpb(t, format, all, data) })
}

func FuzzProtobufSchema(f *testing.F) {
	fuzzSchema(f, "a.proto", slices.Concat(sinkMessages(f)...), read(f, "testdata/sink.proto"), read(f, "testdata/shared/old.proto"))
}

func FuzzCompiledProtobufSchema(f *testing.F) {
	fuzzSchema(f, "a.binpb", slices.Concat(sinkMessages(f)...), sinkSet(f))
}

// BenchmarkProtobuf shows why the wire is walked without dynamicpb.
func BenchmarkProtobuf(b *testing.B) {
	data := slices.Concat(sinkMessages(b)[:2]...)
	b.Run("own", func(b *testing.B) {
		decoder := payload.OverUDP(load(b, "testdata/sink.proto", "")).NewDecoder()
		var packet decode.Packet
		for b.Loop() {
			packet.Reset()
			if err := decoder.Decode(decode.ClientToServer, data, &packet, nil); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("dynamicpb", func(b *testing.B) {
		all := sinkFile(b).Messages().Get(0)
		for b.Loop() {
			if err := proto.Unmarshal(data, dynamicpb.NewMessage(all)); err != nil {
				b.Fatal(err)
			}
		}
	})
}
