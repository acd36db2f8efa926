# yaml-language-server: $schema=../../docs/description.schema.json
#
# netcode: protobuf messages, acked by the reliable library and encrypted by netcode.io.
#   cd examples/netcode
#   tickscope netcode.pcap --protocol netcode.yaml --keys netcode.keys
# The client's connect token, netcode.token, does as well as the server's key.
version: 1
name: netcode
transport: netcode+reliable
payload: game.proto
tick_rate: 30
first_tick: 1
missing_input: repeat
event_acks: by_packet

layout:
  - switch: {at: body, type: string}
    cases:
      join: {at: join, from: client, fields: [name: {role: player_name}]}
      welcome: {at: welcome, from: server, fields: [entity: {role: player_entity}, tick_rate: {role: tick_rate}]}
      idle: []
      input: {at: input, type: input}
      snapshot: {at: snapshot, type: snapshot, role: snapshot}
      events: {at: events.events, repeat: to_end, type: chat, role: event}
      leave: {role: disconnect}

types:
  input:
    - tick: {type: u32, role: input_tick}
    - buttons:
        at: buttons.values
        history: {depth: 24, order: newest_first, key: {at: buttons.key, type: u32}}
        type: u32
        role: buttons
        bits: {0: Forward, 1: Backward, 2: Left, 3: Right, 4: Jump, 5: Shift, 6: Ctrl, 7: Alt}
    - yaw: {at: yaw.values, type: u32, history: {depth: 24, order: newest_first, key: {at: yaw.key, type: u32}}}
    - pitch: {at: pitch.values, type: u32, history: {depth: 24, order: newest_first, key: {at: pitch.key, type: u32}}}
  snapshot:
    - tick: {role: server_tick}
    - last_input: {type: u32, none: 0, role: last_input}
    - entities:
        repeat: to_end
        role: entity
        fields:
          - id: {role: entity_id}
          - kind: {role: entity_kind, enum: [PLAYER, WOLF, BIRD]}
          - position: {at: position, role: position, fields: [x: metres, y: metres, z: metres]}
          - yaw_degrees: {type: f32, unit: °}
          - health: {type: u16, optional: true}
  metres: {type: i32, scale: 1/256, unit: m}
  chat: [id: {type: u32, role: event_id}, speaker: u32, text: {role: text}]
