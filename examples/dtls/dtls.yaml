# yaml-language-server: $schema=../../docs/description.schema.json
#
# dtls: MessagePack maps with a sequence and acks of their own, each in a DTLS record.
#   cd examples/dtls
#   tickscope dtls.pcap --protocol dtls.yaml --keys dtls.keylog
version: 1
name: dtls
transport: dtls
payload: msgpack
tick_rate: 30
first_tick: 1
missing_input: repeat
event_acks: by_packet

layout:
  - seq: {type: u16, role: sequence}
  - ack: {type: u16, role: ack}
  - ack_bits: {type: u32, role: ack_bits}
  - switch: {at: type, type: string}
    cases:
      join: {at: body, from: client, role: no_ack, fields: [name: {role: player_name}]}
      welcome: {at: body, from: server, fields: [entity: {role: player_entity}, tick_rate: {role: tick_rate}]}
      idle: []
      input: {at: body, type: input}
      snapshot: {at: body, type: snapshot, role: snapshot}
      events: {at: body.events, repeat: to_end, type: chat, role: event}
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
    - pitch: {at: pitch.values, type: i32, history: {depth: 24, order: newest_first, key: {at: pitch.key, type: u32}}}
  snapshot:
    - tick: {role: server_tick}
    - last_input: {type: u32, none: 0, role: last_input}
    - entities:
        repeat: to_end
        role: entity
        fields:
          - id: {role: entity_id}
          - kind: {role: entity_kind, enum: [player, wolf, bird]}
          - pos: {at: pos, role: position, fields: [x: metres, y: metres, z: metres]}
          - yaw: u16
          - hp: {type: u16, optional: true}
  metres: {type: f64, unit: m}
  chat: [id: {type: u32, role: event_id}, speaker: u32, text: {role: text}]
