import hashlib
import os
import random
import socket
import traceback

import psutil
import pytest

from longline_core.errors import StoreError, UsageError
from longline_core.store import PART, Store, bucket
from tests.services.minio import Minio


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    return Store(request.getfixturevalue("s3") if request.param == "s3" else tmp_path / "store")


@pytest.fixture
def own_port(s3, monkeypatch):
    """The endpoint becomes a socket that refuses connections until it is told to listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{held.getsockname()[1]}")
        yield held


USES = {
    "put": lambda store: store.put("a/b", [b"x"]),
    "multipart": lambda store: store.put("a/b", [bytes(PART)] * 4),
    "create": lambda store: store.create("a/b", b"x"),
    "get": lambda store: store.get("a/b"),
    "read": lambda store: list(store.read("a/b", 0, 1)),
    "paths": lambda store: store.paths("a"),
    "folders": lambda store: store.folders(),
    "prune": lambda store: store.prune("a"),
}


@pytest.mark.parametrize("size", [0, 10, 2 * PART + 1])
def test_an_object_comes_back_whole_and_in_ranges(store, size):
    content = random.Random(size).randbytes(size)
    chunks = (content[at : at + 700_001] for at in range(0, size, 700_001))
    assert store.put("licitação/b", chunks) == (size, hashlib.sha256(content).hexdigest())
    assert store.get("licitação/b") == content
    assert b"".join(store.read("licitação/b", 3, max(size - 5, 0))) == content[3:-2]
    assert (store.folders(), store.paths("licitação")) == (["licitação"], ["licitação/b"])


@pytest.mark.parametrize("size", [10, 2 * PART])
def test_an_upload_that_breaks_off_leaves_no_object(store, size):
    def chunks():
        yield bytes(size)
        raise KeyError

    store.check()
    with pytest.raises(KeyError):
        store.put("a/b", chunks())
    assert store.get("a/b") is None


def test_create_never_replaces(store):
    assert [store.create("a/b", content) for content in (b"first", b"second")] == [True, False]
    assert store.get("a/b") == b"first"


def test_prune_keeps_what_it_is_told_to(store):
    for path in ("run/keep", "run/warc/drop", "run2/other"):
        store.put(path, [b"x"])
    store.prune("run", keep=["run/keep"])
    assert store.paths("run") + store.paths("run2") == ["run/keep", "run2/other"]


def test_prune_finds_what_a_killed_upload_left_in_a_folder(tmp_path):
    store = Store(tmp_path)
    store.put("run/keep", [b"x"])
    (tmp_path / "run/part#1").touch()
    store.prune("run", keep=["run/keep"])
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["keep"]


def test_a_folder_that_cannot_be_written_names_the_cause(tmp_path):
    (tmp_path / "_work").touch()
    with pytest.raises(StoreError, match=r"cannot be used: (Not a directory|File exists)"):
        Store(tmp_path).check()


def test_prune_takes_no_neighbour_whose_name_begins_alike(store):
    for path in ("run/a", "run/b/c", "run2/other"):
        store.put(path, [b"x"])
    store.prune("run")
    store.prune("never-there")
    assert (store.folders(), store.paths("run")) == (["run2"], [])


def test_a_new_store_is_empty_and_a_check_leaves_it_so(store):
    assert store.folders() == []
    store.check()
    assert store.paths("_work") == []


def test_reading_a_missing_object_is_a_store_error(store):
    store.put("a/other", [b"x"])
    with pytest.raises(StoreError):
        list(store.read("a/b", 0, 1))


def test_a_large_object_is_not_held_in_memory(store):
    process, used = psutil.Process(), []

    def chunks():
        for _ in range(256):
            used.append(process.memory_info().rss)
            yield b"x" * 1024**2

    assert store.put("large", chunks())[0] == 256 * 1024**2
    store.put("large", [])
    assert max(used) - used[0] < 128 * 1024**2


def test_an_upload_that_breaks_off_leaves_no_parts_in_the_bucket(s3, minio):
    uploads, ours = minio.folder / "data/.minio.sys/multipart", set()

    def chunks():
        yield from [bytes(PART)] * 4
        name = f"{s3.removeprefix('s3://')}/a/b"
        ours.update((uploads / hashlib.sha256(name.encode()).hexdigest()).iterdir())
        raise KeyError

    with pytest.raises(KeyError):
        Store(s3).put("a/b", chunks())
    assert [upload.exists() for upload in ours] == [False]


def test_a_location_in_a_bucket_keeps_its_slashes(s3):
    assert (Store(f"{s3}/").locate(), Store(s3).locate("a/b")) == (s3, f"{s3}/a/b")


@pytest.mark.parametrize("location", ["s3://", "s3:/bucket", "s3://key:hunter2@bucket", "s3://b/../c", "gs://bucket"])
def test_a_wrong_location_is_refused_and_not_repeated(location):
    with pytest.raises(UsageError, match="s3://bucket/prefix") as caught:
        Store(location)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("use", USES)
@pytest.mark.usefixtures("s3")
def test_a_missing_bucket_is_not_taken_for_an_empty_one(use):
    with pytest.raises(StoreError, match="s3://absent/x cannot be used: the bucket does not exist"):
        USES[use](Store("s3://absent/x"))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AWS_ACCESS_KEY_ID", "hunter2"),
        ("AWS_ACCESS_KEY_ID", "hunter2\n"),
        ("AWS_SECRET_ACCESS_KEY", "hunter2"),
        ("AWS_ENDPOINT_URL", "hunter2 "),
        ("AWS_ALLOW_HTTP", "false"),
        ("AWS_CA_BUNDLE", "/absent/hunter2"),
    ],
)
def test_a_wrong_variable_is_named_and_its_value_is_not(s3, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(StoreError, match=name) as caught:
        Store(s3).check()
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_half_a_key_pair_is_not_taken_for_credentials():
    assert not bucket.names_credentials({"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": ""})
    assert bucket.names_credentials({"AWS_WEB_IDENTITY_TOKEN_FILE": "token", "AWS_ROLE_ARN": "role"})


@pytest.mark.parametrize("use", ["put", "multipart", "get"])
@pytest.mark.usefixtures("own_port")
def test_a_dead_endpoint_names_the_cause(s3, use):
    with pytest.raises(StoreError, match="cannot be used: Connection refused"):
        USES[use](Store(s3))


def test_a_silent_endpoint_is_given_up(s3, own_port, monkeypatch):
    own_port.listen()
    monkeypatch.setattr(bucket, "SILENCE", 1)
    monkeypatch.setitem(bucket._RETRIES, "max_retries", 0)
    with pytest.raises(StoreError, match="did not answer in time"):
        Store(s3).check()


def test_a_server_killed_during_an_upload_leaves_no_object_and_is_used_again(s3, tmp_path, monkeypatch):
    with Minio(tmp_path) as minio:
        for name, value in minio.settings.items():
            monkeypatch.setenv(name, value)
        store = Store(s3)
        store.put("before", [b"kept"])

        def chunks():
            yield from [bytes(PART)] * 3
            minio.kill()
            yield from [bytes(PART)] * 3

        with pytest.raises(StoreError) as caught:
            store.put("during", chunks())
        minio.start()
        assert (store.get("before"), store.get("during")) == (b"kept", None)
        assert os.environ["AWS_SECRET_ACCESS_KEY"] not in str(caught.value)
