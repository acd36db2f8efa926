# A test game that chooses otherwise than kart and dungeon wherever it can.
version: 1
name: skirmish
bit_order: msb_first
up: z
first_tick: 0
complete: true

layout:
  - sequence: {type: u10, role: sequence}
  - if: bool
    then:
      - expected: {type: u10, value: raw - 1, role: ack}
      - received: {type: u16, role: ack_bits, ack_order: newest_highest, includes_ack: true}
  - tick: {type: u8, role: [input_tick, server_tick]}
  - messages:
      while: bool
      fields:
        - type: u4
        - body:
            length: varint
            align: 8
            fields:
              - switch: type
                cases:
                  1 moves: {from: client, type: moves}
                  1 world: {from: server, type: world, role: snapshot}
                  2 say:
                    role: event
                    fields:
                      - id: {type: u3, role: event_id}
                      - words: {type: string, terminator: 0, role: text}
                  3 heard:
                    - through: {type: u3, role: event_ack}
                  else: rest

types:
  point:
    - x: {type: zigzag, scale: 1/8}
    - y: {type: f16}
    - z: {type: u6, range: [0, 15.75]}

  moves:
    - commands:
        history: {depth: {type: u3, value: raw + 1}, key: u12, order: oldest_first, key_order: oldest_highest}
        fields:
          - keys: {type: u5, role: buttons}
          - turn: {type: i6, if: bool, default: 0}
    - guess: {role: prediction, fields: [at: {type: point, role: position}]}

  world:
    - applied: {type: u6, if: bool, role: last_input}
    - age: {type: u4, role: baseline_tick_distance}
    - me: {role: player, fields: [at: {type: point, role: position}]}
    - gone: {type: u7, while: bool, role: removed_id}
    - things:
        role: entity
        repeat: u2
        fields:
          - id: {type: varint, value: previous + raw, role: entity_id}
          - class: {type: u2, if: bool, role: entity_kind, enum: [soldier, rocket]}
          - at: {type: point, role: position}
          - switch: class
            cases:
              soldier: [health: u7]
              rocket: [fuel: f32]
