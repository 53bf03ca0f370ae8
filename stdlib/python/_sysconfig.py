"""The build settings that sysconfig reports."""

import sys

build_time_vars: dict[str, object] = {
    "ABIFLAGS": "",
    # With these, building an extension fails for want of Python.h, in the way that makes a package take its fallback.
    "AR": "ar",
    "ARFLAGS": "rcs",
    "CC": "cc",
    "CCSHARED": "-fPIC",
    "CFLAGS": "-O2",
    "CXX": "c++",
    "LDCXXSHARED": "c++ -shared",
    "LDFLAGS": "",
    "LDSHARED": "cc -shared",
    "SHLIB_SUFFIX": ".so",
    "BINDIR": sys.executable.rpartition("/")[0],
    "EXE": "",
    "EXT_SUFFIX": ".pyvm-314.so",
    "LDVERSION": "3.14",
    "MACHDEP": sys.platform,
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "SIZEOF_VOID_P": 8,
    "SOABI": "pyvm-314",
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": "3.14",
    "exec_prefix": sys.base_exec_prefix,
    "prefix": sys.base_prefix,
}


def config_vars() -> dict[str, object]:
    return build_time_vars.copy()
