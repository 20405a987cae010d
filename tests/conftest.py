from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from segcert.conformance.cli import main
from segcert.optimized.jit import ENDLESS, job_of

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The public data and tables. Tests that use it carry the marker `shared`."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    assert folder.is_dir(), f"{folder} is missing"
    return folder


@pytest.fixture
def cli(capsys):
    """Run the program in this process, and give its exit code, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(each) for each in arguments])
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(params=[0, ENDLESS], ids=["numpy", "kernels"])
def either_way(request):
    """Run the test as part of a job that repays no kernel, and of one that repays all."""
    with job_of(request.param):
        yield
