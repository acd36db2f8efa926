#!/usr/bin/env python3
"""mmo's movement, as a --sim program. The game counts in 1/256 m, and its snapshots in metres."""
import json
import sys

FORWARD, BACKWARD, JUMP, SHIFT = 1, 2, 16, 32
UNIT = 256


def wave(angle):
    angle &= 1023
    return angle if angle < 256 else 512 - angle if angle < 768 else angle - 1024


def speed_of(buttons):
    if buttons & FORWARD:
        return 56 if buttons & SHIFT else 32
    return -16 if buttons & BACKWARD else 0


def fall(y, vy, jumps):
    if jumps and y == 0:
        vy = 40
    y += vy
    return (y, vy - 5) if y > 0 else (0, 0)


def flights(height):
    """Snapshots lack the vertical speed, and a jump passes most heights twice. So keep each (y, vy) that fits."""
    found, state = set(), (0, 0)
    while True:
        state = fall(*state, jumps=state == (0, 0))
        if state[0] == height:
            found.add(state)
        if state == (0, 0):
            return found


def main():
    x, z, vertical = 0, 0, set()
    for line in sys.stdin:
        request = json.loads(line)
        if request["type"] == "hello":
            print(json.dumps({"type": "hello", "version": 1}), flush=True)
        elif request["type"] == "set":
            x, y, z = (round(request["state"]["position." + axis] * UNIT) for axis in "xyz")
            # No jump reaches some heights. Falling from one will show as a desync.
            vertical = flights(y) or {(y, 0)}
        elif request["type"] == "step":
            buttons, yaw = request["input"]["buttons"], request["input"]["yaw"]
            x += int(speed_of(buttons) * wave(yaw) / 256)
            z += int(speed_of(buttons) * wave(yaw + 256) / 256)
            vertical = {fall(y, vy, buttons & JUMP) for y, vy in vertical}
        elif request["type"] == "get":
            state = {"position.x": x / UNIT, "position.z": z / UNIT}
            heights = {y for y, _ in vertical}
            if len(heights) == 1:
                state["position.y"] = heights.pop() / UNIT
            print(json.dumps({"type": "state", "id": request["id"], "state": state}), flush=True)


if __name__ == "__main__":
    main()
