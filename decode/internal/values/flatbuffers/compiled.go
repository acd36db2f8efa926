package flatbuffers

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/internal/values"
)

// compiledLayout is the part of a .bfbs file that reading a buffer needs. Such a file is a buffer itself.
const compiledLayout = `
table Type { base:ubyte (id: 0); element:ubyte (id: 1); index:int = -1 (id: 2); length:ushort (id: 3); }
table Attribute { key:string (id: 0); value:string (id: 1); }
table Member { name:string (id: 0); value:long (id: 1); holds:Type (id: 3); }
table Enum { name:string (id: 0); members:[Member] (id: 1); is_union:bool (id: 2); stored:Type (id: 3); attributes:[Attribute] (id: 4); }
table Field {
  name:string (id: 0); type:Type (id: 1); offset:ushort (id: 3); integer:long (id: 4); real:double (id: 5);
  deprecated:bool (id: 6); attributes:[Attribute] (id: 9); optional:bool (id: 11);
}
table Object { name:string (id: 0); fields:[Field] (id: 1); is_struct:bool (id: 2); size:int (id: 4); }
table Named { name:string (id: 0); }
table Schema { objects:[Object] (id: 0); enums:[Enum] (id: 1); identifier:string (id: 2); root:Named (id: 4); }
root_type Schema;`

var compiledFormat = sync.OnceValues(func() (values.Format, error) {
	return Compile(func(string) ([]byte, error) { return []byte(compiledLayout), nil }, "compiled.fbs", values.Roots{})
})

// Load reads a .bfbs file, as "flatc -b --schema" writes it.
func Load(read values.ReadFile, name string, roots values.Roots) (values.Format, error) {
	data, err := read(name)
	if err != nil {
		return nil, err
	}
	format, err := compiledFormat()
	if err != nil {
		return nil, err
	}
	// The identifier follows the root offset, and any size prefix.
	if start := string(data[:min(len(data), 3*offsetSize)]); !strings.Contains(start, "BFBS") {
		return nil, &values.SchemaError{File: name, Message: "this is not a compiled schema; make one with flatc -b --schema"}
	}
	var b values.Builder
	if _, err := b.Read(format, decode.ClientToServer, data, nil); err != nil {
		return nil, &values.SchemaError{File: name, Message: "it is damaged, or too large: " + err.Error()}
	}
	l := loader{at: token{file: name}, tables: map[string]*object{}}
	if err := catch(func() { l.load(&b.Root) }); err != nil {
		return nil, err
	}
	return l.format(name, roots)
}

// loader builds types from a compiled schema, none of whose numbers can be trusted.
type loader struct {
	schema
	at     token
	enums  []*enum
	tables map[string]*object
}

// get returns a member, which is null if the table around it is absent.
func get(table *decode.Value, key string) *decode.Value {
	if member := table.Member(key); member != nil {
		return member
	}
	return &decode.Value{}
}

func attribute(table *decode.Value, key string) (value string, found bool) {
	all := get(table, "attributes").Items
	i := slices.IndexFunc(all, func(a decode.Value) bool { return get(&a, "key").Text == key })
	if i < 0 {
		return "", false
	}
	return get(&all[i], "value").Text, true
}

func (l *loader) name(table *decode.Value) string {
	name := get(table, "name").Text
	if len(name) > 2*maxName || !dottedName.MatchString(name) {
		l.at.fail("it is damaged: %s cannot be a name", values.Quoted(name))
	}
	return name
}

func (l *loader) load(root *decode.Value) {
	objects, enums := get(root, "objects").Items, get(root, "enums").Items
	for i := range objects {
		o := &object{name: l.name(&objects[i]), isStruct: get(&objects[i], "is_struct").Raw != 0, size: int(get(&objects[i], "size").Raw)}
		if o.size < 0 || o.size > maxStructSize {
			l.at.fail("it is damaged: %s cannot have %d bytes", o.name, o.size)
		}
		l.objects = append(l.objects, o)
		if !o.isStruct {
			l.tables[o.name] = o
		}
	}
	for i := range enums {
		_, isFlags := attribute(&enums[i], "bit_flags")
		l.enums = append(l.enums, &enum{name: l.name(&enums[i]), isUnion: get(&enums[i], "is_union").Raw != 0, isFlags: isFlags})
	}
	for i, e := range l.enums {
		for _, entry := range get(&enums[i], "members").Items {
			m := member{name: l.name(&entry), value: get(&entry, "value").Raw}
			if e.isUnion {
				m.holds = l.valueType(get(&entry, "holds"))
			}
			e.members = append(e.members, m)
		}
		e.sortMembers()
	}
	for i, o := range l.objects {
		for _, entry := range get(&objects[i], "fields").Items {
			o.fields = append(o.fields, l.field(o, &entry))
		}
		o.sortFields()
	}
	l.root = l.tables[get(get(root, "root"), "name").Text]
	l.identifier = get(root, "identifier").Text
}

func (l *loader) field(o *object, entry *decode.Value) field {
	f := field{
		name: l.name(entry), valueType: l.valueType(get(entry, "type")),
		offset: int(get(entry, "offset").Raw), deprecated: get(entry, "deprecated").Raw != 0,
	}
	raw := get(entry, "integer").Raw
	if f.base.isFloat() {
		raw = floatDefault(f.base, math.Float64frombits(uint64(get(entry, "real").Raw)))
	}
	f.setBlank(raw, get(entry, "optional").Raw != 0)
	if name, nests := attribute(entry, "nested_flatbuffer"); nests {
		for scope := o.name; f.nested == nil && scope != ""; {
			scope = scope[:max(strings.LastIndexByte(scope, '.'), 0)]
			f.nested = l.tables[qualified(scope, name)]
		}
	}
	return f
}

func (l *loader) valueType(entry *decode.Value) valueType {
	kind, index := get(entry, "base").Raw, get(entry, "index").Raw
	if kind != int64(baseVector) && kind != int64(baseArray) {
		return l.plainType(kind, index)
	}
	item := l.plainType(get(entry, "element").Raw, index)
	return valueType{base: base(kind), item: &item, length: int(get(entry, "length").Raw)}
}

// plainType returns a type that is neither a vector nor an array.
func (l *loader) plainType(kind, index int64) valueType {
	t := valueType{base: base(kind)}
	switch {
	case t.base >= baseCount || t.base == baseVector || t.base == baseArray:
		l.at.fail("it has a type that is not supported, such as one with offsets of 64 bits")
	case t.base == baseObject && index >= 0 && index < int64(len(l.objects)):
		t.object = l.objects[index]
	case t.base != baseObject && index >= 0 && index < int64(len(l.enums)):
		t.enum = l.enums[index]
	case t.base == baseObject || t.base == baseUnion:
		l.at.fail("it is damaged: it refers to a type that it lacks")
	}
	return t
}
