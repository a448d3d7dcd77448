"""The socket that a server listens on."""

import socket

from stream_er.errors import StreamErError


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The bound socket, and the URL at which others reach it."""
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except OSError as error:
        raise StreamErError(
            f"cannot listen on {host} port {port}: {error.strerror}. "
            "Choose another with --host and --port."
        ) from None
    name = f"[{host}]" if is_ipv6 else host
    if host in ("0.0.0.0", "::"):
        name = socket.gethostname()
    return listener, f"http://{name}:{listener.getsockname()[1]}"
