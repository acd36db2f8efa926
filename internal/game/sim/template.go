package sim

import "fmt"

// Limits on templates.
const (
	MaxTemplates = 64
	// MaxNameBytes bounds a template's name and its model.
	MaxNameBytes = 32
	// MaxSpeed bounds each part of a velocity, and so the work of a step.
	MaxSpeed = 64 * Metre
)

// The physics types.
const (
	PhysicsWalk  = 0 // follows its inputs
	PhysicsInert = 1 // only slides and falls
)

// The bits of [Template.Flags].
const (
	FlagShootable = 1 << iota
	FlagArmed
)

// Templates is a game's entity templates, indexed by id. Players spawn as 0.
type Templates []Template

// Template holds everything discrete about an entity.
type Template struct {
	Name, Model    string
	Physics, Flags int64
	// Crouched and Standing are the templates to take while Ctrl is held and
	// while it is not, and Dead the one to take when killed.
	Crouched, Standing, Dead int64

	Radius, Height, StepHeight              int64
	Speed, SprintSpeed, JumpSpeed           int64
	Acceleration, AirAcceleration, Friction int64
	Gravity                                 int64

	Health, Damage, Knockback, Range int64
	ReloadMillis, RespawnMillis      int64
}

// ParamKind tells what a template's number measures.
type ParamKind uint8

// The kinds of parameter.
const (
	ParamCount    ParamKind = iota
	ParamLength             // a length, a speed or an acceleration
	ParamTemplate           // the id of a template
	ParamPhysics
	ParamFlags
)

// Param is one number of a template, with its name and its range.
type Param struct {
	Name     string
	Kind     ParamKind
	Value    *int64
	Min, Max int64
}

// Params lists the template's numbers in the order in which they travel.
func (t *Template) Params() []Param {
	const strongest = 500 * Metre
	return []Param{
		{"physics", ParamPhysics, &t.Physics, PhysicsWalk, PhysicsInert},
		{"flags", ParamFlags, &t.Flags, 0, FlagShootable | FlagArmed},
		{"crouched", ParamTemplate, &t.Crouched, 0, MaxTemplates - 1},
		{"standing", ParamTemplate, &t.Standing, 0, MaxTemplates - 1},
		{"dead", ParamTemplate, &t.Dead, 0, MaxTemplates - 1},
		{"radius", ParamLength, &t.Radius, Metre / 16, Cell},
		{"height", ParamLength, &t.Height, Metre / 8, 4 * Metre},
		{"step_height", ParamLength, &t.StepHeight, 0, 2 * Metre},
		{"speed", ParamLength, &t.Speed, 0, MaxSpeed},
		{"sprint_speed", ParamLength, &t.SprintSpeed, 0, MaxSpeed},
		{"jump_speed", ParamLength, &t.JumpSpeed, 0, MaxSpeed},
		{"acceleration", ParamLength, &t.Acceleration, 0, strongest},
		{"air_acceleration", ParamLength, &t.AirAcceleration, 0, strongest},
		{"friction", ParamLength, &t.Friction, 0, strongest},
		{"gravity", ParamLength, &t.Gravity, 0, strongest},
		{"health", ParamCount, &t.Health, 1, 1_000_000},
		{"damage", ParamCount, &t.Damage, 0, 1_000_000},
		{"knockback", ParamLength, &t.Knockback, 0, MaxSpeed},
		{"range", ParamLength, &t.Range, 0, 64 * Metre},
		{"reload_ms", ParamCount, &t.ReloadMillis, 50, 60_000},
		{"respawn_ms", ParamCount, &t.RespawnMillis, 0, 60_000},
	}
}

// Validate says why the templates cannot be played, if they cannot.
func (ts Templates) Validate() error {
	if len(ts) < 1 || len(ts) > MaxTemplates {
		return fmt.Errorf("a game has 1 to %d templates, not %d", MaxTemplates, len(ts))
	}
	for i := range ts {
		t := &ts[i]
		if len(t.Name) > MaxNameBytes || len(t.Model) > MaxNameBytes {
			return fmt.Errorf("template %q: a name or a model has at most %d bytes", t.Name, MaxNameBytes)
		}
		for _, param := range t.Params() {
			if param.Kind == ParamTemplate {
				param.Max = int64(len(ts) - 1)
			}
			if *param.Value < param.Min || *param.Value > param.Max {
				return fmt.Errorf("template %q: %s is %d, outside %d to %d", t.Name, param.Name, *param.Value, param.Min, param.Max)
			}
		}
	}
	return nil
}

// Get returns the template with an id, or nil.
func (ts Templates) Get(id uint32) *Template {
	if uint64(id) >= uint64(len(ts)) {
		return nil
	}
	return &ts[id]
}

// StockTemplates returns the templates of the unchanged game.
func StockTemplates() Templates {
	player := Template{
		Name: "player", Model: "soldier", Flags: FlagShootable | FlagArmed,
		Crouched: 1, Standing: 0, Dead: 2,
		Radius: 320, Height: 1792, StepHeight: Cell,
		Speed: 4 * Metre, SprintSpeed: 6 * Metre, JumpSpeed: 7 * Metre,
		Acceleration: 30 * Metre, AirAcceleration: 6 * Metre, Friction: 24 * Metre, Gravity: 20 * Metre,
		Health: 100, Damage: 25, Knockback: 2 * Metre, Range: 20 * Metre,
		ReloadMillis: 400, RespawnMillis: 2000,
	}
	crouching := player
	crouching.Name, crouching.Height = "crouching", 960
	crouching.Speed, crouching.SprintSpeed, crouching.JumpSpeed = 2*Metre, 2*Metre, 0
	corpse := player
	corpse.Name, corpse.Model, corpse.Height = "corpse", "bones", 256
	corpse.Physics, corpse.Flags, corpse.Crouched, corpse.Standing = PhysicsInert, 0, 2, 2
	return Templates{player, crouching, corpse}
}

// box returns the lowest and the highest point inside a player at pos.
func (t *Template) box(pos Vec) (low, high Vec) {
	return Vec{pos[X] - t.Radius, pos[Y], pos[Z] - t.Radius},
		Vec{pos[X] + t.Radius - 1, pos[Y] + t.Height - 1, pos[Z] + t.Radius - 1}
}

// Eye returns the point from which a player at pos looks and shoots.
func (t *Template) Eye(pos Vec) Vec { return Vec{pos[X], pos[Y] + t.Height*7/8, pos[Z]} }
