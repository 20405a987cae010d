"""Read the tabulars of a LaTeX source, with the macros that it defines."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeAlias

from pylatexenc import latex2text, latexwalker
from pylatexenc.macrospec import MacroSpec

from segcert.conformance.audit.readers.spans import Span, lay_out
from segcert.conformance.audit.table import Table, row_of

Node: TypeAlias = Any
Definitions: TypeAlias = dict[str, tuple[int, str]]

# Macros whose last argument is their text, and macros that print nothing, by their arguments.
_WRAPPERS = {
    "{{{": "multicolumn",
    "[{[{[{": "multirow",
    "[{{": "rotatebox textcolor colorbox parbox raisebox scalebox",
    "[{": "makecell thead shortstack",
    "{{": "href adjustbox",
}
_SILENT = {
    "[{": "cellcolor rowcolor color footnote arrayrulecolor rule includegraphics",
    "*[[{": "cite citep citet",
    "{": "cline hhline phantom hphantom vphantom label ref tnote noalign sout Xhline",
    "*{": "hspace vspace",
    "{{": "fontsize setlength",
    "{{{": "specialrule",
    "[": "toprule midrule bottomrule addlinespace footnotemark hdashline",
}
_ARGUMENTS = {
    name: spec for kinds in (_WRAPPERS, _SILENT) for spec, names in kinds.items() for name in names.split()
}
_SILENT_NAMES = {name for names in _SILENT.values() for name in names.split()}

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"
_TABULAR = r"(?:tabular[xy*]?|longtable|tabu|NiceTabular|tblr)"
_EDGE = re.compile(
    rf"\\begin\{{{_TABULAR}\}}(?:\s*(?:\[[^\]]*\]|{_GROUP}(?=\s*[\[{{])))*?\s*{_GROUP}(?!\{{)|\\end\{{{_TABULAR}\}}"
)
_DEFINITION = re.compile(
    rf"\\(?:(?:re)?newcommand|providecommand|def)\*?\s*\{{?\\([A-Za-z]+)\}}?\s*(?:\[(\d)\]|(?:#(\d))*)\s*({_GROUP})"
)
_CAPTION = re.compile(rf"\\caption(?:of\{{table\}})?\*?(?:\[[^\]]*\])?\s*({_GROUP})")
# The parser has no form for an argument in round brackets.
_PARTIAL_RULE = re.compile(r"\\c(?:midrule|dashline)\s*(?:\[[^\]]*\])?(?:\([^)]*\))?\s*\{[^}]*\}")
_COMMENT = re.compile(r"(?<!\\)((?:\\\\)*)%.*")
_QUOTED_MEAN = re.compile(r"\b(mean(?: IoU)?|average|mIoU)(?: of| is)?[ :=]+(\d+\.\d+)", re.IGNORECASE)
_DEEPEST_MACRO = 4


@cache
def _context() -> Any:
    context = latexwalker.get_default_latex_context_db()
    context.add_context_category("tables", [MacroSpec(*each) for each in _ARGUMENTS.items()], prepend=True)
    return context


@cache
def _symbols() -> Any:
    return latex2text.LatexNodes2Text()


def _parse(source: str) -> list[Node]:
    return list(latexwalker.LatexWalker(source, _context(), tolerant_parsing=True).get_latex_nodes()[0])


def _arguments(node: Node) -> list[Node]:
    return [each for each in (node.nodeargd.argnlist if node.nodeargd else []) if each is not None]


def _text(node: Node) -> str:
    if isinstance(node, latexwalker.LatexCharsNode):
        return str(node.chars)
    if isinstance(node, latexwalker.LatexMacroNode):
        arguments = _arguments(node)
        if node.macroname in _SILENT_NAMES:
            return ""
        if node.macroname == "\\":
            return " "
        mark = {"textsuperscript": "^", "textsubscript": "_"}.get(node.macroname, "")
        return mark + _text(arguments[-1]) if arguments else mark or str(_symbols().node_to_text(node))
    if isinstance(node, latexwalker.LatexSpecialsNode):
        return str(_symbols().node_to_text(node))
    return _joined(getattr(node, "nodelist", []))


def _joined(nodes: list[Node]) -> str:
    text = ""
    for part in map(_text, nodes):
        # The arguments of a macro that is defined elsewhere must not run together into one figure.
        text += " " + part if text[-1:].isdigit() and part[:1].isdigit() else part
    return text


def latex_text(source: str) -> str:
    r"""What a fragment prints.

    >>> latex_text(r"\cellcolor{gray!20}$\mathbf{78.4}_{\pm 0.3}$")
    '78.4_±0.3'
    """
    return _joined(_parse(source))


def _expanded(source: str, definitions: Definitions) -> str:
    """The source with its own macros replaced, and its lines where they were."""

    def expand(call: re.Match[str]) -> str:
        count, body = definitions[call[1]]
        groups = re.findall(_GROUP, call[2])
        if len(groups) < count:
            return call[0]
        filled = re.sub(r"#([1-9])", lambda at: "".join(groups[int(at[1]) - 1 : int(at[1])])[1:-1], body)
        return filled + " " * (not groups) + "".join(groups[count:])

    for _ in range(_DEEPEST_MACRO if definitions else 0):
        source = re.sub(rf"\\({'|'.join(definitions)})(?![A-Za-z])((?:{_GROUP})*)", expand, source)
    return source


def _size(nodes: list[Node], macro: str) -> int:
    """The number of columns or rows that a cell spans."""
    found = re.search(
        rf"\\{macro}\s*(?:\[\w\])?\{{\s*(\d{{1,3}})", "".join(node.latex_verbatim() for node in nodes)
    )
    return int(found[1]) if found else 1


def _rows(body: str, first_line: int) -> Iterator[list[Span]]:
    row: list[Span] = []
    cell: list[Node] = []
    for node in [*_parse(body), None]:
        ends_row = node is None or getattr(node, "macroname", "") in ("\\", "tabularnewline")
        if not ends_row and getattr(node, "specials_chars", "") != "&":
            cell.append(node)
            continue
        line = first_line + body.count("\n", 0, node.pos if node else len(body.rstrip()))
        row.append(
            Span(row_of([_joined(cell)], line)[0], _size(cell, "multicolumn"), _size(cell, "multirow"))
        )
        cell = []
        if ends_row:
            if any(span.cell.text for span in row):
                yield row
            row = []


def _bodies(source: str) -> Iterator[tuple[int, int]]:
    """Where the content of each outermost tabular lies. Rows pasted without one count as one."""
    opened: list[int] = []
    for edge in _EDGE.finditer(source):
        if edge[0].startswith(r"\begin"):
            opened.append(edge.end())
        elif opened and (start := opened.pop()) and not opened:
            yield start, edge.start()
    if opened:
        yield opened[0], len(source)
    elif (
        not _EDGE.search(source)
        and len(rows := list(re.finditer(r"^.*&.*\\\\.*$", source, re.MULTILINE))) > 1
    ):
        yield rows[0].start(), rows[-1].end()


def _caption(source: str, start: int, end: int) -> str:
    opening = max(source.rfind(r"\begin{table", 0, start), source.rfind(r"\begin{subtable", 0, start))
    closing = source.find(r"\end{table", max(opening, 0))
    captions = list(_CAPTION.finditer(source, opening, closing)) if opening >= 0 and end <= closing else []
    nearest = min(captions, key=lambda each: max(start - each.end(), each.start() - end), default=None)
    return " ".join(latex_text(nearest[1]).split()) if nearest else ""


def _quoted_mean(title: str, line: int) -> Iterator[Table]:
    """A mean that only the caption gives, as a table whose one row bears the caption's name."""
    quoted = _QUOTED_MEAN.findall(title)
    if len(quoted) == 1:
        heading, figure = quoted[0]
        yield Table([row_of(["", heading], line), row_of([title, figure], line)], title)


