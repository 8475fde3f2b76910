"""The time at which a file last changed. Unlike its time of modification, copying or unpacking does not set it back."""

import os
import sys

if sys.platform != "win32":

    def changed_ns(file: str | os.PathLike[str], status: os.stat_result) -> int:
        """The time of the file's last change, which its status holds."""
        return status.st_ctime_ns

else:
    import ctypes
    from ctypes import wintypes

    _READ_ATTRIBUTES = 0x80
    _SHARE_EVERYTHING = 0x7
    _OPEN_EXISTING = 3
    _INVALID_HANDLE = wintypes.HANDLE(-1).value
    _FILE_BASIC_INFO = 0
    # Windows counts in steps of 100 ns from the year 1601.
    _STEP_NS = 100
    _STEPS_TO_1970 = 116_444_736_000_000_000

    class _BasicInfo(ctypes.Structure):
        _fields_ = (
            *((name, wintypes.LARGE_INTEGER) for name in ("created", "accessed", "modified", "changed")),
            ("attributes", wintypes.DWORD),
        )

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateFileW.restype = wintypes.HANDLE

    def changed_ns(file: str | os.PathLike[str], status: os.stat_result) -> int:
        """Asks Windows, where `st_ctime` is the time of creation. FAT keeps none, and gives that of modification."""
        handle = _kernel.CreateFileW(
            os.fspath(file), _READ_ATTRIBUTES, _SHARE_EVERYTHING, None, _OPEN_EXISTING, 0, None
        )
        info = _BasicInfo()
        if handle != _INVALID_HANDLE:
            opened = wintypes.HANDLE(handle)
            _kernel.GetFileInformationByHandleEx(opened, _FILE_BASIC_INFO, ctypes.byref(info), ctypes.sizeof(info))
            _kernel.CloseHandle(opened)
        return (info.changed - _STEPS_TO_1970) * _STEP_NS if info.changed else status.st_mtime_ns
