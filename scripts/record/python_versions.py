"""Records which versions Salt's pip states take to meet a requirement."""

import json
from pathlib import Path

import salt.version
from packaging.specifiers import SpecifierSet

TARGET = Path("fixtures/python-versions.json")

VERSIONS = "0.9 1 1.0.dev1 1.0a1 1.0b2 1.0rc1 1.0 1.0+local 1.0.post1 1.0.1 1.1 1.10 2.0 1!0.5".split()
SPECIFIERS = "==1.0 ==1.0+local ==1.* !=1.0.* ===1.0 ~=1.0 ~=1.0.0 <1.0 <1.0rc1 <=1.0 >1.0 >1.0b1 >=1.2,<2".split()


def main() -> None:
    # A version that is already installed counts even if it is a pre-release.
    accepted = {text: " ".join(SpecifierSet(text).filter(VERSIONS, prereleases=True)) for text in SPECIFIERS}
    recorded = {"salt": salt.version.__version__, "versions": " ".join(VERSIONS), "accepted": accepted}
    TARGET.write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    main()