def read_latex(lines: list[str]) -> list[Table]:
    if not any("&" in line for line in lines):
        return []
    source = "\n".join(_COMMENT.sub(r"\1", line) for line in lines)
    source = re.sub(
        r"\\iffalse\b.*?\\fi\b|\\begin\{comment\}.*?\\end\{comment\}",
        lambda hidden: "\n" * hidden[0].count("\n"),
        source,
        flags=re.DOTALL,
    )
    definitions = {
        name: (int(count or last or 0), " ".join(body[1:-1].split()))
        for name, count, last, body in _DEFINITION.findall(source)
        if name not in _ARGUMENTS
    }
    tables = []
    for start, end in _bodies(source):
        first, last = source.count("\n", 0, start), source.count("\n", 0, end)
        body = _PARTIAL_RULE.sub("", _expanded(source[start:end], definitions))
        # A tabular inside a cell only breaks its lines.
        body = _EDGE.sub(lambda edge: "{" if edge[0].startswith(r"\begin") else "}", body)
        if rows := lay_out(list(_rows(body, first + 1)), placeholders=True):
            remark = lines[first - 1].strip() if first and lines[first - 1].lstrip().startswith("%") else ""
            title = _caption(source, start, end) or ("" if "\\" in remark else remark.lstrip("% "))
            tables += [*_quoted_mean(title, first + (not remark)), Table(rows, title)]
        lines[first : last + 1] = [""] * (last + 1 - first)
    return tables
