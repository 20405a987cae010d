"""JUnit XML, as CI servers read it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from segcert.conformance.model.text import printable


class Entry(NamedTuple):
    name: str
    outcome: Literal["passed", "failure", "skipped"]
    message: str = ""


def _text(text: str) -> str:
    """XML has no way to hold control characters, not even escaped."""
    return printable(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def junit(suite: str, entries: Sequence[Entry]) -> str:
    counts = {
        "tests": str(len(entries)),
        "failures": str(sum(each.outcome == "failure" for each in entries)),
        "errors": "0",
        "skipped": str(sum(each.outcome == "skipped" for each in entries)),
    }
    root = ElementTree.Element("testsuites", counts)
    group = ElementTree.SubElement(root, "testsuite", counts, name=_text(suite))
    for each in entries:
        case = ElementTree.SubElement(group, "testcase", classname=_text(suite), name=_text(each.name))
        if each.outcome != "passed":
            message = _text(each.message)
            ElementTree.SubElement(case, each.outcome, message=message.partition("\n")[0]).text = message
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
