"""Durable Redis servers, alone and as a cluster, and what can happen to each."""

from contextlib import ExitStack

import redis
from redis.cluster import key_slot

from tests.faults.live import until
from tests.support.redis_server import RedisServer, free_port
from tocsin.store.keys import PARTITIONS

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")
SHARDS = 3
SLOTS = 16_384


def ask(server, *command):
    """The reply as Redis sent it."""
    connection = redis.Connection("127.0.0.1", server.port, decode_responses=True, protocol=2)
    try:
        connection.send_command(*command)
        return connection.read_response()
    finally:
        connection.disconnect()


class Standalone(RedisServer):
    def __init__(self, directory):
        super().__init__(directory, options=DURABLE)

    def crash(self):
        self.kill()
        self.start()

    def flush_scripts(self):
        ask(self, "SCRIPT", "FLUSH")


class Node(RedisServer):
    def __init__(self, directory):
        self.bus_port = free_port()
        options = {
            "--cluster-enabled": "yes",
            "--cluster-port": str(self.bus_port),
            "--cluster-announce-ip": "127.0.0.1",
            "--cluster-allow-replica-migration": "no",
            "--repl-diskless-sync-delay": "0",
        }
        super().__init__(directory, options=[*DURABLE, *sum(options.items(), ())])

    @property
    def id(self):
        return ask(self, "CLUSTER", "MYID")

    def is_primary(self):
        return ask(self, "ROLE")[0] == "master"

    def is_in_sync(self):
        return "master_link_status:up" in ask(self, "INFO", "replication")

    def knows(self, nodes):
        known = ask(self, "CLUSTER", "NODES")
        return "handshake" not in known and all(node.id in known for node in nodes)

    def owner_port(self, slot):
        ranges = ask(self, "CLUSTER", "SLOTS")
        return next((owner[1] for low, high, owner, *_ in ranges if low <= slot <= high), None)


class Cluster(ExitStack):
    """Three primaries, each with a replica."""

    def __init__(self, directory, random):
        super().__init__()
        self._random = random
        self._folders = [directory / f"node-{index}" for index in range(2 * SHARDS)]

    def __enter__(self):
        with ExitStack() as started:
            # One by one, or two could be given the same free port.
            self._nodes = [started.enter_context(Node(folder)) for folder in self._folders]
            self._shards = list(zip(self._nodes[:SHARDS], self._nodes[SHARDS:], strict=True))
            self.url = self._nodes[0].url
            self._form()
            self.push(started.pop_all())
        return self

    def flush_scripts(self):
        for node in self._nodes:
            ask(node, "SCRIPT", "FLUSH")

    def fail_over(self):
        """Coordinated: the primary holds writes until its replica has all of them. Then it dies."""
        index = self._random.randrange(SHARDS)
        primary, replica = self._shards[index]
        until(replica.is_in_sync, "the replica to be in sync")

        def has_taken_over():
            if not replica.is_primary():
                ask(replica, "CLUSTER", "FAILOVER")
            return _soon(replica.is_primary)

        until(has_taken_over, "the failover")
        until(lambda: not primary.is_primary(), "the old primary to step down")
        self._shards[index] = replica, primary
        primary.kill()
        primary.start()
        self._agree()

    def move_slot(self):
        """The slot of one of the product's partitions, a few keys at a time."""
        slot = key_slot(b"{%d}" % self._random.randrange(PARTITIONS))
        primaries = [primary for primary, _ in self._shards]
        owner_port = primaries[0].owner_port(slot)
        (source,) = [node for node in primaries if node.port == owner_port]
        target = self._random.choice([node for node in primaries if node is not source])
        ask(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        ask(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        while keys := ask(source, "CLUSTER", "GETKEYSINSLOT", slot, 10):
            ask(source, "MIGRATE", "127.0.0.1", target.port, "", 0, 30_000, "KEYS", *keys)
        for node in (target, source):
            ask(node, "CLUSTER", "SETSLOT", slot, "NODE", target.id)
        self._agree()

    def _form(self):
        for index, (primary, _) in enumerate(self._shards):
            low, high = SLOTS * index // SHARDS, SLOTS * (index + 1) // SHARDS - 1
            ask(primary, "CLUSTER", "ADDSLOTSRANGE", low, high)
            ask(primary, "CLUSTER", "SET-CONFIG-EPOCH", index + 1)
        for index, node in enumerate(self._nodes):
            for other in self._nodes[:index]:
                ask(node, "CLUSTER", "MEET", "127.0.0.1", other.port, other.bus_port)
        until(lambda: all(node.knows(self._nodes) for node in self._nodes), "the nodes to meet")
        for primary, replica in self._shards:
            ask(replica, "CLUSTER", "REPLICATE", primary.id)
        self._agree()

    def _agree(self):
        def view(node):
            lines = (line.split() for line in ask(node, "CLUSTER", "NODES").splitlines())
            is_up = "cluster_state:ok" in ask(node, "CLUSTER", "INFO")
            return is_up and frozenset((line[0], line[3], *line[8:]) for line in lines)

        def agrees():
            views = set(map(view, self._nodes))
            return len(views) == 1 and all(views)

        until(agrees, "the nodes to agree")


def _soon(condition):
    """Redis gives up a manual failover after five seconds."""
    try:
        return until(condition, "", seconds=6)
    except AssertionError:
        return False
