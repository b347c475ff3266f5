import pytest

from tests.support.crawl import Crawls


@pytest.fixture
def crawls(shared_home, tmp_path):
    crawls = Crawls(shared_home, tmp_path)
    yield crawls
    crawls.close()


@pytest.fixture
def own_crawls(home, tmp_path):
    """For a test that changes its browser."""
    crawls = Crawls(home, tmp_path)
    yield crawls
    crawls.close()
