# yaml-language-server: $schema=../../docs/description.schema.json
#
# mmo: a clear FlatBuffers envelope around an encrypted FlatBuffers message.
#   cd examples/mmo
#   tickscope mmo.pcap --protocol mmo.yaml --keys mmo.keys --sim "python3 mmo_sim.py"
version: 1
name: mmo
payload: envelope.fbs
tick_rate: 30
first_tick: 1
missing_input: repeat
event_acks: by_packet

layout:
  - user_id: u32
  - nonce: bytes
  - switch: {at: content_type, type: string}
    cases:
      Probe: []
      Sealed:
        at: content
        fields:
          - sequence: {type: u16, role: sequence}
          - ack: {type: u16, role: ack}
          - ack_bits: {type: u32, role: ack_bits, includes_ack: true}
          - fragment_id: u8
          - fragment_count: u8
          - message:
              bytes_at: data
              decrypt: {cipher: xchacha20-poly1305, key_id: user_id, nonce: nonce}
              fragments: {index: fragment_id, count: fragment_count}
              payload: game.fbs
              type: message

types:
  message:
    - switch: {at: body_type, type: string}
      cases:
        Join: {at: body, from: client, role: connect, fields: [name: {role: player_name}]}
        Welcome: {at: body, from: server, fields: [entity: {role: player_entity}, tick_rate: {role: tick_rate}]}
        Idle: []
        Input: {at: body, type: input}
        Snapshot: {at: body, type: snapshot, role: snapshot}
        Events: {at: body.events, repeat: to_end, type: chat, role: event}
        Leave: {role: disconnect}
  input:
    - tick: {type: u32, role: input_tick}
    - buttons:
        history: {depth: 24, order: newest_first, key: {at: buttons_key, type: u32}}
        type: u32
        role: buttons
        bits: {0: Forward, 1: Backward, 2: Left, 3: Right, 4: Jump, 5: Shift, 6: Ctrl, 7: Alt}
    - yaw: {type: u32, history: {depth: 24, order: newest_first, key: {at: yaw_key, type: u32}}}
    - pitch: {type: u32, history: {depth: 24, order: newest_first, key: {at: pitch_key, type: u32}}}
  snapshot:
    - tick: {type: u32, role: server_tick}
    - last_input: {type: u32, none: 0, role: last_input}
    - entities:
        repeat: to_end
        role: entity
        fields:
          - id: {role: entity_id}
          - kind: {role: entity_kind, enum: [Player, Wolf, Bird]}
          - position: {at: position, role: position, fields: [x: metres, y: metres, z: metres]}
          - yaw: u16
          - health: u16
  metres: {type: f32, unit: m}
  chat: [id: {type: u32, role: event_id}, speaker: u32, text: {role: text}]
