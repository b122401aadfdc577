import gzip

import pytest

from airq_assets.errors import FetchError, InputError
from airq_assets.sources.http import Client, patience
from airq_assets_tests.loopback import Loopback, Reply, server, waits  # noqa: F401

# ruff: noqa: F811


def test_retries_wait_as_long_as_the_provider_asks(server, waits):
    last_allowed = Reply([1], headers={"x-ratelimit-remaining": 0, "x-ratelimit-reset": 40})
    server.on("/a", Reply(status=429, headers={"Retry-After": 17}), Reply(status=502), last_allowed, Reply([2]))
    with Client("Test", server.url) as client:
        assert [client.json("a"), client.json("a")] == [[1], [2]]
    assert waits == [17, 4, 40]


@pytest.mark.parametrize(
    ("reply", "attempts"),
    [
        (Reply(gzip.compress(b"data"), is_cut=True), patience.attempts),
        (Reply(gzip.compress(b"data")[:-5]), patience.attempts),
        (Reply(status=500), patience.attempts),
        (Reply("<!DOCTYPE html><title>Sign in</title>"), 1),
    ],
)
def test_a_failed_download_leaves_no_file(server, tmp_path, reply, attempts):
    server.on("/a", reply)
    with Client("Test", server.url) as client, pytest.raises(FetchError):
        client.download("a", tmp_path / "a.gz", lambda path: gzip.decompress(path.read_bytes()))
    assert (list(tmp_path.iterdir()), len(server.requests)) == ([], attempts)


def test_credentials_stay_with_their_host_and_out_of_messages(server):
    with Loopback() as other, Client("Test", server.url, {"X-Key": "dummy"}, "Get a key") as client:
        server.on("/a", Reply(status=302, headers={"Location": f"{other.url}/b?signature=dummy"}))
        other.on("/b", Reply(status=401))
        with pytest.raises(InputError, match=r"401.*Get a key") as refusal:
            client.json("a")
    assert (server.requests[0].headers["X-Key"], other.requests[0].headers["X-Key"]) == ("dummy", None)
    assert "dummy" not in str(refusal.value)
