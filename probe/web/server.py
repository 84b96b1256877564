"""Listen, print the way in, and serve until told to end."""

import asyncio
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import anyio
import segno
import uvicorn
from fastapi import FastAPI

from probe.errors import InputError
from probe.web.security.secret import sign_in_link

EVERY_ADDRESS = "0.0.0.0"
# Few busy threads, which give way to each other quickly, keep a stop prompt while tiles are being cut.
WORKER_THREADS = 3
THREAD_TURN_S = 0.001
LAST_REQUESTS_S = 1
PULSE_PERIOD_S = 0.5


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}. Choose another with --port.") from error
    # Connections inherit this. Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def origin_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host == EVERY_ADDRESS:
        host = f"{socket.gethostname()}.local"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def print_link(listener: socket.socket, secret: str) -> str:
    link = sign_in_link(origin_of(listener), secret)
    if sys.stdout.isatty() and not listener.getsockname()[0].startswith("127."):
        segno.make(link).terminal(compact=True)
    print(f"Open {link}", flush=True)
    return link


def run_server(app: FastAPI, listener: socket.socket, pulse: Callable[[], None] = lambda: None) -> None:
    """Returns after Ctrl-C, SIGTERM or SIGHUP. The event loop calls `pulse` for as long as it turns."""
    settings = uvicorn.Config(
        app,
        http="h11",  # it limits the size of headers
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,
        proxy_headers=False,  # or a guesser could name its own address
        server_header=False,
        timeout_graceful_shutdown=LAST_REQUESTS_S,
    )

    async def keep_pulsing() -> None:  # uvicorn's `callback_notify` would fall silent when the clock is set back
        while True:
            pulse()
            await asyncio.sleep(PULSE_PERIOD_S)

    async def serve() -> None:
        anyio.to_thread.current_default_thread_limiter().total_tokens = WORKER_THREADS
        pulsing = asyncio.create_task(keep_pulsing())
        await uvicorn.Server(settings).serve([listener])
        pulsing.cancel()

    sys.setswitchinterval(THREAD_TURN_S)
    # uvicorn raises the signal again once it has ended, and our callers must still clean up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # not under nohup
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with suppress(KeyboardInterrupt):
        asyncio.run(serve())
