"""Records the grains that Salt derives from each distribution's release files."""

import json
import platform
import tempfile
from pathlib import Path
from typing import IO, Any
from unittest.mock import patch

import distro
import salt.grains.core as core
import salt.version

FOLDER = Path("fixtures/grains")


def grains_of(root: Path) -> dict[str, Any]:
    def open_in_root(path: str, *_args: Any) -> IO[str]:
        return (root / path.lstrip("/")).open()

    with (
        patch("salt.utils.files.fopen", open_in_root),
        patch.object(platform, "_os_release_candidates", [root / "etc/os-release"]),
        patch.object(distro.distro, "_distro", distro.LinuxDistribution(root_dir=str(root))),
    ):
        grains: dict[str, Any] = core._linux_distribution_data()
    if grains["osrelease"]:
        grains.update(core._osrelease_data(grains["os"], grains["osfullname"], grains["osrelease"]))
    return grains


def main() -> None:
    recorded = {}
    for name, files in json.loads((FOLDER / "distributions.json").read_text()).items():
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            (root / "etc").mkdir()
            for path, text in files.items():
                (root / path).write_text(text)
            recorded[name] = grains_of(root)
    document = {"salt": salt.version.__version__, "grains": recorded}
    (FOLDER / "distributions.recorded.json").write_text(json.dumps(document, indent=1) + "\n")


if __name__ == "__main__":
    main()
