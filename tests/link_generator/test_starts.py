import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from link_generator.starts import Starts
from longline_core.errors import UsageError
from longline_core.spec.load import load, pin_params
from longline_core.spec.model import Collector

numbers = st.fixed_dictionaries(
    {"from": st.integers(-3, 5), "to": st.integers(-3, 5), "step": st.sampled_from([1, 2, -1])}
)


def collector(start, **params):
    return Collector.model_validate(
        {"start": start, "params": {name: {"numbers": one} for name, one in params.items()}}
    )


@given(numbers, numbers, st.integers(1, 7))
def test_any_cursor_goes_on_where_the_last_batch_ended(a, b, batch):
    start = ["http://a.test/{{ b }}/{{ a }}", "http://a.test/plain", "http://a.test/b{{ b }}"]
    made = Collector.model_validate(collector(start, a=a, b=b).as_data())
    values = [
        [n for n in range(one["from"], 9 * one["step"], one["step"]) if (one["to"] - n) * one["step"] >= 0]
        for one in (a, b)
    ]
    wanted = [*(f"{y}/{x}" for x, y in itertools.product(*values)), "plain", *(f"b{y}" for y in values[1])]
    taken = [request for cursor in range(0, made.start_count(), batch) for request in Starts(made).take(cursor, batch)]
    assert [request.url.removeprefix("http://a.test/") for request in taken] == wanted


def test_the_last_of_a_trillion_is_found_at_once():
    made = collector("http://a.test/{{ a }}-{{ b }}", a={"to": 10**6}, b={"to": 10**6})
    (last,) = Starts(made).take(10**12 - 1, 5)
    assert (last.url, last.params) == ("http://a.test/1000000-1000000", '{"a":1000000,"b":1000000}')


def test_a_combination_that_makes_no_url_is_still_a_request():
    made = collector(
        ["http://a.test:{{ port }}/", "http://a.test/{{ 1 // (port - 65536) }}"], port={"from": 65535, "to": 65536}
    )
    assert [bool(request.refusal) for request in Starts(made).take(0, 9)] == [False, True, False, True]
    assert made.start_hosts() == {"a.test", "a.test:65535"}


@pytest.mark.parametrize(
    ("params", "url", "said"),
    [
        ("{n: {numbers: {to: 3}}}", "{{ m }}", r':3: .*"m" is not a parameter; the parameters are n'),
        ("{n: {numbers: {to: 3}}}", "{{ n }", r":3: .*the template is wrong"),
        ("{n: {numbers: {to: 3}}}", "{{ n | nope }}", r":3: .*nope"),
        (
            "{n: {numbers: {to: 3}}}",
            "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
            r":3: ",
        ),
        ("{n: {numbers: {from: 3}}}", "{{ n }}", r':1: "params.n.numbers.to" is missing; add it, as in "to: 100"'),
        ("{n: {numbers: {to: 3, step: 0}}}", "{{ n }}", r":1: .*step cannot be 0"),
        ("{n: {numbers: {to: 3, until_misses: 1}}}", "{{ n }}", r":1: .*not available"),
        ("{n: {values: [a]}}", "{{ n }}", r":1: .*not available"),
        ("{n: {numbers: {to: 1000000000000000000}}}", "{{ n }}", r":3: .*the most is"),
    ],
)
def test_a_wrong_parameter_or_template_is_told_with_its_line(tmp_path, params, url, said):
    (tmp_path / "c.yaml").write_text(f"params: {params}\nstart:\n  - 'http://a.test/{url}'\n")
    with pytest.raises(UsageError, match=said):
        load(str(tmp_path / "c.yaml"))


def test_param_pins_one_value():
    made = collector("http://a.test/{{ n }}", n={"to": 9})
    assert [request.url for request in Starts(pin_params(made, ["n=40"])).take(0, 9)] == ["http://a.test/40"]
    with pytest.raises(UsageError, match='"m" is not a parameter'):
        pin_params(made, ["m=1"])
