"""Jinja templates, sandboxed: they see only the values that they are given, and cannot run for long."""

import re
from collections.abc import Mapping
from typing import Any

_FUEL = 20_000


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


class Template:
    """Every fault is a ValueError."""

    def __init__(self, source: str) -> None:
        import minijinja

        self._fault = minijinja.TemplateError
        self._environment = minijinja.Environment(fuel=_FUEL, undefined_behavior="strict", pycompat=False, debug=False)
        try:
            self._environment.add_template("url", source)
            self.names: set[str] = self._environment.undeclared_variables_in_template("url")
        except self._fault as error:
            raise _explained(error) from None

    def render(self, values: Mapping[str, Any]) -> str:
        try:
            return str(self._environment.render_template("url", **values))
        except self._fault as error:
            raise _explained(error) from None


def _explained(error: Exception) -> ValueError:
    said = re.sub(r" \(in url:\d+\)", "", str(error).partition("\n")[0])
    return ValueError(f"the template is wrong: {said}")
