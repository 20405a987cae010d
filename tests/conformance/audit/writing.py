"""Write a grid of texts in each format that the audit reads."""

import segcert


def markdown(grid):
    header, *body = (f"| {' | '.join(row)} |" for row in grid)
    return "\n".join([header, "|" + "---|" * len(grid[0]), *body]) + "\n"


def latex(grid):
    rows = "".join(" & ".join(row).replace("%", r"\%") + " \\\\ \\hline\n" for row in grid)
    return f"\\begin{{tabular}}{{{'c' * len(grid[0])}}}\n{rows}\\end{{tabular}}\n"


def html(grid):
    return (
        "<table>\n" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>\n" for row in grid) + "</table>\n"
    )


def separated(separator):
    return lambda grid: "".join(separator.join(row) + "\n" for row in grid)


def german_csv(grid):
    return "Results\n\n" + separated(";")(grid).replace(".", ",")


def boxed(grid):
    header, *body = (f"│ {' │ '.join(row)} │" for row in grid)
    return "\n".join(["┌────┐", header, "├────┤", *body, "└────┘"]) + "\n"


def aligned(grid):
    return "".join("12:00:01 INFO " + "".join(text.rjust(24) for text in row) + "\n" for row in grid)


FORMATS = {
    "table.md": markdown,
    "table.tex": latex,
    "table.html": html,
    "table.csv": separated(","),
    "table.tsv": separated("\t"),
    "german.csv": german_csv,
    "boxed.log": boxed,
    "aligned.log": aligned,
    "commas.log": separated(", "),
}


def transposed(grid):
    return [list(column) for column in zip(*grid, strict=True)]


def claims_of(folder, text, name="table.md"):
    """The claims about a text; none if nothing in it could be checked."""
    path = folder / name
    path.write_text(text, encoding="utf-8")
    try:
        return segcert.audit(path).claims
    except segcert.InputError as error:
        if "nothing was checked" not in str(error):
            raise
        return []
