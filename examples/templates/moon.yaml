# A low-gravity game with one-shot kills:
#
#   tickscope generate --templates examples/templates/moon.yaml -o moon.pcapng
#
# Lengths are in metres, and times in seconds unless a name says otherwise.
# docs/protocols/reference-simulation.md lists every member.
version: 1
templates:
  # Players spawn as the first template.
  - name: astronaut
    model: spacesuit
    crouched: kneeling
    dead: wreck
    speed: 3
    sprint_speed: 5.5
    jump_speed: 3.5
    gravity: 1.62
    friction: 6
    damage: 100
    knockback: 5
    reload_ms: 1000

  - name: kneeling
    like: astronaut
    standing: astronaut
    height: 1
    speed: 1.5
    sprint_speed: 1.5
    jump_speed: 0

  - name: wreck
    like: astronaut
    physics: inert
    flags: []
    height: 0.4
