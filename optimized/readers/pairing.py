"""Find the prediction that belongs to each truth, by relative path."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from segcert.optimized.errors import some
from segcert.optimized.formats.files import File
from segcert.optimized.readers.affixes import matched
from segcert.optimized.readers.label_maps import Given, Item
from segcert.reference.datasets import FileNames
from segcert.reference.errors import InputError

LABEL_FORMS = (
    *(".png", ".tif", ".tiff", ".bmp", ".gif", ".npy", ".npz", ".mat"),
    *(".nii", ".nii.gz", ".seg.nrrd", ".nrrd", ".nhdr", ".mha", ".mhd"),
)
# Listed so that they are refused. Passing over them would quietly score a part of the data set.
_OTHER_FORMS = (
    *(".jpg", ".jpeg", ".jp2", ".jxl", ".webp", ".avif", ".heic", ".pbm", ".pgm", ".ppm", ".tga", ".exr"),
    *(".pt", ".pkl", ".h5", ".mgz", ".dcm"),
)
# Slicer keeps its segmentation beside the scan, and nnU-Net its probabilities beside the labels.
_RANKS = {".seg.nrrd": -1, ".npz": 2, ".mat": 2}
_UNREADABLE = 3
_MASK_OF = re.compile(r"(.+?)(?:_cp)?[-_./](?:masks?|labels?|seg|segmentation|gt|pred)", re.IGNORECASE)
_LITTER = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


@dataclass(frozen=True)
class Pair:
    name: str
    """The truth's path within its folder, without the extension."""
    truth: Item
    pred: Item


class Pairing(NamedTuple):
    pairs: list[Pair]
    warnings: list[str]
    left_out: list[str]
    """The truths without a prediction, which only a subset may have."""


@dataclass(frozen=True)
class _Entry:
    name: str
    item: Item
    rank: int = 0
    """Of several entries with one name, those of the lowest rank count."""
    relative_path: str = ""


@dataclass(frozen=True)
class Listing:
    """What was passed as truth or as prediction."""

    role: str
    given: Any
    forms: Sequence[str]
    file_names: FileNames
    renumbered: bool
    """Whether the data set's own label map applies, which decides among the files of one image."""

    @property
    def path(self) -> Path | None:
        return Path(self.given) if isinstance(self.given, str | os.PathLike) else None

    def __str__(self) -> str:
        return str(self.path or self.role)


def pair_up(truth: Listing, pred: Listing, *, subset: bool = False) -> Pairing:
    """The pairs in order of name, and warnings about what was left over."""
    truths, preds = _entries(truth, pred.path), _entries(pred, truth.path)
    if all(side.path and not side.path.is_dir() for side in (truth, pred)):
        return Pairing([Pair(truths[0].name, truths[0].item, preds[0].item)], [], [])
    true_photos, other_photos = _photos(truths, preds), _photos(preds, truths)
    truths, preds = _without(truths, true_photos), _without(preds, other_photos)
    (wanted, unused_truths), (offered, unused_preds) = _chosen(truths), _chosen(preds)
    partners = _partners(wanted, offered)
    if not partners and not _needs_cityscapes(wanted[0], pred):
        partners = _partners_but_for_affixes(wanted, offered)
    missing = [entry for entry in wanted if entry.name not in partners]
    taken = {entry.name for entry in partners.values()}
    surplus = [entry for entry in offered if entry.name not in taken]
    if missing and not (subset and partners):
        raise InputError(_missing(missing, surplus, len(wanted), pred))
    warnings = []
    if missing:
        warnings.append(
            f"Only a subset is scored: {len(missing):,} of the {len(wanted):,} cases have no prediction and "
            f"were left out ({_files(missing)})."
        )
    if renamed := [name for name, other in partners.items() if _unlike(name, other.name)]:
        warnings.append(
            "Files were paired by the part that their names share, "
            f"such as {renamed[0]} with {partners[renamed[0]].name}."
        )
    if surplus:
        warnings.append(f"Predictions without a truth were not scored: {_files(surplus)}.")
    expected = {entry.name for entry in preds if entry.rank == _RANKS[".npz"]}
    unused_preds = [entry for entry in unused_preds if entry.name not in expected]
    if unused := [entry for entry in unused_truths + unused_preds if entry.rank == _UNREADABLE]:
        warnings.append(f"Files were passed over for a readable one of the same name: {_files(unused)}.")
    if photos := true_photos + other_photos:
        warnings.append(f"Files beside a mask of their name were taken for photos: {_files(photos)}.")
    pairs = [
        Pair(entry.name, entry.item, partners[entry.name].item) for entry in wanted if entry.name in partners
    ]
    return Pairing(pairs, warnings, [entry.name for entry in missing])


