"""The project's checks. `nox` runs the default ones, and `nox --list` names the rest."""

from pathlib import Path

import nox

nox.options.sessions = ["lint", "types", "imports", "tests", "wheel"]

# The linters are pinned, so that a new rule does not fail code that has not changed.
RUFF = "ruff==0.17.8"
MYPY = "mypy==2.5.0"
TORCH = "torch==2.13.0"

FLOOR_TESTS = (
    "optimized/readers",
    "optimized/test_coco_files.py",
    "optimized/test_dense_agreement.py",
    "optimized/test_jit.py",
    "optimized/test_json_arrays.py",
    "conformance/cli",
    "conformance/scoring",
    "conformance/audit/test_command.py",
    "conformance/audit/test_pdf.py",
    "conformance/audit/test_readers.py",
    "conformance/audit/test_sources.py",
    "conformance/families/test_scikit_learn.py",
    "conformance/gate/test_history.py",
    "conformance/gate/test_logs.py",
    "conformance/gate/test_plugin.py",
)


def install_project(session: nox.Session, *tools: str) -> None:
    # Compiling only the modules that are imported, and keeping them, saves minutes.
    session.env["PYTHONDONTWRITEBYTECODE"] = ""
    session.install("--no-compile", "-e", ".[dask,oracles]", *tools)


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all code."""
    session.install(RUFF)
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")


@nox.session
def types(session: nox.Session) -> None:
    """Run strict mypy on the source."""
    install_project(session, MYPY, "scipy-stubs")
    session.run("mypy")


@nox.session
def imports(session: nox.Session) -> None:
    """Check that imports run one way, and that the two implementations stay apart."""
    session.install("import-linter>=2.18")
    session.install("--no-deps", ".")
    session.run("lint-imports", "--no-cache")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the default tests and the doctests."""
    install_project(session, "pytest-xdist")
    session.run("pytest", "-n", "auto", "--dist", "worksteal", *session.posargs)


@nox.session
def wheel(session: nox.Session) -> None:
    """Build the wheel through the sdist, install it alone, and run it from another folder."""
    session.install("build")
    folder = Path(session.create_tmp()).resolve()
    session.run("python", "-m", "build", "--outdir", str(folder), silent=True)
    session.install(*map(str, folder.glob("*.whl")))
    session.chdir(folder)
    session.run("segcert", "certify", "--metric", "miou")
    session.run("segcert", "verify", "segcert-report/report.json")


@nox.session
def floors(session: nox.Session) -> None:
    """Install the lowest declared version of each dependency, and run tests that use them all."""
    session.env["PYTHONDONTWRITEBYTECODE"] = ""
    # Another Numba would replace the kernels that are cached beside the source.
    session.env["NUMBA_CACHE_DIR"] = str((session.cache_dir / "floors").resolve())
    session.install("uv")
    session.run_install("uv", "pip", "install", "--resolution", "lowest-direct", "-e", ".[all]")
    session.run("pytest", *(session.posargs or (f"tests/{each}" for each in FLOOR_TESTS)))


@nox.session
def shared(session: nox.Session) -> None:
    """Run the tests that read the public data and tables in ../shared."""
    install_project(session, "pytest-xdist")
    session.run("pytest", "-n", "auto", "-m", "shared", *session.posargs)


@nox.session
def slow(session: nox.Session) -> None:
    """Run the long sweeps, and the tests that need torch."""
    install_project(session, "pytest-xdist", TORCH, "stardist==0.9.2")
    session.install("--no-deps", "lvis==0.5.3")
    session.run(
        "pytest", "-n", "auto", "--dist", "worksteal", "--durations", "20", "-m", "slow", *session.posargs
    )


@nox.session
def mutation(session: nox.Session) -> None:
    """Count the mutants of the engine, the gate and the audit that their own tests catch."""
    install_project(session, "cosmic-ray==8.9.0", "pytest-cov")
    session.run("python", "tools/mutation.py", *session.posargs)


@nox.session
def drift(session: nox.Session) -> None:
    """Recompute the golden fixtures with the newest oracles, and fail if any has moved."""
    install_project(session)
    session.run("pytest", "tests/fixtures/test_drift.py")


@nox.session
def atlas(session: nox.Session) -> None:
    """Certify the pinned libraries, and write docs/atlas.md."""
    session.install(TORCH)
    session.install("-e", ".", "-r", "tools/atlas-requirements.txt")
    session.install("--no-deps", "visin-fusion==0.7.0")
    session.run("python", "tools/atlas.py", *session.posargs)


@nox.session
def benchmark(session: nox.Session) -> None:
    """Time segcert beside its peers."""
    session.install(TORCH)
    install_project(session, "-r", "benchmarks/requirements.txt")
    session.run("python", "-m", "benchmarks", *session.posargs)
