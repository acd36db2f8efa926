// Package defaults reads tickscope.yaml, which gives flags their default values.
package defaults

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/goccy/go-yaml/ast"

	"github.com/tickscope/tickscope/internal/text/yamltext"
)

const (
	// Name is the name of the file that is looked for.
	Name = "tickscope.yaml"
	// version is that of the format. A file that states none has version 1.
	version = "1"
)

// File is a parsed file of defaults.
type File struct {
	Path string
	// settings has those of the commands' sections first, since they win.
	settings []setting
	// sections has the keys that start a section.
	sections []ast.Node
}

// setting is one flag's default.
type setting struct {
	key ast.Node
	// section is the name of a command, or "" for all.
	section string
	values  []string
}

func (s *setting) name() string { return yamltext.Scalar(s.key) }

// Find returns the path of the nearest file, from the working folder upwards, or "".
func Find() string {
	// Without a working folder, there is nothing above it either.
	absolute, _ := os.Getwd()
	for folder := absolute; ; folder = filepath.Dir(folder) {
		path := filepath.Join(folder, Name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return shortest(path, info, absolute)
		}
		if folder == filepath.Dir(folder) {
			return ""
		}
	}
}

// shortest returns the path from the working folder, unless a symbolic link makes ".." lead elsewhere.
func shortest(path string, info os.FileInfo, working string) string {
	relative, err := filepath.Rel(working, path)
	if err != nil {
		return path
	}
	if other, err := os.Stat(relative); err != nil || !os.SameFile(info, other) {
		return path
	}
	return relative
}

// Read reads a file. It checks the syntax, and leaves the keys to [File.Check].
func Read(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, yamltext.MaxSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is like [Read], for a file's content.
func Parse(path string, data []byte) (*File, error) {
	f := &File{Path: path}
	root, err := yamltext.Parse(data, "file of defaults")
	if errors.Is(err, yamltext.ErrEmpty) {
		return f, nil
	}
	if err == nil {
		err = f.addDocument(root)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) addDocument(root ast.Node) error {
	mapping, ok := root.(*ast.MappingNode)
	if !ok {
		return yamltext.ErrorAt(root, "write one flag on each line, such as `protocol: game.yaml`")
	}
	var shared []*ast.MappingValueNode
	var sections []*ast.MappingValueNode
	for _, member := range mapping.Values {
		name := yamltext.Scalar(member.Key)
		stated := yamltext.Scalar(member.Value)
		switch {
		case name == "version" && stated != version:
			return yamltext.ErrorAt(member.Key, "this build reads version %s of %s, not %q", version, Name, stated)
		case name == "version":
		case member.Value.Type() == ast.MappingType:
			sections = append(sections, member)
		default:
			shared = append(shared, member)
		}
	}
	for _, section := range sections {
		f.sections = append(f.sections, section.Key)
		if err := f.addSettings(yamltext.Scalar(section.Key), section.Value.(*ast.MappingNode).Values); err != nil {
			return err
		}
	}
	return f.addSettings("", shared)
}

func (f *File) addSettings(section string, members []*ast.MappingValueNode) error {
	for _, member := range members {
		s := setting{key: member.Key, section: section}
		var items []ast.Node
		switch value := member.Value.(type) {
		case *ast.SequenceNode:
			items = value.Values
		case *ast.NullNode:
		default:
			items = []ast.Node{value}
		}
		for _, item := range items {
			text := yamltext.Scalar(item)
			if text == "" {
				return yamltext.ErrorAt(member.Key, "%q takes what its flag takes, or a list of that; quote a value that starts with a sign such as & or *", s.name())
			}
			s.values = append(s.values, text)
		}
		f.settings = append(f.settings, s)
	}
	return nil
}
