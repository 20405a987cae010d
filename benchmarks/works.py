"""The rows of the benchmark: each piece of work, and who does it."""

import sys
from dataclasses import dataclass
from pathlib import Path

SEGCERT = (sys.executable, "-c", "from segcert.conformance.cli import main; main()")


@dataclass(frozen=True)
class Peer:
    name: str
    package: str
    """The distribution that must be installed."""
    function: str
    """`module:function` within `benchmarks`, which takes the workload's folder; or an import statement."""
    tolerance: float = 1e-12
    """How far its values may lie from ours. It is wider for those that compute in float32."""
    slow: bool = False
    """It takes long, and runs in the first round only."""

    def command(self, folder: Path) -> list[str]:
        return _call(self.function, folder) if ":" in self.function else [sys.executable, "-c", self.function]


@dataclass(frozen=True)
class Work:
    title: str
    family: str | None = None
    function: str | None = None
    """Ours, for work in memory. Without it, the work is the `segcert` program as a whole process."""
    peers: tuple[Peer, ...] = ()
    images: int | None = None
    """So many of the workload's, repeated if need be. By default all of them."""
    rounds: int = 3
    explain: tuple[str, ...] | None = None
    """The options of `segcert explain`, if that is the work. Its rival is `segcert score`."""

    def command(self, folder: Path) -> list[str]:
        if self.function:
            return _call(self.function, folder)
        if self.family is None:
            return [*SEGCERT, "--help"]
        suffix = ".json" if self.family in ("instance", "panoptic") else ""
        inputs = [self.family, f"{folder}/gt{suffix}", f"{folder}/pred{suffix}", "--json"]
        return [*SEGCERT, *(["score"] if self.explain is None else ["explain", *self.explain]), *inputs]


def _call(function: str, folder: Path) -> list[str]:
    return [sys.executable, "-m", "benchmarks.child", function, str(folder)]


_HOTCOCO = {
    name: Peer("hotcoco", "hotcoco", f"programs:hotcoco_{name}")
    for name in ("semantic", "instance", "panoptic")
}

WORKS = {
    "counting": Work(
        "Counting label maps in memory",
        "semantic",
        "counting:segcert",
        (
            Peer("hotcoco", "hotcoco", "counting:hotcoco"),
            Peer("bincount", "numpy", "counting:bincount"),
            Peer("only reading the bytes", "numpy", "counting:reading"),
        ),
        images=50,
    ),
    "noise": Work(
        "Counting pure noise in memory",
        "semantic",
        "counting:segcert_on_noise",
        (
            Peer("hotcoco", "hotcoco", "counting:hotcoco_on_noise"),
            Peer("bincount", "numpy", "counting:bincount_on_noise"),
        ),
        images=50,
    ),
    "pixel-ap": Work(
        "Pixel AP in memory",
        "probability",
        "pixel_ap:segcert",
        (
            Peer("scikit-learn", "scikit-learn", "pixel_ap:scikit_learn", slow=True),
            Peer("torchmetrics", "torchmetrics", "pixel_ap:torchmetrics", tolerance=1e-5, slow=True),
        ),
    ),
    "hd95": Work(
        "HD95 on volumes in memory",
        "contour",
        "hd95:segcert",
        (
            Peer("surface-distance", "surface-distance", "hd95:surface_distance"),
            Peer("MONAI", "monai", "hd95:monai", tolerance=1e-5, slow=True),
            Peer("MedPy", "medpy", "hd95:medpy", slow=True),
        ),
        images=2,
    ),
    **{
        name: Work(
            f"Matching {count} cells on {side} × {side} in memory",
            function=f"objects:segcert_{name}",
            peers=(Peer("StarDist", "stardist", f"objects:stardist_{name}", tolerance=1e-6, slow=True),),
        )
        for name, count, side in (("cells", "8 × 1,000", 1024), ("tissue", "8,000", 2896))
    },
    "lesions": Work(
        "Lesion-wise Dice and HD95 of a 240 × 240 × 155 case in memory",
        function="objects:segcert_lesions",
        peers=(Peer("SciPy and surface-distance", "surface-distance", "objects:scipy_lesions", slow=True),),
    ),
    "small": Work(
        "`score semantic`",
        "semantic",
        peers=(Peer("importing NumPy and Pillow", "pillow", "import numpy, PIL.Image"), _HOTCOCO["semantic"]),
        images=10,
        rounds=9,
    ),
    **{name: Work(f"`score {name}`", name, peers=(peer,)) for name, peer in _HOTCOCO.items()},
    "instance-large": Work(
        "`score instance`", "instance", peers=(_HOTCOCO["instance"],), images=50_000, rounds=1
    ),
    "instance-official": Work(
        "`score instance`",
        "instance",
        peers=(Peer("pycocotools", "pycocotools", "programs:pycocotools", slow=True),),
        images=500,
    ),
    "panoptic-official": Work(
        "`score panoptic`",
        "panoptic",
        peers=(Peer("official PQ script", "cityscapesscripts", "programs:official_panoptic", slow=True),),
        images=500,
    ),
    "explain": Work("`explain semantic`", "semantic", explain=()),
    # So coarse a figure matches however many images are used, and every protocol is still tried.
    "explain-reported": Work("`explain semantic --reported`", "semantic", explain=("--reported", "miou=0.7")),
    "help": Work("`segcert --help`"),
}
