"""Built-in candidates. Each file stands alone, because it runs in the candidate's interpreter."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Adapter:
    """A function or class, with the documented signature, that calls one library."""

    distribution: str
    library: str
    """The module that must be importable."""
    entry: str
    """Its name in the file of this folder that is named after the distribution."""
    metrics: tuple[str, ...]
    calls: str
    """What it calls, for the atlas."""
    without: frozenset[str] = frozenset()
    """Traits of inputs that the library's interface cannot express."""
    file: str = ""

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.file or self.distribution.replace('-', '_')}.py")


ADAPTERS: dict[str, Adapter] = {}
