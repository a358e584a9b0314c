"""What every stage with state has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from tocsin.engine.decisions import Decisions, Hit
from tocsin.engine.keys import Key
from tocsin.engine.state import Address, slot_key
from tocsin.model.json import JsonObject


class Stage(ABC):
    def __init__(self, scope: str, key: Key) -> None:
        self.scope = scope
        self.key = key

    def address(self, event: JsonObject) -> Address | None:
        """The state that `admit` will read, so that a batch can fetch it all at once."""
        key = self.key.find(event)
        return None if key is None else self.address_of(key)

    def address_of(self, key: str) -> Address:
        return self.scope, slot_key(key)

    @abstractmethod
    def admit(self, hit: Hit, decisions: Decisions) -> Iterable[Hit]:
        """The hits that go on. A hit that does not must get its verdict here."""
