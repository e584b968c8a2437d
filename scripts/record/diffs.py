"""Records the diffs that Python's difflib gives for seeded random edits. Each character stands for one line."""

import difflib
import json
import platform
import random
import string
from pathlib import Path


def edited(lines: str, alphabet: str, rng: random.Random) -> str:
    for _ in range(rng.randrange(6)):
        at = rng.randint(0, len(lines))
        lines = lines[:at] + "".join(rng.choices(alphabet, k=rng.randrange(5))) + lines[at + rng.randrange(5) :]
    return lines


def main() -> None:
    rng = random.Random(1)
    # From 200 lines on, difflib treats frequent lines apart.
    shapes = [("ab", 8), ("abcde", 30), (string.ascii_letters, 60), ("_" * 30 + string.ascii_letters, 230)]
    rows = []
    for alphabet, longest in shapes:
        for _ in range(30):
            old = "".join(rng.choices(alphabet, k=rng.randint(max(0, longest - 40), longest)))
            new = edited(old, alphabet, rng)
            rows.append(json.dumps([old, new, "".join(difflib.unified_diff(old, new))]))
    head = f'{{"format":1,"python":"{platform.python_version()}","cases":[\n'
    Path("fixtures/diffs.json").write_text(head + ",\n".join(rows) + "\n]}\n")


if __name__ == "__main__":
    main()
