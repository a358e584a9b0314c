"""Tocsin on AWS: the `Tocsin` construct and its options. `docs/deploy.md` shows them in use."""

from tocsin.model.settings import Oidc
from tocsin_infra.aws.construct import Tocsin
from tocsin_infra.aws.options import Domain, ExistingRedis, MemoryDb, NewVpc

__all__ = ["Domain", "ExistingRedis", "MemoryDb", "NewVpc", "Oidc", "Tocsin"]
