import hashlib
import random

import pytest

from longline_core.errors import StoreError
from longline_core.store import CHUNK, Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.mark.parametrize("size", [0, 10, 3 * CHUNK + 1])
def test_an_object_comes_back_whole_and_in_ranges(store, size):
    content = random.Random(size).randbytes(size)
    chunks = (content[at : at + 700_001] for at in range(0, size, 700_001))
    assert store.put("licitação/b", chunks) == (size, hashlib.sha256(content).hexdigest())
    assert store.get("licitação/b") == content
    assert b"".join(store.read("licitação/b", 3, max(size - 5, 0))) == content[3:-2]
    assert (store.folders(), store.paths("licitação")) == (["licitação"], ["licitação/b"])


@pytest.mark.parametrize("size", [10, 3 * CHUNK])
def test_an_upload_that_breaks_off_leaves_no_object(store, size):
    def chunks():
        yield bytes(size)
        raise KeyError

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
