"""The store on AWS: MemoryDB for Valkey, which makes a write durable before it answers."""

import hashlib

from aws_cdk import RemovalPolicy
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_memorydb as memorydb
from constructs import Construct

from tocsin_infra.aws.options import ExistingRedis, MemoryDb
from tocsin_infra.aws.secrets import generated_secret

PORT = 6379


def access_string(prefix: str) -> str:
    """Tocsin's own keys and channels. Of the dangerous commands only INFO, for the memory limit."""
    return f"on ~{prefix}:* &{prefix}:* +@all -@dangerous +info"


class Store(Construct):
    """The cluster, and all that it cannot run without, share one removal policy."""

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        prefix: str,
        vpc: ec2.IVpc,
        options: MemoryDb,
        removal_policy: RemovalPolicy,
    ) -> None:
        super().__init__(scope, id)
        password = generated_secret(
            self, "Password", f"The password of the MemoryDB user {prefix}", removal_policy
        )
        user = memorydb.CfnUser(
            self,
            "User",
            user_name=prefix,
            access_string=access_string(prefix),
            authentication_mode={
                "Type": "password",
                # A reference that CloudFormation resolves, not the value.
                "Passwords": [password.secret_value.unsafe_unwrap()],
            },
        )
        acl = memorydb.CfnACL(self, "Acl", acl_name=prefix, user_names=[prefix])
        acl.node.add_dependency(user)
        subnets = memorydb.CfnSubnetGroup(
            self, "Subnets", subnet_group_name=prefix, subnet_ids=_subnet_ids(vpc, options)
        )
        firewall = ec2.SecurityGroup(
            self, "Firewall", vpc=vpc, description="Tocsin store", allow_all_outbound=False
        )
        self.cluster = memorydb.CfnCluster(
            self,
            "Cluster",
            cluster_name=_cluster_name(prefix, options.snapshot_name),
            engine="valkey",
            engine_version="7.3",
            parameter_group_name="default.memorydb-valkey7",
            auto_minor_version_upgrade=True,
            node_type=options.node_type,
            num_shards=options.shards,
            num_replicas_per_shard=options.replicas,
            tls_enabled=True,
            acl_name=prefix,
            subnet_group_name=prefix,
            security_group_ids=[firewall.security_group_id],
            snapshot_retention_limit=options.snapshot_days,
            snapshot_name=options.snapshot_name,
        )
        self.cluster.node.add_dependency(acl, subnets)
        for kept in (user, acl, subnets, firewall, self.cluster):
            kept.apply_removal_policy(removal_policy)
        self.redis = ExistingRedis(
            url=f"rediss://{prefix}@{self.cluster.attr_cluster_endpoint_address}:{PORT}",
            password=password,
            connections=ec2.Connections(
                security_groups=[firewall], default_port=ec2.Port.tcp(PORT)
            ),
        )


def _subnet_ids(vpc: ec2.IVpc, options: MemoryDb) -> list[str]:
    chosen = options.subnets
    if chosen is None:
        return [subnet.subnet_id for subnet in vpc.isolated_subnets or vpc.private_subnets]
    return vpc.select_subnets(
        availability_zones=chosen.availability_zones,
        one_per_az=chosen.one_per_az,
        subnet_filters=chosen.subnet_filters,
        subnet_group_name=chosen.subnet_group_name,
        subnets=chosen.subnets,
        subnet_type=chosen.subnet_type,
    ).subnet_ids


def _cluster_name(prefix: str, snapshot_name: str | None) -> str:
    """A restore replaces the cluster, which CloudFormation does only under a new name."""
    if snapshot_name is None:
        return prefix
    return f"{prefix}-{hashlib.sha256(snapshot_name.encode()).hexdigest()[:8]}"
