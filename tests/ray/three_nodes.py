"""Holds a head without CPUs and two nodes with one each, until standard input ends. Prints the address."""

import sys
from unittest import mock

from ray.cluster_utils import Cluster

cluster = Cluster()
try:
    with mock.patch("ray._private.node.Node.start_api_server"):  # see connected() in whisper_static.ray
        for cpus in (0, 1, 1):
            cluster.add_node(num_cpus=cpus, resources={"TPU": 0}, include_dashboard=False)
    print(cluster.address, flush=True)
    sys.stdin.read()
finally:
    cluster.shutdown()
