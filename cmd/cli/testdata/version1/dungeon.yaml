# yaml-language-server: $schema=../../docs/description.schema.json
#
# dungeon: a game that sends packed little-endian structs over ENet.
#   tickscope examples/dungeon/dungeon.pcap --protocol examples/dungeon/dungeon.yaml
version: 1
name: dungeon
transport: enet
byte_order: little
tick_rate: 30
missing_input: skip
complete: true

layout:
  - type: u8
  - switch: type
    cases:
      1 input:
        - commands: {type: command, repeat: u8, role: input}
      2 snapshot:
        role: snapshot
        fields:
          - tick: {type: u32, role: server_tick}
          - last_input: {type: u32, role: last_input, none: 0}
          - actors: {type: actor, repeat: u8, role: entity}
      3 event: {type: event, role: event}
      4 cursor:
        from: client
        fields:
          - x: f32
          - z: f32
      5 minimap:
        from: server
        fields:
          - width: u8
          - height: u8
          - cells: {type: bytes, length: width * height}

types:
  text: {type: string, length: u16, role: text}

  command:
    - tick: {type: u32, role: input_tick}
    - buttons: {type: u16, role: buttons, bits: {0: North, 1: South, 2: West, 3: East, 4: Attack, 8: Use}}
    - aim: {type: i16, scale: 360/65536, unit: °}

  actor:
    - id: {type: u16, role: entity_id}
    - kind: {type: u8, enum: [player, rat, bat]}
    - x: {type: f32, unit: m, role: x}
    - y: {type: f32, unit: m, role: y}
    - z: {type: f32, unit: m, role: z}
    - health: i16

  event:
    - id: {type: u16, role: event_id}
    - switch: u8
      cases:
        1 chat:
          - speaker: u16
          - text: text
        2 loot:
          - item: u16
          - gold: u32
        3 scroll:
          - text: text
        4 door:
          - door: u16
