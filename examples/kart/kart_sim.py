#!/usr/bin/env python3
"""Lets tickscope replay the kart game:

    tickscope examples/kart/kart.pcap --protocol examples/kart/kart.yaml --sim "python3 examples/kart/kart_sim.py"

To do the same for your game, keep main and replace step. The lines that this program
reads and writes are described in docs/guides/own-simulation.md.
"""
import json
import sys

# The buttons that move a kart.
FORWARD = 1 << 0
BACKWARD = 1 << 1
JUMP = 1 << 4
SHIFT = 1 << 5

# Angles are in 1/1024 turn, and lengths in 1/256 m.
FULL_TURN = 1024
WORLD_SIZE = 1 << 17


def clamp(value, low, high):
    return max(low, min(value, high))


def centred(value, period):
    """Wraps a value into the range of a period around zero."""
    return (value + period // 2) % period - period // 2


def wave(angle):
    """The game's sine: a triangle between -256 and 256."""
    angle %= FULL_TURN
    if angle < 256:
        return angle
    if angle < 768:
        return 512 - angle
    return angle - FULL_TURN


def acceleration(speed, buttons):
    if buttons & FORWARD:
        return 9 if buttons & SHIFT else 5
    if buttons & BACKWARD:
        return -8
    return -clamp(speed, -2, 2)


def step(kart, buttons, yaw):
    """Runs one input tick, exactly as the server does. The names are those of kart.yaml."""
    turn = clamp(centred(yaw - kart["heading"], FULL_TURN), -12, 12)
    heading = (kart["heading"] + turn) % FULL_TURN
    speed = clamp(kart["speed"] + acceleration(kart["speed"], buttons), -48, 200)
    kart["heading"] = heading
    kart["speed"] = speed

    # The server's division rounds towards zero, which Python's // does not.
    kart["x"] = centred(kart["x"] + int(speed * wave(heading) / 256), WORLD_SIZE)
    kart["z"] = centred(kart["z"] + int(speed * wave(heading + FULL_TURN // 4) / 256), WORLD_SIZE)

    if buttons & JUMP and kart["y"] == 0:
        kart["vy"] = 40
    kart["y"] += kart["vy"]
    if kart["y"] > 0:
        kart["vy"] -= 5
    else:
        kart["y"] = 0
        kart["vy"] = 0


def answer(message):
    # Only answers may go to stdout, and tickscope waits for each one.
    print(json.dumps(message), flush=True)


def main():
    kart = {}
    for line in sys.stdin:
        request = json.loads(line)
        # Other types, such as "settings" and "event", do not matter to a kart.
        if request["type"] == "hello":
            answer({"type": "hello", "version": 1})
        elif request["type"] == "set":
            kart = request["state"]
        elif request["type"] == "step":
            step(kart, request["input"]["buttons"], request["input"]["yaw"])
        elif request["type"] == "get":
            answer({"type": "state", "id": request["id"], "state": kart})


if __name__ == "__main__":
    main()
