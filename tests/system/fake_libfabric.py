"""Stands in for a site's libfabric: it has the symbols that Open MPI needs, and no provider."""

import subprocess

SOURCE = """
int fi_getinfo(void) { return -61; } /* FI_ENODATA */
int fi_fabric(void) { return -61; }
int fi_open(void) { return -61; }
unsigned fi_version(void) { return 1 << 16 | 15; }
const char* fi_strerror(void) { return "a stand-in"; }
const char* fi_tostr(void) { return "a stand-in"; }
void* fi_dupinfo(void) { return 0; }
void fi_freeinfo(void) {}
"""
VERSIONS = [
    "FABRIC_1.0 { fi_strerror; fi_tostr; fi_version; };",
    "FABRIC_1.1 { fi_fabric; };",
    "FABRIC_1.3 { fi_dupinfo; fi_freeinfo; fi_getinfo; };",
    "FABRIC_1.5 { fi_open; };",
]


def make_libfabric(folder, too_old=False):
    folder.mkdir(parents=True)
    (folder / "fabric.c").write_text(SOURCE)
    versions = [*VERSIONS[:-1], "OLD { local: *; };"] if too_old else VERSIONS
    (folder / "versions").write_text("\n".join(versions))
    options = "-Wl,-soname,libfabric.so.1,--version-script=versions"
    command = ["gcc", "-shared", "-fPIC", options, "fabric.c", "-o", "libfabric.so.1"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "libfabric.so.1"
