# A game with a large world, of which little moves.
version: 1
name: large-world
tick_rate: 30
complete: true
layout:
  - magic: {type: u32, const: 0x574f524c}
  - sequence: {type: u16, role: sequence}
  - ack: {type: u16, role: ack}
  - ack_bits: {type: u32, role: ack_bits}
  - switch: u8
    cases:
      0 input:
        from: client
        fields:
          - tick: {type: u32, role: input_tick}
          - keys: {type: u8, role: buttons, bits: [go], history: {depth: 2, order: newest_first}}
      1 state:
        from: server
        role: snapshot
        fields:
          - tick: {type: u32, role: server_tick}
          - applied: {type: u32, role: last_input}
          - baseline: {type: u8, role: baseline_tick_distance}
          - things:
              role: entity
              repeat: u16
              fields:
                - id: {type: u16, role: entity_id}
                - x: {type: u16, role: x}
                - y: {type: u16, role: y}
