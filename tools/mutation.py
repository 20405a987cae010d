"""Try a seeded sample of cosmic-ray's mutants on a copy of the project, and print those that the tests miss.

Usage: mutation.py [COUNT [SEED [FOLDER...]]], with COUNT mutants for each folder.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import chain
from pathlib import Path
from random import Random

from cosmic_ray import plugins
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from coverage import CoverageData

ROOT = Path(__file__).parents[1]
TESTS = {"engine": ["engine", "gate/test_replay.py"], "gate": ["gate"], "audit": ["audit"]}


def sites(folder):
    """For each place in the source, the operators that apply there, with their occurrence in its file."""
    operators = [
        each() for each in map(plugins.get_operator, plugins.operator_names()) if not each.arguments()
    ]
    found = {}
    for path in sorted(folder.rglob("*.py")):
        nodes = list(ast_nodes(get_ast(path.read_text(encoding="utf-8"))))
        for operator in sorted(operators, key=lambda each: type(each).__name__):
            places = (place for node in nodes for place in operator.mutation_positions(node))
            for occurrence, (start, _) in enumerate(places):
                found.setdefault((path, start), []).append((operator, occurrence))
    return found


def passes(copy, *arguments, seconds=None):
    command = [sys.executable, "-m", "pytest", "-x", "-q", "-p", "no:cacheprovider", *arguments]
    environment = os.environ | {"PYTHONPATH": str(copy / "src")}
    try:
        status = subprocess.run(
            command, cwd=copy, env=environment, capture_output=True, timeout=seconds
        ).returncode
    except subprocess.TimeoutExpired:
        return False
    return status == 0


def tests_by_line(copy, name):
    """The tests that run each line, the narrowest first. A line that runs on import has all its file's."""
    tests = [f"tests/conformance/{each}" for each in TESTS[name]]
    if not passes(copy, f"--cov=conformance/{name}", "--cov-context=test", *tests):
        raise SystemExit(f"The tests of {name} fail without a mutant.")
    data = CoverageData(copy / ".coverage")
    data.read()
    lines = {path: data.contexts_by_lineno(path) for path in data.measured_files()}
    breadth = Counter(each for by_line in lines.values() for found in by_line.values() for each in found)

    def narrowest_first(contexts):
        ordered = sorted(set(contexts) - {""}, key=lambda each: (breadth[each], each))
        return list(dict.fromkeys(each.rpartition("|")[0] for each in ordered))

    def tests_of(path, line):
        by_line = lines[str(path.resolve())]
        # A statement over several lines may be counted on its first.
        found = by_line.get(line) or by_line[max(each for each in by_line if each < line)]
        return narrowest_first(chain(*by_line.values()) if "" in found else found) or narrowest_first(breadth)

    # A test that fails in this order, or cannot be named, would catch every mutant.
    if not passes(copy, *narrowest_first(breadth)):
        raise SystemExit(f"The tests of {name} fail without a mutant, when they are named one by one.")
    return tests_of


def survivors(copy, name, count, seed):
    started = time.monotonic()
    tests_of = tests_by_line(copy, name)
    seconds = 2 * (time.monotonic() - started)
    rng, places = Random(f"{seed} {name}"), sites(copy / "conformance" / name)
    for path, (line, column) in rng.sample(sorted(places), count):
        source = path.read_text(encoding="utf-8")
        mutant = mutate_code(source, *rng.choice(places[path, (line, column)]))
        path.write_text(mutant, encoding="utf-8")
        if passes(copy, *tests_of(path, line), seconds=seconds):
            yield f"{path.relative_to(copy)}:{line}: {mutant.splitlines()[line - 1].strip()}"
        path.write_text(source, encoding="utf-8")


def main(count="100", seed="0", *names):
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(ROOT, Path(scratch, "copy"), True, shutil.ignore_patterns(".*")))
        for name in names or TESTS:
            missed = 0
            for survivor in survivors(copy, name, int(count), seed):
                print(f"survived  {survivor}", flush=True)
                missed += 1
            print(f"{name}: {int(count) - missed} of {count} mutants caught", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
