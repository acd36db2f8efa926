# yaml-language-server: $schema=../../docs/description.schema.json
#
# kart: a racing game that sends one bit-packed message in each UDP datagram.
#   tickscope examples/kart/kart.pcap --protocol examples/kart/kart.yaml
version: 1
name: kart
bit_order: lsb_first
server_port: 40100
tick_rate: 30
missing_input: repeat
event_acks: by_packet
complete: true

layout:
  - protocol_id: {type: u32, const: 0x4B415254}
  - sequence: {type: u16, role: sequence}
  - ack: {type: u16, role: ack}
  - ack_bits: {type: u32, role: ack_bits}
  - type: u3
  - switch: type
    cases:
      0 connect:
        from: client
        role: [connect, no_ack]
        fields:
          - version: u8
          - colour: {type: text, role: player_name}
      1 accept:
        from: server
        fields:
          - kart: {type: u6, role: player_entity}
          - tick_rate: {type: u7, role: tick_rate}
      2 keepalive: {from: client}
      3 input: input
      4 snapshot: {type: snapshot, role: snapshot}
      5 events:
        - events: {type: event, repeat: u4, role: event}
      6 bye: {role: disconnect}

types:
  text: {type: string, length: u7, align: 8}

  input:
    - tick: {type: u32, role: input_tick}
    - buttons:
        type: u23
        history: {depth: 24, key: u32, order: newest_first}
        role: buttons
        bits: [Forward, Backward, Left, Right, Jump, Shift, Ctrl, Alt, StrafeLeft, StrafeRight,
               ActionOne, ActionTwo, ActionThree, ActionFour, ActionFive, ActionSix, ActionSeven,
               ActionEight, ActionNine, ActionTen, MouseLeft, MouseRight, MouseMiddle]
    - yaw: {type: angle, history: {depth: 24, key: u32, order: newest_first}}

  snapshot:
    - tick: {type: u32, role: server_tick}
    - last_input: {type: varint, role: last_input, none: 0}
    - baseline: {type: u16, if: bool, role: baseline_sequence}
    - entities: {type: entity, repeat: u5, role: entity}

  # `value` is the number that the simulation works with; `scale` makes metres of it.
  entity:
    - id: {type: u6, role: entity_id}
    - removed: {type: bool, role: removed}
    - if: not removed
      then:
        - mask: u6
          fields:
            - x: {type: coordinate, role: x}
            - y: {type: u12, scale: 1/256, unit: m, role: y}
            - z: {type: coordinate, role: z}
            - heading: angle
            - speed: {type: u9, value: raw - 64, scale: 1/256, unit: m/tick}
            - vy: {type: u7, value: raw - 64, scale: 1/256, unit: m/tick}
  coordinate: {type: u17, value: raw - 65536, scale: 1/256, unit: m}
  angle: {type: u10, scale: 360/1024, unit: °}

  event:
    - id: {type: varint, role: event_id}
    - switch: u2
      cases:
        0 chat:
          - kart: u6
          - text: {type: text, role: text}
        1 joined:
          - kart: u6
          - colour: {type: text, role: text}
        2 split:
          - kart: u6
          - milliseconds: varint
        3 horn: []
