"""A real Dask scheduler and one-thread workers on the loopback address."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager


@contextmanager
def local_cluster(folder, workers=2):
    """Yield the scheduler's address."""
    from distributed import Client

    file = folder / "scheduler.json"
    file.unlink(missing_ok=True)
    shared = [
        "--scheduler-file",
        file,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0"]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *shared], stderr=subprocess.DEVNULL)
        for role in (["scheduler", "--port", "0"], *[worker] * workers)
    ]
    try:
        deadline = time.monotonic() + 90
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, "The scheduler did not start."
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=90)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()
