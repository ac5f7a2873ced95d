"""What starting a server takes on Windows: finding scripts, quoting for cmd.exe, and job objects.

The SDK has helpers for some of this, but importing any of them takes a second.
"""

import errno
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

_SCRIPTS = (".cmd", ".bat")
_PROGRAMS = (".exe", ".com", *_SCRIPTS)


def find_program(name: str) -> str:
    """The file to run. It needs an extension: npm puts a POSIX script beside `npx.cmd`."""
    names = [name] if name.lower().endswith(_PROGRAMS) else [name + end for end in _PROGRAMS]
    for folder in [""] if os.path.dirname(name) else _search_path():
        for candidate in names:
            if os.path.isfile(found := os.path.join(folder, candidate)):
                return found
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def _search_path() -> list[str]:
    """The folders that cmd.exe looks in, in its order. It tries every extension in each."""
    here = [] if "NODEFAULTCURRENTDIRECTORYINEXEPATH" in os.environ else [os.curdir]
    return here + [folder.strip('"') for folder in os.get_exec_path() if folder]


def command_line(command: Sequence[str]) -> str:
    program = find_program(command[0])
    if not program.lower().endswith(_SCRIPTS):
        return subprocess.list2cmdline([program, *command[1:]])
    shell = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    words = " ".join(map(_quote_for_cmd, [program, *command[1:]]))
    # No quoting stops cmd.exe from expanding %NAME%, which may even span two arguments.
    if words.count("%") > 1 or re.search(r'["\r\n]', "".join(command[1:])):
        raise ValueError(
            "a .cmd or .bat script cannot safely be given a double quote, a line break or two "
            "percent signs. Start the program that the script starts, such as node.exe"
        )
    return f'"{shell}" /d /e:on /v:off /s /c "{words}"'


def _quote_for_cmd(word: str) -> str:
    """cmd.exe reads a script's arguments itself: bare, `x&y` would start a second command."""
    if re.fullmatch(r"[A-Za-z0-9_@+./:\\-]+", word):
        return word
    trailing = len(word) - len(word.rstrip("\\"))
    return '"' + word + "\\" * trailing + '"'


if sys.platform == "win32":
    import pywintypes
    import win32api
    import win32con
    import win32job

    class Job:
        """Holds a process and all that it starts. Windows ends them when our handle closes."""

        def __init__(self, pid: int) -> None:
            self._handle = win32job.CreateJobObject(None, "")
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._handle, kind)
            limits["BasicLimitInformation"]["LimitFlags"] |= (
                win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            )
            win32job.SetInformationJobObject(self._handle, kind, limits)
            access = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
            # The process may have exited already.
            with suppress(pywintypes.error):
                process = win32api.OpenProcess(access, False, pid)
                win32job.AssignProcessToJobObject(self._handle, process)

        def end(self) -> None:
            with suppress(pywintypes.error):
                win32job.TerminateJobObject(self._handle, 1)
