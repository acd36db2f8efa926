// Package godot decodes the high-level multiplayer of Godot 4 and Godot 3: calls,
// spawns, synchronizers and raw bytes. ENet carries them:
//
//	protocol := enet.Transport().Carry(godot.Version4(nil))
package godot

import (
	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/godot/internal/project"
)

// Project is what a Godot 4 project's scripts and scenes say about names that are
// not on the wire. It may be used concurrently.
type Project struct{ names *project.Project }

// LoadProject reads the project in a folder. It runs none of it.
func LoadProject(folder string) (*Project, error) {
	names, err := project.Load(folder)
	if err != nil {
		return nil, err
	}
	return &Project{names}, nil
}

// Version4 returns the messages of Godot 4, as the layer "godot4". If p is nil,
// methods and properties have numbers instead of names. The result is a
// [decode.Recognizer].
func Version4(p *Project) decode.Payloads {
	format := payloads{version: version4}
	if p != nil {
		format.project = p.names
	}
	return format
}

// Version3 returns the messages of Godot 3, as the layer "godot3". They hold all
// their names. The result is a [decode.Recognizer].
func Version3() decode.Payloads { return payloads{version: version3} }

// version is a major version of Godot, by the name of its layer.
type version string

const (
	version3 version = "godot3"
	version4 version = "godot4"
)

type payloads struct {
	version version
	project *project.Project
}

func (payloads) Traits() decode.Traits {
	return decode.Traits{
		Up:             decode.RoleY,
		NoReplay:       "Godot does not say which calls are inputs; name them in a description, with --protocol FILE.yaml",
		WireFieldNames: true,
	}
}

func (p payloads) Layers() []string { return []string{string(p.version)} }

func (p payloads) NewMessageDecoder() decode.MessageDecoder {
	return &decoder{version: p.version, names: newNames(p.project), world: newWorld(p.version)}
}
