"""Making something happen at the worst moment."""

from contextlib import contextmanager
from unittest.mock import patch

from tocsin.store import definitions


@contextmanager
def before_the_next_write(act):
    """Once, when a change of definitions has been planned and is not yet stored."""
    write, acts = definitions._write, [act]

    def writing(*arguments):
        if acts:
            with definitions.as_stored():
                acts.pop()()
        return write(*arguments)

    with patch.object(definitions, "_write", writing):
        yield
    assert not acts, "nothing was written"
