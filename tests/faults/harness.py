"""An installation under load, into which faults are injected one after another."""

import random
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.faults import disk
from tests.faults.deployment import Deployment
from tests.faults.injections import Injector
from tests.faults.invariants import Invariants
from tests.faults.workload import Workload

FILE_SIZE = 1_600


class Harness:
    def __init__(self, deployment, *, seed, file_size):
        self.deployment, self.seed, self.injected = deployment, seed, 0
        deployment.install()
        self.workload = Workload(deployment, seed=seed, file_size=file_size)
        deployment.serve()
        # Some faults bring no documents, and the invariants need a series to look at.
        self.workload.post()
        self.workload.finish()
        self.invariants = Invariants(deployment, self.workload)

    def inject(self, fault, **options):
        """Where the fault struck, and the invariants that were broken after it."""
        self.injected += 1
        chance = random.Random(f"{self.seed} {self.injected}")
        where = getattr(Injector(self.deployment, self.workload, chance), fault)(**options)
        self.workload.finish()
        return where, [*self.invariants.recovery(), *self.invariants.quick()]


@contextmanager
def running(logs, *, hosted, seed, own_disk, file_size=FILE_SIZE):
    with ExitStack() as stack:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cryptosent-faults-")))
        data.chmod(0o755)
        if own_disk:
            stack.enter_context(disk.mounted(data))
        yield Harness(stack.enter_context(Deployment(data, logs, hosted=hosted)), seed=seed, file_size=file_size)
