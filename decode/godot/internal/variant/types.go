// Package variant reads Godot's values, which state their own types.
package variant

// Type is one of Godot's types of value.
type Type struct {
	Name string
	form form
	// number is the kind of the numbers in a tuple or a packed array.
	number number
	// Parts names the numbers of a tuple, or of each tuple in a packed array.
	Parts []string
}

// form is how the body of a value is laid out.
type form uint8

const (
	formNull form = iota
	formBool
	formNumber
	formString
	formName
	formTuple
	formNodePath
	formID
	// formEmpty is a type of which nothing but the header is sent.
	formEmpty
	formObject
	formSignal
	formDictionary
	formArray
	formBytes
	formStrings
	formPacked
)

// number is how one number is written. The header's wide flag gives anyInt and
// anyFloat 64 bits instead of 32.
type number uint8

const (
	anyInt number = iota
	anyFloat
	int32Only
	int64Only
	float32Only
	float64Only
)

func (n number) isFloat() bool { return n == anyFloat || n == float32Only || n == float64Only }

func (n number) size(wide bool) int {
	widens := n == anyInt || n == anyFloat
	if (widens && wide) || n == int64Only || n == float64Only {
		return 8
	}
	return 4
}

// Dialect is the types of one major version of Godot, by their numbers.
type Dialect struct {
	types []Type
	// compact says that a bool or an int outside a container has a header of one
	// byte, and typed that a container's header can announce the type of its elements.
	compact, typed bool
}

var (
	xy          = []string{"x", "y"}
	xyz         = []string{"x", "y", "z"}
	xyzw        = []string{"x", "y", "z", "w"}
	rgba        = []string{"r", "g", "b", "a"}
	rect        = []string{"position.x", "position.y", "size.x", "size.y"}
	plane       = []string{"x", "y", "z", "d"}
	box         = []string{"position.x", "position.y", "position.z", "size.x", "size.y", "size.z"}
	transform2D = []string{"x.x", "x.y", "y.x", "y.y", "origin.x", "origin.y"}
	basis       = []string{"x.x", "y.x", "z.x", "x.y", "y.y", "z.y", "x.z", "y.z", "z.z"}
	transform3D = []string{"x.x", "y.x", "z.x", "x.y", "y.y", "z.y", "x.z", "y.z", "z.z", "origin.x", "origin.y", "origin.z"}
	projection  = []string{"x.x", "x.y", "x.z", "x.w", "y.x", "y.y", "y.z", "y.w", "z.x", "z.y", "z.z", "z.w", "w.x", "w.y", "w.z", "w.w"}
)

// The numbers of the types that have a special form in Godot 4's messages.
const (
	typeBool  = 1
	typeInt   = 2
	typeBytes = 29
)

func tuple(name string, n number, parts []string) Type { return Type{name, formTuple, n, parts} }

func packed(name string, n number, parts []string) Type { return Type{name, formPacked, n, parts} }

// Godot4 is the dialect of Godot 4.
var Godot4 = &Dialect{compact: true, typed: true, types: []Type{
	{Name: "null", form: formNull},
	{Name: "bool", form: formBool},
	{Name: "int", form: formNumber, number: anyInt},
	{Name: "float", form: formNumber, number: anyFloat},
	{Name: "String", form: formString},
	tuple("Vector2", anyFloat, xy),
	tuple("Vector2i", int32Only, xy),
	tuple("Rect2", anyFloat, rect),
	tuple("Rect2i", int32Only, rect),
	tuple("Vector3", anyFloat, xyz),
	tuple("Vector3i", int32Only, xyz),
	tuple("Transform2D", anyFloat, transform2D),
	tuple("Vector4", anyFloat, xyzw),
	tuple("Vector4i", int32Only, xyzw),
	tuple("Plane", anyFloat, plane),
	tuple("Quaternion", anyFloat, xyzw),
	tuple("AABB", anyFloat, box),
	tuple("Basis", anyFloat, basis),
	tuple("Transform3D", anyFloat, transform3D),
	tuple("Projection", anyFloat, projection),
	tuple("Color", float32Only, rgba),
	{Name: "StringName", form: formName},
	{Name: "NodePath", form: formNodePath},
	{Name: "RID", form: formID},
	{Name: "Object", form: formObject},
	{Name: "Callable", form: formEmpty},
	{Name: "Signal", form: formSignal},
	{Name: "Dictionary", form: formDictionary},
	{Name: "Array", form: formArray},
	{Name: "PackedByteArray", form: formBytes},
	packed("PackedInt32Array", int32Only, nil),
	packed("PackedInt64Array", int64Only, nil),
	packed("PackedFloat32Array", float32Only, nil),
	packed("PackedFloat64Array", float64Only, nil),
	{Name: "PackedStringArray", form: formStrings},
	packed("PackedVector2Array", anyFloat, xy),
	packed("PackedVector3Array", anyFloat, xyz),
	packed("PackedColorArray", float32Only, rgba),
	packed("PackedVector4Array", anyFloat, xyzw),
}}

// Godot3 is the dialect of Godot 3.
var Godot3 = &Dialect{types: []Type{
	{Name: "null", form: formNull},
	{Name: "bool", form: formBool},
	{Name: "int", form: formNumber, number: anyInt},
	{Name: "float", form: formNumber, number: anyFloat},
	{Name: "String", form: formString},
	tuple("Vector2", float32Only, xy),
	tuple("Rect2", float32Only, rect),
	tuple("Vector3", float32Only, xyz),
	tuple("Transform2D", float32Only, transform2D),
	tuple("Plane", float32Only, plane),
	tuple("Quat", float32Only, xyzw),
	tuple("AABB", float32Only, box),
	tuple("Basis", float32Only, basis),
	tuple("Transform", float32Only, transform3D),
	tuple("Color", float32Only, rgba),
	{Name: "NodePath", form: formNodePath},
	{Name: "RID", form: formEmpty},
	{Name: "Object", form: formObject},
	{Name: "Dictionary", form: formDictionary},
	{Name: "Array", form: formArray},
	{Name: "PoolByteArray", form: formBytes},
	packed("PoolIntArray", int32Only, nil),
	packed("PoolRealArray", float32Only, nil),
	{Name: "PoolStringArray", form: formStrings},
	packed("PoolVector2Array", float32Only, xy),
	packed("PoolVector3Array", float32Only, xyz),
	packed("PoolColorArray", float32Only, rgba),
}}
