"""An example function. What it prints appears in the output of `tocsin dev`."""

from typing import Any


def handler(event: Any, context: object) -> dict[str, str]:
    name = event.get("name", "world") if isinstance(event, dict) else "world"
    greeting = f"Hello, {name}!"
    print(greeting)
    return {"greeting": greeting}
