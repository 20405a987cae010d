"""The views of a training history: terminal and HTML."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from segcert.conformance.families.plots import plot_label
from segcert.conformance.gate.history import Curve, History
from segcert.conformance.model.documents import StrPath, to_json, write_files
from segcert.conformance.views.terminal import figure, say, table
from segcert.optimized.errors import some

_BARS = "▁▂▃▄▅▆▇█"
_PLOTTED_CLASSES = 20


def _label(name: str | None) -> str:
    return "(overall)" if name is None else name


def _headline(history: History) -> str:
    value = figure(history.best_value)
    return f"The best validation {history.metric} is {value}, in {history.unit} {history.best_epoch}."


def _notes(history: History) -> list[str]:
    used = [
        f"{some(names)} for {split}"
        for split, key in (("validation", "val"), ("training", "train"))
        if (names := history.columns.get(key))
    ]
    return [f"Columns used: {'; '.join(used)}."] * bool(used) + history.notes


def _tables(history: History) -> Iterator[tuple[str, Sequence[str], list[list[str]]]]:
    yield (
        "Validation turned down while training still rose",
        ("class", f"after {history.unit}", "validation lost", "training gained"),
        [[_label(t.name), str(t.epoch), figure(t.val_loss), figure(t.train_gain)] for t in history.turns],
    )
    yield (
        f"Recall far exceeds precision at the best {history.unit}",
        ("class", "precision", "recall"),
        [[each.name, figure(each.precision), figure(each.recall)] for each in history.overpredicted],
    )
    yield (
        "Training's lead over validation",
        ("class", f"at the best {history.unit}", "at the last"),
        [[_label(each.name), figure(each.at_best), figure(each.at_last)] for each in history.gaps],
    )


def _sparklines(curve: Curve) -> Iterator[str]:
    known = [value for value in (*curve.train, *curve.val) if value is not None and value < float("inf")]
    low, span = min(known, default=0), max(known, default=0) - min(known, default=0) or 1
    step = -(-len(curve.val) // 70)
    for split, values in (("train", curve.train), ("val", curve.val)):
        bars = (" " if v is None else _BARS[round(7 * min((v - low) / span, 1))] for v in values[::step])
        yield f"{split:6}{''.join(bars)}"


def show(history: History) -> None:
    say(_headline(history), "bold")
    say("\n".join(_sparklines(history.curves[0])))
    for title, header, rows in _tables(history):
        say(f"\n{title}{'' if rows else ': none found'}", "bold")
        if rows:
            table(header, rows)
    for note in _notes(history):
        say(note)


def _plot(history: History, curves: Sequence[Curve], columns: int, height: float) -> str:
    from segcert.conformance.families.plots import new_plot
    from segcert.conformance.views.html import plot_source

    rows, turns = -(-len(curves) // columns), {each.name: each.epoch for each in history.turns}
    plot = new_plot(10, height * rows)
    for place, curve in enumerate(curves, 1):
        axes = plot.add_subplot(rows, columns, place)
        for split, values in (("training", curve.train), ("validation", curve.val)):
            points = [(epoch, v) for epoch, v in zip(history.epochs, values, strict=True) if v is not None]
            axes.plot(
                [epoch for epoch, _ in points], [v for _, v in points], label=split, marker=".", markersize=4
            )
        axes.axvline(history.best_epoch, color="grey", linestyle="dashed", label=f"best {history.unit}")
        if curve.name in turns:
            axes.axvspan(turns[curve.name], history.epochs[-1], color="red", alpha=0.08, label="overfitting")
        axes.set(title=plot_label(curve.name or history.metric), xlabel=history.unit)
        axes.grid(alpha=0.3)
        if curve.name is None:
            axes.legend(fontsize=8)
    return plot_source(plot)


def write_history(history: History, folder: Path, inputs: Iterable[StrPath]) -> None:
    from segcert.conformance.views.html import render

    worst_first = dict.fromkeys([*(t.name for t in history.turns), *(gap.name for gap in history.gaps)])
    order = {name: at for at, name in enumerate(worst_first)}
    classes = sorted(history.curves[1:], key=lambda each: order.get(each.name, len(order)))[:_PLOTTED_CLASSES]
    page = render(
        "history.html",
        history=history,
        notes=_notes(history),
        headline=_headline(history),
        tables=list(_tables(history)),
        overall=_plot(history, history.curves[:1], 1, 3.6),
        by_class=_plot(history, classes, 4, 2.2) if classes else None,
        shown=len(classes),
    )
    write_files({folder / "history.json": to_json(history), folder / "history.html": page}, inputs)
