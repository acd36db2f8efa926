#!/usr/bin/python3
"""Remakes the screenshots in this folder from tickscope running in tmux.

Names on the command line choose among them.

Needs Go and the Debian packages tmux, python3-pil, python3-pyte and
fonts-dejavu-core.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

HERE = Path(__file__).resolve().parent
FONTS = Path("/usr/share/fonts/truetype/dejavu")
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 15, 9, 19, 12
FOREGROUND, BACKGROUND = "#e4e4e4", "#16181d"

# Each picture: its name, what to open (a scenario, a file in examples/ with its flags,
# or None for the demo), the window's size, and the keys pressed after the start.
SHOTS = [
    ("connections", None, (116, 24), ""),
    ("timeline", None, (120, 35), "Enter"),
    ("explain", None, (110, 22), "Enter x"),
    ("packets", None, (110, 32), "Enter L L L Enter Tab"),
    ("world", None, (120, 34), "Enter L L L 5 + + +"),
    ("bandwidth", None, (110, 22), "6 Left"),
    ("graphs", "wifi", (130, 44), "8"),
    ("report", None, (110, 20), "Enter e"),
    ("tamper", "teleport", (110, 35), "Enter - -"),
    ("shot", "firefight", (110, 30), "5 t"),
    ("smoothing", "wifi", (110, 30), "5 : 8 s Enter i"),
    ("unity", "examples/unity/mirror.pcap --signatures examples/unity/signatures.txt", (110, 38), "2 : 3 . 7 3 s Enter"),
    ("godot", "examples/godot/orchard.pcap --project examples/godot/orchard", (120, 34), "Enter : 2 . 8 5 s Enter"),
]

# The arms of each line-drawing character: left, right, up, down.
LIGHT = {"─": "lr", "│": "ud", "╭": "rd", "╮": "ld", "╰": "ru", "╯": "lu", "├": "udr", "┤": "udl", "┬": "lrd", "╷": "d"}
HEAVY = {"━": "lr", "┃": "ud", "┏": "rd", "┓": "ld", "┗": "ru", "┛": "lu"}
# The column and row of each dot of a braille character, from its lowest bit up.
BRAILLE = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


class Terminal:
    """The program in a tmux server of its own."""

    def __init__(self, folder, size, capture):
        self.tmux = ["tmux", "-u", "-S", f"{folder}/tmux-{time.monotonic_ns()}", "-f", os.devnull]
        self.run("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), "-c", folder,
                 f"env -u NO_COLOR TERM=xterm-256color ./tickscope {capture}")

    def run(self, *args):
        return subprocess.run([*self.tmux, *args], check=True, capture_output=True, encoding="utf-8").stdout

    def steady_screen(self):
        before = None
        for _ in range(100):
            time.sleep(0.2)
            screen = self.run("capture-pane", "-e", "-p", "-N")
            if screen == before and "tickscope" in screen and not any(word in screen for word in ("reading", "opening", "easuring")):
                return screen
            before = screen
        raise TimeoutError("the screen did not settle")


def colour(name, default):
    return default if name == "default" else f"#{name}"


def draw_glyph(draw, x, y, cell, ink, paper, fonts):
    """Draws blocks and lines as rectangles, as terminals do, so that they join up."""
    right, bottom = x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1
    draw.rectangle([x, y, right, bottom], fill=paper)
    if "▁" <= cell.data <= "█":
        height = round((ord(cell.data) - ord("▁") + 1) * CELL_HEIGHT / 8)
        draw.rectangle([x, bottom + 1 - height, right, bottom], fill=ink)
    elif cell.data in LIGHT or cell.data in HEAVY:
        mid_x, mid_y, extra = x + CELL_WIDTH // 2, y + CELL_HEIGHT // 2, cell.data in HEAVY
        for arm in (LIGHT | HEAVY)[cell.data]:
            draw.rectangle([x if arm == "l" else mid_x, y if arm == "u" else mid_y,
                            right if arm == "r" else mid_x + extra, bottom if arm == "d" else mid_y + extra], fill=ink)
    elif "\u2800" <= cell.data <= "\u28ff":
        for bit, (column, row) in enumerate(BRAILLE):
            if ord(cell.data) >> bit & 1:
                left, top = x + 1 + column * CELL_WIDTH // 2, y + 1 + row * CELL_HEIGHT // 4
                draw.rectangle([left, top, left + 2, top + 2], fill=ink)
    elif cell.data == "▌":
        draw.rectangle([x, y, x + CELL_WIDTH // 2 - 1, bottom], fill=ink)
    elif cell.data in ("░", "▒", "▓"):
        cover = 85 * (ord(cell.data) - ord("░") + 1)
        draw.bitmap((x, y), Image.new("L", (CELL_WIDTH, CELL_HEIGHT), cover), fill=ink)
    else:
        draw.text((x, y), cell.data, font=fonts[cell.bold], fill=ink)


def render(text, size, path):
    screen = pyte.Screen(*size)
    pyte.Stream(screen).feed(text.removesuffix("\n").replace("\n", "\r\n"))
    fonts = [ImageFont.truetype(str(FONTS / name), FONT_SIZE) for name in ("DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf")]
    image = Image.new("RGB", (size[0] * CELL_WIDTH + 2 * MARGIN, size[1] * CELL_HEIGHT + 2 * MARGIN), BACKGROUND)
    draw = ImageDraw.Draw(image)
    for row in range(size[1]):
        for column in range(size[0]):
            cell = screen.buffer[row][column]
            ink, paper = colour(cell.fg, FOREGROUND), colour(cell.bg, BACKGROUND)
            if cell.reverse:
                ink, paper = paper, ink
            draw_glyph(draw, MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT, cell, ink, paper, fonts)
    image.quantize(256, method=Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["go", "build", "-o", f"{folder}/tickscope", "./cmd/tickscope"], cwd=HERE.parent.parent, check=True)
        os.symlink(HERE.parent.parent / "examples", f"{folder}/examples")
        for name, scenario, size, keys in SHOTS:
            if sys.argv[1:] and name not in sys.argv[1:]:
                continue
            capture = scenario or "demo"
            if scenario and not scenario.startswith("examples/"):
                capture = f"{scenario}.pcapng"
                subprocess.run(["./tickscope", "generate", "--scenario", scenario, "-o", capture], cwd=folder, check=True)
            terminal = Terminal(folder, size, capture)
            try:
                terminal.steady_screen()
                for key in keys.split():
                    terminal.run("send-keys", "--", key)
                    terminal.steady_screen()
                render(terminal.steady_screen(), size, HERE / f"{name}.png")
            finally:
                terminal.run("kill-server")


if __name__ == "__main__":
    main()
