import pytest

from tests.live.servers import Broker, Hook
from tests.live.watching import PERIOD_S
from tests.signals import in_a_row


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "arm.jdx"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def episode():
    """Eleven periods: j2 is cracked in the third to the sixth."""
    return in_a_row(("healthy", 2 * PERIOD_S), ("j2:crack", 4 * PERIOD_S), ("healthy", 5 * PERIOD_S))


@pytest.fixture(scope="session")
def episode_file(episode, tmp_path_factory):
    path = tmp_path_factory.mktemp("episode") / "episode.csv"
    episode.to_csv(path, index=False)
    return path


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as running:
        yield running


@pytest.fixture
def hook():
    with Hook() as running:
        yield running
