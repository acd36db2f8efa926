# yaml-language-server: $schema=../../docs/description.schema.json
#
# quic: MessagePack arrays [type, body], in QUIC's datagrams and on a stream, where
# each follows a big-endian u16 length.
#   cd examples/quic
#   tickscope quic.pcap --protocol quic.yaml --keys quic.keylog
version: 1
name: quic
transport: quic+u16be
payload: msgpack
tick_rate: 30
first_tick: 1
missing_input: repeat

layout:
  - switch: {at: 0}
    cases:
      0 join: {at: 1, from: client, fields: [name: {at: 0, role: player_name}]}
      1 welcome: {at: 1, from: server, fields: [entity: {at: 0, role: player_entity}, tick_rate: {at: 1, role: tick_rate}]}
      2 idle: []
      3 input: {at: 1, type: input}
      4 snapshot: {at: 1, type: snapshot, role: snapshot}
      5 events: {at: 1.0, repeat: to_end, type: chat, role: event}
      6 leave: {role: disconnect}

types:
  input:                  # each history is [key, [values]]
    - tick: {at: 0, type: u32, role: input_tick}
    - buttons:
        at: 1.1
        history: {depth: 24, order: newest_first, key: {at: 1.0, type: u32}}
        type: u32
        role: buttons
        bits: {0: Forward, 1: Backward, 2: Left, 3: Right, 4: Jump, 5: Shift, 6: Ctrl, 7: Alt}
    - yaw: {at: 2.1, type: u32, history: {depth: 24, order: newest_first, key: {at: 2.0, type: u32}}}
    - pitch: {at: 3.1, type: i32, history: {depth: 24, order: newest_first, key: {at: 3.0, type: u32}}}
  snapshot:
    - tick: {at: 0, role: server_tick}
    - last_input: {at: 1, type: u32, none: 0, role: last_input}
    - entities:
        at: 3
        repeat: to_end
        role: entity
        fields:
          - id: {at: 0, role: entity_id}
          - kind: {at: 1, role: entity_kind, enum: [player, wolf, bird]}
          - position: {at: 2, role: position, fields: [x: metres, y: metres, z: metres]}
          - yaw: {at: 3, type: u16}
          - hp: {at: 4, type: u16, optional: true}
  metres: {type: f32, unit: m}
  chat: [id: {at: 0, type: u32, role: event_id}, speaker: {at: 1, type: u32}, text: {at: 2, role: text}]
