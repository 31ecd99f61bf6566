"""Time the recipes' code beside the best plain ways, and check that all give the same output.

    python benchmarks/recipes.py [PART ...]

It prints the table of docs/performance.md. The exit status is 1 if a target is missed.
"""

import argparse
import importlib
import shutil
import sys
import time

import psutil
from recipes_timing import Race, table

import utils

# Each part's module and function. They are imported late, since they bring TensorFlow.
PARTS = {
    "stream": ("recipes_tables", "stream"),
    "convert": ("recipes_tables", "convert"),
    "read": ("recipes_tables", "read"),
    "write": ("recipes_records", "write"),
    "load": ("recipes_records", "load"),
    "photos": ("recipes_photos", "shrink"),
    "describe": ("recipes_records", "describe"),
    "inspect": ("recipes_payloads", "inspect"),
    "iterate": ("recipes_payloads", "iterate"),
    "parts": ("recipes_payloads", "parts"),
}


def main() -> int:
    names = [*PARTS, "memory"]
    parser = argparse.ArgumentParser(description="Time the recipes beside the best plain ways.")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(names):
        parser.error(f"there is no part called {min(unknown)}")
    scratch = utils.setup(gpu=False)

    import recipes_memory

    races: list[Race] = []
    growth: dict[str, float] = {}
    for name in options.parts or names:
        began, folder = time.perf_counter(), scratch / name
        folder.mkdir()
        if name == "memory":
            growth = recipes_memory.growth(folder, options)
        else:
            module, function = PARTS[name]
            races += getattr(importlib.import_module(module), function)(folder, options)
        shutil.rmtree(folder)
        seconds, load = time.perf_counter() - began, psutil.getloadavg()[0]
        print(f"{name}: {seconds:.0f} s, at a load average of {load:.1f}", file=sys.stderr)
    print("", table(races, growth), sep="\n")
    missed = [target for race in races for target in race.missed()]
    missed += [f"{call}'s memory" for call, g in growth.items() if g > recipes_memory.MOST_GROWTH]
    print(f"Missed: {'; '.join(missed)}" if missed else "Every target was met.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