def _files(entries: list[_Entry]) -> str:
    return some([entry.relative_path or entry.name for entry in entries])


def _entries(side: Listing, other: Path | None) -> list[_Entry]:
    root = side.path
    if isinstance(side.given, str) and not side.given:
        raise InputError(f"The path of the {side.role} is empty. Give a file or a folder.")
    if root is None:
        entries = _passed(side)
    elif os.path.isdir(root):
        found = (_file_entry(path, root, side) for path in _walk(root, other and other.resolve(), ()))
        entries = [entry for entry in found if entry]
    elif os.path.exists(root):
        entries = [_file_entry(root, root.parent, side) or _Entry(root.stem, File(root))]
    else:
        raise InputError(f"{root} does not exist. Give the {side.role} as a file or a folder.")
    if not entries:
        forms = f" Its files must end in {', '.join(side.forms)}." if root else ""
        raise InputError(f"{side} holds no images, so there is nothing to score.{forms}")
    return sorted(entries, key=lambda entry: (entry.name, entry.rank, str(entry.item)))


def _passed(side: Listing) -> list[_Entry]:
    """A mapping is named by its keys, and a sequence by position."""
    if not hasattr(side.given, "__len__") or getattr(side.given, "ndim", 1) == 0:
        raise InputError(f"{side} must be a path, an array, a list or a mapping, not {side.given!r:.60}.")
    digits = len(str(len(side.given) - 1))
    keyed = isinstance(side.given, Mapping)
    return [
        _Entry(
            str(key) if keyed else f"{key:0{digits}}",
            File(value) if isinstance(value, str | os.PathLike) else Given(f"{side.role}[{key!r}]", value),
        )
        for key, value in (side.given.items() if keyed else enumerate(side.given))
    ]


def _walk(folder: Path, other: Path | None, above: tuple[Path, ...]) -> Iterator[Path]:
    """The files below a folder, through links but not in circles, and not into the other side's folder."""
    real = folder.resolve()
    if real in above or (above and real == other):
        return
    try:
        with os.scandir(folder) as listing:
            children = [(child.name, child.is_dir()) for child in listing]
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}. Check its permissions.") from None
    for name, is_folder in children:
        if not name.startswith(".") and name not in _LITTER:
            yield from _walk(folder / name, other, (*above, real)) if is_folder else [folder / name]


def _file_entry(path: Path, root: Path, side: Listing) -> _Entry | None:
    lower, naming = path.name.lower(), side.file_names
    form = next((form for form in (*LABEL_FORMS, *_OTHER_FORMS) if lower.endswith(form)), None)
    stem = path.name[: -len(form or "")]
    if form is None or naming.is_companion(stem):
        return None
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, which may never end. Save the image as a file.")
    rank = _RANKS.get(form, int(naming.is_renumbered(stem) == side.renumbered))
    relative = "/".join(path.parts[len(root.parts) :])
    name = naming.image_name(relative[: -len(form)])
    return _Entry(
        unicodedata.normalize("NFC", name), File(path), rank if form in side.forms else _UNREADABLE, relative
    )


