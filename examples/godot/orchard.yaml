# yaml-language-server: $schema=../../docs/description.schema.json
#
# orchard: a Godot 4 game, two of whose calls are the player's input.
#   tickscope examples/godot/orchard.pcap --project examples/godot/orchard --protocol examples/godot/orchard.yaml
#
# Its server never says which input it has applied, so there is no replay.
version: 1
name: orchard
transport: enet
payload: godot4
tick_rate: 30

layout:
  # func _steer(tick: int, buttons: int, yaw: float)
  - steer:
      where: {name: _steer}
      role: input
      fields:
        - tick: {at: args.0, role: input_tick}
        - buttons: {at: args.1, role: buttons}
        - yaw: {at: args.2, type: f64}
  # func aim(tick: int, direction: Vector2), which takes the place of every third _steer
  - aim:
      where: {name: aim}
      role: input
      fields:
        - tick: {at: args.0, role: input_tick}
        - direction: {at: args.1, fields: [x: f32, y: f32]}
