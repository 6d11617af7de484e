"""Python imports this at start when its folder is on PYTHONPATH, so the shift reaches every child process too."""

import os
import time

import time_machine

time_machine.travel(time.time() + float(os.environ["CLOCK_SHIFT_SECONDS"])).start()
time.time()  # The moved clock starts to tick at its first reading.
