package flatbuffers

import (
	"path"
	"strings"

	"github.com/tickscope/tickscope/decode/internal/values"
)

// declaration is a table, struct, enum or union as it was written.
type declaration struct {
	keyword   string
	name      token
	namespace string
	// stored is the type that an enum is stored as.
	stored     token
	attributes attributes
	items      []item

	// One of these is what it becomes.
	object *object
	enum   *enum
	layout layoutState
	// valueOf holds an enum's members by name.
	valueOf map[string]int64
}

// item is a field, or a member of an enum or a union. Absent tokens have the kind tokenEnd.
type item struct {
	name, typeName token
	// isList says that the type is in brackets, with a length if it is an array.
	isList        bool
	length, value token
	attributes    attributes
}

// attributes holds each one's value, or its name if it has none.
type attributes map[string]token

func (a attributes) has(name string) bool { return a[name].kind != tokenEnd }

// parser gathers the declarations of a schema and of all that it includes.
type parser struct {
	read values.ReadFile
	main string
	// A file may be reached by several paths, so both its names and its content are kept.
	seenNames, seenTexts map[string]bool
	declarations         []*declaration
	byName               map[string]*declaration

	root          token
	rootNamespace string
	identifier    string
}

// Compile reads a .fbs file and all that it includes.
func Compile(read values.ReadFile, name string, roots values.Roots) (values.Format, error) {
	data, err := read(name)
	if err != nil {
		return nil, err
	}
	p := &parser{read: read, main: name, seenNames: map[string]bool{}, seenTexts: map[string]bool{}, byName: map[string]*declaration{}}
	var s *schema
	err = catch(func() {
		p.file(name, data)
		s = p.resolve()
	})
	if err != nil {
		return nil, err
	}
	return s.format(name, roots)
}

func (p *parser) file(name string, data []byte) {
	if p.seenNames[name] {
		return
	}
	p.seenNames[name] = true
	text := values.SchemaText(data)
	if p.seenTexts[text] {
		return
	}
	p.seenTexts[text] = true
	s, namespace := newScanner(name, text), ""
	for s.next.kind != tokenEnd {
		if s.accept(";") {
			continue
		}
		switch keyword := s.name("a declaration"); keyword.text {
		case "table", "struct", "enum", "union":
			p.declaration(s, keyword.text, namespace)
		case "rpc_service":
			s.skipService()
		case "namespace":
			namespace = ""
			if s.next.kind == tokenWord {
				namespace = s.name("a namespace").text
			}
			s.expect(";")
		default:
			p.statement(s, keyword, namespace)
			s.expect(";")
		}
	}
}

func (p *parser) statement(s *scanner, keyword token, namespace string) {
	isMain := keyword.file == p.main
	switch keyword.text {
	case "include":
		wanted := s.text("a file")
		found, data, err := values.Include(p.read, wanted.text, path.Dir(keyword.file), path.Dir(p.main))
		if err != nil {
			wanted.fail("%v", err)
		}
		p.file(found, data)
	case "root_type":
		if root := s.name("a table"); isMain {
			p.root, p.rootNamespace = root, namespace
		}
	case "file_identifier":
		if identifier := s.text("four characters"); isMain {
			p.identifier = identifier.text
		}
	case "attribute", "file_extension", "native_include":
		s.value()
	default:
		keyword.fail("expected table, struct, enum, union, namespace, include or root_type, and found %s", keyword)
	}
}

func (s *scanner) skipService() {
	for !s.accept("}") {
		if s.take().kind == tokenEnd {
			s.expect("}")
		}
	}
}

func qualified(namespace, name string) string { return strings.TrimPrefix(namespace+"."+name, ".") }

func (p *parser) declaration(s *scanner, keyword, namespace string) {
	d := &declaration{keyword: keyword, name: s.name("the name of the " + keyword), namespace: namespace}
	full := qualified(namespace, d.name.text)
	if old := p.byName[full]; old != nil {
		d.name.fail("%s is already declared, in line %d of %s", full, old.name.line, old.name.file)
	}
	p.byName[full] = d
	p.declarations = append(p.declarations, d)

	isObject := keyword == "table" || keyword == "struct"
	if !isObject && s.accept(":") {
		d.stored = s.name("an integer type")
	}
	d.attributes = s.attributes()
	s.expect("{")
	if isObject {
		d.object = &object{name: full, isStruct: keyword == "struct"}
		for !s.accept("}") {
			d.items = append(d.items, s.field())
		}
		return
	}
	d.enum = &enum{name: full, isUnion: keyword == "union", isFlags: d.attributes.has("bit_flags")}
	for !s.accept("}") {
		d.items = append(d.items, s.member())
		if !s.accept(",") {
			s.expect("}")
			break
		}
	}
}

func (s *scanner) field() item {
	f := item{name: s.name(`a field or "}"`)}
	s.expect(":")
	f.isList = s.accept("[")
	f.typeName = s.name("a type")
	if f.isList {
		if s.accept(":") {
			f.length = s.value()
		}
		s.expect("]")
	}
	if s.accept("=") {
		if s.accept("[") {
			// The only default of a vector is the empty one.
			s.expect("]")
		} else {
			f.value = s.value()
		}
	}
	f.attributes = s.attributes()
	s.expect(";")
	return f
}

func (s *scanner) member() item {
	m := item{name: s.name(`a member or "}"`)}
	m.typeName = m.name
	if s.accept(":") {
		m.typeName = s.name("a type")
	}
	if s.accept("=") {
		m.value = s.value()
	}
	m.attributes = s.attributes()
	return m
}

func (s *scanner) attributes() attributes {
	if !s.accept("(") {
		return nil
	}
	all := attributes{}
	for !s.accept(")") {
		name := s.value()
		all[name.text] = name
		if s.accept(":") {
			all[name.text] = s.value()
		}
		if !s.accept(",") {
			s.expect(")")
			break
		}
	}
	return all
}
