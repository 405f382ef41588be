"""Free loopback ports."""

import random
import socket

HOST = "127.0.0.1"

# Below Linux's ephemeral range, so that no outgoing connection takes the port of a server
# that is down for a restart.
_CANDIDATES = range(20000, 32000)
_random = random.SystemRandom()
_claims: list[socket.socket] = []


def free_port() -> int:
    """Returns an unused port that no other caller, in any process, gets while this one lives."""
    for port in _random.sample(_CANDIDATES, 200):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0kt-port-{port}")  # An abstract name: released when the process ends.
            with socket.socket() as probe:
                probe.bind((HOST, port))
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise OSError(f"no free port on {HOST} from {_CANDIDATES[0]} to {_CANDIDATES[-1]}")


def is_listening(port: int) -> bool:
    """Tells whether something accepts connections on a loopback port."""
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
