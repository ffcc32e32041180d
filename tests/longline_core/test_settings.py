import os

import pytest

from longline_core.errors import UsageError
from longline_core.settings import Settings


@pytest.fixture(autouse=True)
def _bare_environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("LONGLINE_")]:
        monkeypatch.delenv(name)


def test_an_empty_variable_is_an_unset_one(monkeypatch, tmp_path):
    for name in "HOME", "STORE", "KAFKA", "REDIS_URL", "ALLOW_NETWORKS":
        monkeypatch.setenv(f"LONGLINE_{name}", "")
    home = tmp_path / "longline-data"
    assert Settings.from_environment() == Settings(home, "", "", "", ())


def test_the_home_option_beats_the_variable(monkeypatch, tmp_path):
    monkeypatch.setenv("LONGLINE_HOME", "a")
    assert Settings.from_environment().home == tmp_path / "a"
    assert Settings.from_environment("b").default_store == str(tmp_path / "b/store")


def test_networks_may_be_spaced_out(monkeypatch):
    monkeypatch.setenv("LONGLINE_ALLOW_NETWORKS", " 10.0.0.0/8, wiki:81,")
    assert Settings.from_environment().allow_networks == ("10.0.0.0/8", "wiki:81")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("STORE", "s3://key:secret@b/p"),
        ("KAFKA", "me:secret@k:9092"),
        ("REDIS_URL", "localhost"),
        ("ALLOW_NETWORKS", "10.0.0.0/33"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"LONGLINE_{name}", value)
    with pytest.raises(UsageError, match=f"LONGLINE_{name}"):
        Settings.from_environment()


def test_a_home_under_an_unknown_user_is_no_traceback():
    with pytest.raises(UsageError, match="in full"):
        Settings.from_environment("~no-such-user/data")
