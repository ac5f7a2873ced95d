"""Have the system end this process when it has used its time or memory, whatever it is doing.

It needs no help from the proxy, so a proxy that is killed leaves no query running.
"""

import os
import sys
from contextlib import suppress

CPU_SECONDS = 2
# One plain pass over a very large result must still finish.
_CHARACTERS_PER_SECOND = 2_000_000
_MEMORY = 512 * 2**20
# Parsed JSON can take this many times its text, and a query may need a copy.
_BYTES_PER_CHARACTER = 60


def impose(characters: int) -> None:
    """From now on, for a process that has loaded so many characters of JSON."""
    seconds = max(CPU_SECONDS, characters / _CHARACTERS_PER_SECOND)
    _impose(seconds, _MEMORY + _BYTES_PER_CHARACTER * characters)


if sys.platform == "win32":

    def _impose(seconds: float, memory: int) -> None:
        import ctypes
        import struct
        import time

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        ticks = int((time.process_time() + seconds) * 10**7)
        process_time, process_memory, extended_limits = 0x2, 0x100, 9
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION: basic limits, I/O counters, memory limits.
        basic = (ticks, 0, process_time | process_memory, 0, 0, 0, 0, 0, 0)
        limits = struct.pack("qqINNINII6Q4N", *basic, *[0] * 6, memory, 0, 0, 0)
        kernel.SetInformationJobObject(job, extended_limits, limits, len(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))

else:

    def _impose(seconds: float, memory: int) -> None:
        import resource
        import signal

        def check_memory(*_: object) -> None:
            if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > memory:
                os._exit(1)

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, (signal.SIGPROF, signal.SIGVTALRM))
        if sys.platform == "darwin":  # It does not enforce RLIMIT_AS.
            signal.signal(signal.SIGVTALRM, check_memory)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
        else:
            with suppress(ValueError):  # A lower limit is already set.
                resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
