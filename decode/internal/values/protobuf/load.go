package protobuf

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/tickscope/tickscope/decode/internal/values"
)

// The libraries give every field its full name, so their cost grows with the square of these.
const (
	maxNesting  = 100
	maxFullName = 512
)

var tooDeep = fmt.Sprintf("this is nested more than %d deep, or its full name has more than %d characters", maxNesting, maxFullName)

// Compile reads a .proto file and all that it imports.
func Compile(read values.ReadFile, name string, roots values.Roots) (values.Format, error) {
	data, err := read(name)
	if err != nil {
		return nil, err
	}
	s := &sources{read: read, main: name, data: data, paths: map[string]string{}}
	// One file at a time makes the first error the same in every run.
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(s), MaxParallelism: 1}
	files, err := compiler.Compile(context.Background(), path.Base(name))
	s.close()
	if err != nil {
		return nil, s.locate(err)
	}
	return newFormat(name, []protoreflect.FileDescriptor{files[0]}, roots)
}

func (s *sources) locate(err error) error {
	if located, ok := errors.AsType[*values.SchemaError](err); ok {
		return located
	}
	located, ok := errors.AsType[reporter.ErrorWithPos](err)
	if !ok {
		return &values.SchemaError{File: s.main, Message: err.Error()}
	}
	at := located.GetPosition()
	file, known := s.paths[at.Filename]
	if !known {
		file = at.Filename
	}
	return &values.SchemaError{File: file, Line: at.Line, Column: at.Col, Message: located.Unwrap().Error()}
}

// Load reads a descriptor set, as "protoc --include_imports -o" writes it.
func Load(read values.ReadFile, name string, roots values.Roots) (values.Format, error) {
	data, err := read(name)
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if err := (proto.UnmarshalOptions{RecursionLimit: maxNesting}).Unmarshal(data, &set); err != nil || len(set.GetFile()) == 0 {
		return nil, &values.SchemaError{File: name, Message: "this is not a descriptor set; make one with protoc --include_imports -o"}
	}
	for _, file := range set.GetFile() {
		if !namesFit(file.GetMessageType(), file.GetEnumType(), maxFullName-len(file.GetPackage())) {
			return nil, &values.SchemaError{File: name, Message: tooDeep}
		}
		// Services have no part in a message.
		file.Service = nil
	}
	registry, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, &values.SchemaError{File: name, Message: err.Error() + "; give protoc --include_imports"}
	}
	imported := map[string]bool{}
	for _, file := range set.GetFile() {
		for _, dependency := range file.GetDependency() {
			imported[dependency] = true
		}
	}
	var tops []protoreflect.FileDescriptor
	for _, file := range set.GetFile() {
		if found, err := registry.FindFileByPath(file.GetName()); err == nil && !imported[file.GetName()] {
			tops = append(tops, found)
		}
	}
	return newFormat(name, tops, roots)
}

// namesFit reports whether the names of some types, and of all inside them, have room.
func namesFit(messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto, room int) bool {
	longField := func(f *descriptorpb.FieldDescriptorProto) bool { return len(f.GetName()) > maxFullName }
	longValue := func(v *descriptorpb.EnumValueDescriptorProto) bool { return len(v.GetName()) > maxFullName }
	for _, enum := range enums {
		if len(enum.GetName()) > room || slices.ContainsFunc(enum.GetValue(), longValue) {
			return false
		}
	}
	for _, m := range messages {
		if slices.ContainsFunc(m.GetField(), longField) || !namesFit(m.GetNestedType(), m.GetEnumType(), room-len(m.GetName())) {
			return false
		}
	}
	return room >= 0
}

// newFormat picks the roots among the messages of some files and of their imports.
func newFormat(name string, files []protoreflect.FileDescriptor, roots values.Roots) (values.Format, error) {
	all := catalogue{files: map[string]bool{}, messages: map[string]protoreflect.MessageDescriptor{}, used: map[string]bool{}}
	for _, file := range files {
		all.addFile(file)
	}
	var f format
	plans := planner{}
	for dir, wanted := range roots {
		root, err := all.root(files, wanted)
		if err != nil {
			return nil, &values.SchemaError{File: name, Message: err.Error()}
		}
		f.roots[dir] = plans.plan(all.messages[root])
	}
	return &f, nil
}

// catalogue lists a schema's messages by their full names.
type catalogue struct {
	files    map[string]bool
	messages map[string]protoreflect.MessageDescriptor
	names    []string
	// used holds those that are a field of another.
	used map[string]bool
}

func (c *catalogue) addFile(file protoreflect.FileDescriptor) {
	if c.files[file.Path()] {
		return
	}
	c.files[file.Path()] = true
	c.addMessages(file.Messages())
	for i := range file.Imports().Len() {
		c.addFile(file.Imports().Get(i).FileDescriptor)
	}
}

func (c *catalogue) addMessages(messages protoreflect.MessageDescriptors) {
	for i := range messages.Len() {
		message := messages.Get(i)
		name := string(message.FullName())
		c.messages[name] = message
		if !message.IsMapEntry() {
			c.names = append(c.names, name)
		}
		for j := range message.Fields().Len() {
			if inner := message.Fields().Get(j).Message(); inner != nil && inner.FullName() != message.FullName() {
				c.used[string(inner.FullName())] = true
			}
		}
		c.addMessages(message.Messages())
	}
}

// root returns the wanted message, or else the only one of the files that no other contains.
func (c *catalogue) root(files []protoreflect.FileDescriptor, wanted string) (string, error) {
	if wanted != "" {
		return values.PickRoot(wanted, c.names)
	}
	var declared []string
	for _, file := range files {
		for i := range file.Messages().Len() {
			declared = append(declared, string(file.Messages().Get(i).FullName()))
		}
	}
	unused := slices.DeleteFunc(slices.Clone(declared), func(name string) bool { return c.used[name] })
	switch len(unused) {
	case 0:
		return "", values.NoRoot(declared)
	case 1:
		return unused[0], nil
	}
	return "", values.NoRoot(unused)
}
