import time


def eventually(find, what: str, seconds: float = 60):
    """Poll until `find` returns something, and return that."""
    give_up = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < give_up, f"Waited {seconds} s for {what}"
        time.sleep(0.5)
    return found
