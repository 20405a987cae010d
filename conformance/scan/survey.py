"""Look through every module once, on all cores if there are many."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from segcert.conformance.audit.document import Unread
from segcert.conformance.scan.finding import Definition, definitions
from segcert.conformance.scan.repository import Module, Repository
from segcert.optimized.forking import can_fork, in_processes
from segcert.optimized.threads import thread_count

_MODULES_A_JOB = 100


def survey(repository: Repository) -> list[Definition]:
    """All the metric code. A module that does not parse moves to the repository's `unread`."""
    modules = repository.modules
    jobs = [
        partial(_look, modules[at : at + _MODULES_A_JOB]) for at in range(0, len(modules), _MODULES_A_JOB)
    ]
    spread = len(jobs) > 2 and can_fork()
    done = in_processes(jobs, thread_count(None)) if spread else (job() for job in jobs)
    seen = dict(zip(modules, [each for job in done for each in job], strict=True))
    repository.modules = [module for module, each in seen.items() if not isinstance(each, Unread)]
    repository.unread += [each for each in seen.values() if isinstance(each, Unread)]
    return [found for module, each in seen.items() if each is True for found in definitions(module)]


def _look(modules: Sequence[Module]) -> list[bool | Unread]:
    """Whether each holds metric code. Copies are read, since syntax trees take too much memory to keep."""
    seen: list[bool | Unread] = []
    for module in map(replace, modules):
        try:
            found = definitions(module)
            module.check_syntax()
            seen.append(bool(found))
        except SyntaxError as error:
            seen.append(Unread(module.path, error.lineno or 1, f"it does not parse: {error.msg}"))
        except (ValueError, RecursionError, MemoryError) as error:
            seen.append(Unread(module.path, 1, f"it does not parse: {error}"))
    return seen
