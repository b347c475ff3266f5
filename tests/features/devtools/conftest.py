import pytest

from tests.support import bundles


@pytest.fixture(scope="session")
def shop(site, tmp_path_factory):
    return bundles.serve(site, bundles.build(tmp_path_factory.mktemp("shop")))
