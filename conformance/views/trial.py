"""The figures of `certify --on`, for every view of a report."""

from segcert.conformance.model.report import Trial
from segcert.conformance.views.terminal import figure

HEADER = ("on your files", "the code gives", "its conventions give", "standard gives")


def rows(trial: Trial) -> list[list[str]]:
    """Values by class are listed where they disagree, or where the code gives nothing else."""
    alone = all(each.metric.endswith("[]") for each in trial.figures)
    found = []
    for each in trial.figures:
        columns = [each.observed, each.expected, each.standard]
        if not each.metric.endswith("[]"):
            found.append([each.metric, *(figure(v) for v in columns if not isinstance(v, list))])
            continue
        lists = [v if isinstance(v, list) else [] for v in columns]
        for at in range(max(map(len, lists))):
            cells = [figure(values[at] if at < len(values) else None) for values in lists]
            if cells[1] != "-" and (alone or cells[0] != cells[1]):
                found.append([f"{each.metric[:-2]}[{at}]", *cells])
    return found


def sentences(trial: Trial) -> list[str]:
    images = f"{trial.images} image{'s' * (trial.images != 1)}"
    if trial.images < trial.of:
        images = f"the first {trial.images} of {trial.of} images (one call holds no more)"
    how = {
        "set": f"It was given {images} together",
        "image": f"These are its means over {images}, given one at a time",
        "mask": f"These are means over {trial.calls} masks, one for each class in each of {images}",
    }[trial.by]
    told = [how + (f", with {trial.dtype} labels." if trial.dtype and trial.by != "mask" else ".")]
    if trial.errors:
        told.append(f"It gave no value in {trial.errors} of {trial.calls} calls: {trial.error}")
    if trial.errors < trial.calls:
        differing = {each.metric.removesuffix("[]"): 0 for each in trial.figures if not each.agrees}
        told.append(
            f"On these files its {', '.join(differing)} is not what its conventions should give."
            if differing
            else "On these files, what it gives is what its conventions should give."
        )
    return told + [f"Warning: {each}" for each in trial.warnings]
