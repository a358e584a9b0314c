"""A real Redis set up as the stack sets up MemoryDB: cluster mode, TLS, and a restricted user."""

from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import redis
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.redis_server import RedisServer, free_port
from tocsin_infra.aws.store import access_string

PASSWORD = "only-for-this-test"


@dataclass
class GuardedRedis:
    admin: redis.Redis
    tls_port: int
    certificate: Path

    def add_user(self, prefix: str) -> str:
        """Return the user's URL."""
        rules = access_string(prefix).split()
        self.admin.execute_command("ACL", "SETUSER", prefix, f">{PASSWORD}", *rules)
        return f"rediss://{prefix}@127.0.0.1:{self.tls_port}"


@contextmanager
def guarded_redis(directory: Path):
    certificate, key = _write_certificate(directory)
    port = free_port()
    options = {
        "--tls-port": port,
        "--tls-cert-file": certificate,
        "--tls-key-file": key,
        "--tls-ca-cert-file": certificate,
        "--tls-auth-clients": "no",
        "--tls-cluster": "yes",
    }
    arguments = [str(part) for option in options.items() for part in option]
    with (
        RedisServer(directory, cluster=True, options=arguments) as server,
        redis.Redis("127.0.0.1", server.port, decode_responses=True) as admin,
    ):
        admin.ping()
        # This connection stays signed in. Any new one must name a user.
        admin.config_set("requirepass", "not-given-to-the-functions")
        yield GuardedRedis(admin, port, certificate)


def _write_certificate(directory: Path) -> tuple[Path, Path]:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    paths = directory / "certificate.pem", directory / "key.pem"
    paths[0].write_bytes(certificate.public_bytes(pem))
    paths[1].write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return paths
