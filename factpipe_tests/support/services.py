"""Long-running programs for a test, each in a process group of its own."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, log, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | {name: str(value) for name, value in variables.items()}
    with log.open("w") as output:
        process = psutil.Popen(
            command, env=environment, stdout=output, stderr=subprocess.STDOUT, start_new_session=True
        )
    try:
        yield process
    finally:
        children = process.children(recursive=True) if process.is_running() else []
        process.terminate()
        for left in psutil.wait_procs([process], timeout=30)[1] + children:
            with suppress(psutil.Error):
                left.send_signal(signal.SIGKILL)
        print(log.read_text()[-4000:])
