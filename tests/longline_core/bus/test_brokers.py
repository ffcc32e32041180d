import pytest

from longline_core.bus.brokers import Brokers, login_for, parse_brokers
from longline_core.errors import UsageError

SASL = Brokers("SASL_SSL", ("a:1",))
LOGIN = {"LONGLINE_KAFKA_USERNAME": "someone", "LONGLINE_KAFKA_PASSWORD": "hunter2"}


@pytest.mark.parametrize(
    ("text", "brokers"),
    [
        ("a.test:9092", Brokers("PLAINTEXT", ("a.test:9092",))),
        ("ssl://a:1, [::1]:2", Brokers("SSL", ("a:1", "[::1]:2"))),
        ("SASL_SSL://a:1", SASL),
    ],
)
def test_a_prefix_applies_to_every_broker(text, brokers):
    assert parse_brokers(text) == brokers


@pytest.mark.parametrize(
    "text",
    ["", "a", "a:0", "a:65536", "a:1,", "http://a:1", "a:1,ssl://b:1", "a:1?password=hunter2", "ssl://u:hunter2@a:1"],
)
def test_a_wrong_address_is_refused_and_not_repeated(text):
    with pytest.raises(UsageError, match="LONGLINE_KAFKA") as caught:
        parse_brokers(text)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("change", [{"LONGLINE_KAFKA_PASSWORD": ""}, {"LONGLINE_KAFKA_MECHANISM": "GSSAPI"}])
def test_a_login_that_cannot_work_names_its_variable(change):
    with pytest.raises(UsageError, match=next(iter(change))):
        login_for(SASL, LOGIN | change)


def test_a_login_does_not_print_its_password():
    assert repr(login_for(SASL, LOGIN)) == "Login(mechanism='PLAIN')"
