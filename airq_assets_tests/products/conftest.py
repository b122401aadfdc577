import pytest

from airq_assets_tests.products.stores import twenty_days


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return twenty_days(tmp_path_factory.mktemp("maps"))
