# Writes the endpoint's own log, against which the decoder is tested. It sends nothing.
extends Node

var file := FileAccess.open(OS.get_environment("LOG"), FileAccess.WRITE)

func _enter_tree():
	get_tree().set_meta("tap", note)

func _exit_tree():
	get_tree().remove_meta("tap")

func setting(key: String, otherwise := 0) -> int:
	return int(OS.get_environment(key)) if OS.has_environment(key) else otherwise

func note(row: Array):
	file.store_line(JSON.stringify(plain(row)))
	file.flush()

func flat(v) -> Array:
	match typeof(v):
		TYPE_VECTOR2, TYPE_VECTOR2I: return [v.x, v.y]
		TYPE_VECTOR3, TYPE_VECTOR3I: return [v.x, v.y, v.z]
		TYPE_VECTOR4, TYPE_VECTOR4I, TYPE_QUATERNION: return [v.x, v.y, v.z, v.w]
		TYPE_RECT2, TYPE_RECT2I, TYPE_AABB: return flat(v.position) + flat(v.size)
		TYPE_TRANSFORM2D: return flat(v.x) + flat(v.y) + flat(v.origin)
		TYPE_PLANE: return flat(v.normal) + [v.d]
		TYPE_BASIS: return [v.x.x, v.y.x, v.z.x, v.x.y, v.y.y, v.z.y, v.x.z, v.y.z, v.z.z]
		TYPE_TRANSFORM3D: return flat(v.basis) + flat(v.origin)
		TYPE_PROJECTION: return flat(v.x) + flat(v.y) + flat(v.z) + flat(v.w)
		TYPE_COLOR: return [v.r, v.g, v.b, v.a]
	return []

func plain(v):
	var type := type_string(typeof(v))
	match typeof(v):
		TYPE_NIL, TYPE_BOOL, TYPE_INT, TYPE_STRING: return v
		TYPE_FLOAT: return {"bits": PackedFloat64Array([v]).to_byte_array().hex_encode()}
		TYPE_STRING_NAME, TYPE_NODE_PATH: return {type: str(v)}
		TYPE_RID: return {type: v.get_id()}
		TYPE_CALLABLE: return {type: null}
		TYPE_SIGNAL: return {type: [str(v.get_name()), v.get_object_id()]}
		TYPE_OBJECT:
			if v is Node:
				return str(v.get_path()).trim_prefix("/root/")
			return {type: v.object_id if v is EncodedObjectAsID else v.get_instance_id()}
		TYPE_PACKED_BYTE_ARRAY: return {type: v.hex_encode()}
		TYPE_DICTIONARY:
			var pairs := []
			for key in v:
				pairs.append([plain(key), plain(v[key])])
			return {type: pairs}
	if typeof(v) < TYPE_ARRAY:
		return {type: plain(flat(v))}
	var items := []
	for item in v:
		items.append(plain(flat(item) if typeof(v) >= TYPE_PACKED_VECTOR2_ARRAY else item))
	return items if v is Array else {type: items}
