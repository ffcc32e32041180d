"""Parameters, and the URLs that a template makes of them. Any combination is found from its position alone."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from longline_core import urls
from longline_core.spec.fields import Section
from longline_core.templates import Template, is_template

MOST_STARTS = 10**15
MOST_HOSTS = 100_000
_Number = Annotated[int, Field(ge=-(10**18), le=10**18)]
_ORIGIN = re.compile(r"https?://(?:\{\{.*?\}\}|[^/?#])*", re.IGNORECASE)


class Numbers(Section):
    """Whole numbers. Both ends are included."""

    from_: _Number = Field(1, alias="from")
    to: _Number
    step: _Number = 1
    """Below 0, it counts down."""

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if self.step == 0:
            raise ValueError("step cannot be 0")
        return self


class Param(Section):
    """The values that a name takes in the start URLs."""

    numbers: Numbers

    def values(self) -> range:
        numbers = self.numbers
        return range(numbers.from_, numbers.to + (1 if numbers.step > 0 else -1), numbers.step)


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", text) or text in ("secrets", "today", "token"):
        raise ValueError('use letters, digits and "_", beginning with a letter; secrets, today and token are reserved')
    return text


Params = dict[Annotated[str, AfterValidator(_name)], Param]


class UrlSpace:
    """One URL for each combination of the parameters that a template uses. The last one varies fastest."""

    def __init__(self, source: str, params: Mapping[str, Param]) -> None:
        """Raises ValueError."""
        self._source, self._params = source, params
        self._template = Template(source)
        if unknown := sorted(self._template.names - params.keys()):
            known = f"the parameters are {', '.join(params)}" if params else "define it under params"
            raise ValueError(f'"{unknown[0]}" is not a parameter; {known}')
        self._ranges = [(name, param.values()) for name, param in params.items() if name in self._template.names]
        self.count = math.prod(len(values) for _, values in self._ranges)

    def combination(self, position: int) -> dict[str, int]:
        found = []
        for name, values in reversed(self._ranges):
            position, index = divmod(position, len(values))
            found.append((name, values[index]))
        return dict(reversed(found))

    def text(self, combination: Mapping[str, int]) -> str:
        """Raises ValueError."""
        return self._template.render(combination)

    def origins(self) -> set[str]:
        """Raises ValueError if there are too many to name."""
        opening = _ORIGIN.match(self._source)
        if opening is None:
            raise ValueError("a URL must begin with http:// or https://")
        hosts = UrlSpace(opening[0], self._params)
        if hosts.count > MOST_HOSTS:
            raise ValueError(f"the template makes {hosts.count:,} hosts, and the most is {MOST_HOSTS:,}")
        made = (urls.fetchable(hosts.text(hosts.combination(position))) for position in range(hosts.count))
        return {urls.origin(url) for url in made if url}

    def check(self) -> None:
        """Raises ValueError for what would be wrong with every URL."""
        if self.count > MOST_STARTS:
            raise ValueError(f"it makes {self.count:,} requests, and the most is {MOST_STARTS:,}")
        self.origins()
        if self.count:
            urls.typed_url(self.text(self.combination(0)))


def url_or_template(text: str) -> str:
    return text.strip() if is_template(text) else urls.typed_url(text)