def _photos(entries: list[_Entry], others: list[_Entry]) -> list[_Entry]:
    """Roboflow keeps NAME beside NAME_mask, and BraTS NAME_flair beside NAME_seg.

    Files that pair as they are, together with their mask, are label maps too.
    """
    masks = {found[1]: each.name for each in entries if (found := _MASK_OF.fullmatch(each.name))}
    paired = {each.name for each in others}

    def is_photo(entry: _Entry) -> bool:
        name = entry.name
        unpaired = entry.rank == _UNREADABLE or name not in paired
        if name in masks:
            return unpaired or masks[name] not in paired
        cases = (name[: cut.start()] for cut in re.finditer("[-_./]", name))
        return unpaired and not _MASK_OF.match(name) and any(case in masks for case in cases)

    return [*filter(is_photo, entries)] if masks else []


def _without(entries: list[_Entry], gone: list[_Entry]) -> list[_Entry]:
    ids = set(map(id, gone))
    return [entry for entry in entries if id(entry) not in ids]


def _chosen(entries: list[_Entry]) -> tuple[list[_Entry], list[_Entry]]:
    """One entry for each name, and those that lost to it."""
    best: dict[str, _Entry] = {}
    for entry in entries:
        rival = best.setdefault(entry.name, entry)
        if rival is not entry and rival.rank == entry.rank:
            raise _ambiguous(rival, entry)
    return list(best.values()), [entry for entry in entries if best[entry.name] is not entry]


def _partners(truths: list[_Entry], preds: list[_Entry]) -> dict[str, _Entry]:
    """Equal names pair first. Letter case is disregarded only among those that remain."""
    spare = {entry.name: entry for entry in preds}
    partners = {entry.name: spare.pop(entry.name) for entry in truths if entry.name in spare}
    alike: dict[str, list[_Entry]] = {}
    for entry in spare.values():
        alike.setdefault(entry.name.casefold(), []).append(entry)
    claimed: dict[str, _Entry] = {}
    for entry in truths:
        key = entry.name.casefold()
        if entry.name in partners or key not in alike:
            continue
        if len(alike[key]) > 1:
            raise _ambiguous(*alike[key][:2])
        if claimed.setdefault(key, entry) is not entry:
            raise _ambiguous(claimed[key], entry)
        partners[entry.name] = alike[key][0]
    return partners


def _partners_but_for_affixes(truths: list[_Entry], preds: list[_Entry]) -> dict[str, _Entry]:
    """For files of which no two have the same name."""
    if not all(entry.relative_path for entry in truths + preds):
        return {}
    by_name = {entry.name: entry for entry in preds}
    return {
        truth: by_name[pred] for truth, pred in matched([each.name for each in truths], [*by_name]).items()
    }


def _unlike(truth: str, pred: str) -> bool:
    """Whether neither name holds the other, as with `train_1` and `test_1`, which may be two images."""
    return truth.casefold() not in pred.casefold() and pred.casefold() not in truth.casefold()


def _ambiguous(first: _Entry, second: _Entry) -> InputError:
    return InputError(
        f"{first.item} and {second.item} both stand for the image {first.name}, so the pairing is ambiguous. "
        "Remove or rename one of them."
    )


def _needs_cityscapes(truth: _Entry, pred: Listing) -> bool:
    """Without their preset, such files would be scored with all 34 label ids as classes."""
    return bool(re.search("_gt(Fine|Coarse)_", str(truth.item))) and pred.file_names == FileNames()


def _missing(missing: list[_Entry], surplus: list[_Entry], total: int, pred: Listing) -> str:
    message = f"{missing[0].item} has no prediction in {pred}"
    message += f", nor have {len(missing) - 1} more of the {total} images. " if missing[1:] else ". "
    if _needs_cityscapes(missing[0], pred):
        return message + "These look like Cityscapes files: add --protocol cityscapes."
    if surplus:
        return message + f"Files pair by relative path, and {surplus[0].item} has no truth: is it misnamed?"
    return message + (
        "Leaving an image out would change the score: add its prediction or, to score one fold, add --subset."
    )
