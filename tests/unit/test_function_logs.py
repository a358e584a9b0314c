import json
import subprocess
import sys

from tests.support.dev import clean_environment

LOGGING = """
import ipaddress, logging
from tocsin_functions import runtime

runtime.start()
logger = logging.getLogger("tocsin.any")
logger.info("event accepted", extra={"event_id": '🔔 "one"\\n', "count": 2**70})
try:
    raise ValueError("cut \\ud83d")
except ValueError:
    logger.exception("decide failed", extra={"address": ipaddress.ip_address("127.0.0.1")})
"""


def test_each_line_is_json_whatever_it_quotes():
    environment = clean_environment(TOCSIN_REDIS_URL="redis://127.0.0.1:1")
    output = subprocess.check_output([sys.executable, "-c", LOGGING], env=environment)

    accepted, failed = map(json.loads, output.splitlines())

    assert (accepted["message"], accepted["level"]) == ("event accepted", "INFO")
    assert (accepted["event_id"], accepted["count"]) == ('🔔 "one"\n', 2**70)
    assert (failed["address"], failed["exception_name"]) == ("127.0.0.1", "ValueError")
    assert "ValueError: cut " in failed["exception"]
