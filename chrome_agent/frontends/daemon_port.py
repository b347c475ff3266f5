"""The daemon's address where Python has no Unix sockets: a loopback port, and two keys in a private file.

The client shows one key and the daemon the other. Neither says more before that, since any local user can connect
to a port, or listen on one that a dead daemon has left.
"""

import _socket

KEY_BYTES = 32
_ANSWER_TIMEOUT_S = 10.0


def encode_address(port: int, client_key: bytes, daemon_key: bytes) -> bytes:
    return port.to_bytes(2, "big") + client_key + daemon_key


def connect_to_port(path: str) -> "_socket.socket | None":
    connection = _socket.socket()
    try:
        with open(path, "rb") as file:
            port, client_key, daemon_key = file.read(2), file.read(KEY_BYTES), file.read(KEY_BYTES)
        connection.settimeout(_ANSWER_TIMEOUT_S)
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        connection.connect(("127.0.0.1", int.from_bytes(port, "big")))
        connection.sendall(client_key)
        if len(daemon_key) == KEY_BYTES and connection.recv(KEY_BYTES) == daemon_key:
            connection.settimeout(None)
            return connection
    except OSError:
        pass
    connection.close()
    return None
