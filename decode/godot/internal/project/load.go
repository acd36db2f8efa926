// Package project reads a Godot 4 project for the names that are not on the
// wire: those of methods, of properties and of spawned nodes. It runs nothing.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/internal/text/textfile"
)

const (
	settingsFile = "project.godot"
	// maxFileSize is far beyond any script, and any scene without built-in meshes.
	maxFileSize = 256 << 20
)

// Load reads the project in a folder. The path of its project.godot will also do.
func Load(folder string) (*Project, error) {
	if filepath.Base(folder) == settingsFile {
		folder = filepath.Dir(folder)
	}
	if err := checkFolder(folder); err != nil {
		return nil, err
	}
	b := newBuilder()
	if err := b.walk(folder, ".", map[string]bool{}); err != nil {
		return nil, err
	}
	return b.finish(), nil
}

func checkFolder(folder string) error {
	info, err := os.Stat(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist", folder)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder; give the one that holds %s", folder, settingsFile)
	case has(folder, settingsFile):
		return nil
	}
	near := []string{filepath.Join(folder, "..")}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		near = append(near, filepath.Join(folder, entry.Name()))
	}
	if i := slices.IndexFunc(near, func(other string) bool { return has(other, settingsFile) }); i >= 0 {
		return fmt.Errorf("%s has no %s, but %s has", folder, settingsFile, near[i])
	}
	return fmt.Errorf("%s is not a Godot project: it has no %s", folder, settingsFile)
}

func has(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err == nil
}

// walk follows links, since a client and a server often share scripts through one.
// open has the folders that it is within, which keeps it out of circles.
func (b *builder) walk(folder, inProject string, open map[string]bool) error {
	target, err := filepath.EvalSymlinks(folder)
	if err != nil || open[target] {
		return err
	}
	open[target] = true
	defer delete(open, target)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		onDisk, name := filepath.Join(folder, entry.Name()), path.Join(inProject, entry.Name())
		info, err := os.Stat(onDisk)
		switch {
		case err != nil || strings.HasPrefix(entry.Name(), "."):
			// Godot ignores broken links and hidden files too.
			continue
		case info.IsDir() && !has(onDisk, ".gdignore") && !has(onDisk, settingsFile):
			err = b.walk(onDisk, name, open)
		case info.Mode().IsRegular() && info.Size() <= maxFileSize && isSource(name):
			err = b.read(onDisk, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isSource(name string) bool {
	return name == settingsFile || slices.Contains([]string{".gd", ".cs", ".tscn", ".tres", ".uid"}, path.Ext(name))
}

func (b *builder) read(onDisk, name string) error {
	data, err := os.ReadFile(onDisk)
	if err == nil {
		b.add(name, string(textfile.Decode(data)))
	}
	return err
}

// builder collects a project's files. All paths are from the project's folder.
type builder struct {
	settings  []section
	uids      map[string]string
	resources map[string][]section
	scenes    map[string]*scene

	classes       []*class
	classesByPath map[string]*class
	classesByName map[string][]*class
}

func newBuilder() *builder {
	return &builder{
		uids: map[string]string{}, resources: map[string][]section{}, scenes: map[string]*scene{},
		classesByPath: map[string]*class{}, classesByName: map[string][]*class{},
	}
}

func (b *builder) add(name, text string) {
	switch path.Ext(name) {
	case ".godot":
		b.settings = parseSections(text)
	case ".gd":
		b.addClasses(parseGDScript(name, text))
	case ".cs":
		b.addClasses(parseCSharp(name, text))
	case ".uid":
		b.addUID(strings.TrimSpace(text), strings.TrimSuffix(name, ".uid"))
	default:
		b.addResource(name, parseSections(text))
	}
}

func (b *builder) addUID(uid, name string) {
	if uid != "" {
		b.uids[uid] = name
	}
}

func (b *builder) addResource(name string, sections []section) {
	wanted := path.Ext(name) == ".tscn"
	for i := range sections {
		s := &sections[i]
		if s.tag == "gd_scene" || s.tag == "gd_resource" {
			b.addUID(s.attribute("uid"), name)
			wanted = wanted || s.attribute("type") == "SceneReplicationConfig"
		}
		if source, ok := s.properties["script/source"]; ok {
			b.addClasses(parseGDScript(builtInPath(name, s.attribute("id")), firstString(source)))
		}
	}
	if wanted {
		b.resources[name] = sections
	}
}

// resolve returns the path that a reference in a file leads to.
func (b *builder) resolve(from, reference string) string {
	if strings.HasPrefix(reference, "uid://") {
		return b.uids[reference]
	}
	if absolute, ok := strings.CutPrefix(reference, "res://"); ok {
		return path.Join(".", absolute)
	}
	return path.Join(path.Dir(from), reference)
}

func (b *builder) finish() *Project {
	p := &Project{byChecksum: map[string][]*Methods{}, scenesByPath: b.scenes, root: &node{children: map[string]*node{}}}
	for _, c := range b.classes {
		scriptless := b.listMethods(c)
		for _, methods := range slices.Concat(c.variants, scriptless) {
			p.byChecksum[methods.Checksum] = append(p.byChecksum[methods.Checksum], methods)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.resources)) {
		if s := b.sceneAt(name); s.root != nil {
			p.scenes = append(p.scenes, s)
		}
	}
	for _, s := range b.settings {
		switch s.tag {
		case "application":
			if main := b.scenes[b.resolve(settingsFile, firstString(s.properties["run/main_scene"]))]; main != nil {
				p.root.children[main.name] = cmp.Or(p.root.children[main.name], main.root)
			}
		case "autoload":
			for name, value := range s.properties {
				p.root.children[name] = b.autoload(strings.TrimPrefix(firstString(value), "*"))
			}
		}
	}
	return p
}

func (b *builder) autoload(reference string) *node {
	name := b.resolve(settingsFile, reference)
	if s := b.scenes[name]; s != nil {
		return s.root
	}
	return &node{script: b.classesByPath[name]}
}
