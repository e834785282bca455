import pytest
from hypothesis import HealthCheck, settings

import smtl
from tests.support import SAMPLES, needs

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """h5py has no wheel for the newest Python, so a test that meets an HDF5 file there skips."""
    try:
        return (yield)
    except smtl.Error as error:
        if "needs h5py" in error.message:
            needs("h5py")
        raise


@pytest.fixture
def robots():
    """A session with the manual's two sets."""
    return smtl.Session(agent=SAMPLES / "agent.csv", random=SAMPLES / "random.csv")
