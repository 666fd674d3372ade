"""Boots Debian's kernel under software emulation, with perfline and `init` as its whole system."""

import io
import lzma
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
KERNEL_PACKAGE = "linux-image-cloud-amd64"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "perfline/guest"
TOOLS = ("busybox", "strace", "setcap")
WORKLOADS = ("spinner", "messenger")
TIMEOUT_SECONDS = 900


def output_of(*argv, **options):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, **options).stdout


def fetch_kernel(scratch):
    """A folder with `vmlinuz` and `module.ko`. The package is unpacked, and never installed."""
    depends = output_of("apt-cache", "depends", KERNEL_PACKAGE, text=True)
    package = re.search(r"Depends: (linux-image-\S+)", depends)[1]
    folder = CACHE / package
    if not (folder / "vmlinuz").exists():
        output_of("apt-get", "-qq", "download", package, cwd=scratch)
        contents = output_of("dpkg-deb", "--fsys-tarfile", next(scratch.glob("*.deb")))
        with tarfile.open(fileobj=io.BytesIO(contents)) as archive:

            def read(pattern):
                name = next(name for name in archive.getnames() if re.search(pattern, name))
                data = archive.extractfile(name).read()
                return lzma.decompress(data) if name.endswith(".xz") else data

            folder.mkdir(parents=True, exist_ok=True)
            (folder / "module.ko").write_bytes(read(r"/net/dummy\.ko"))
            (folder / "partial").write_bytes(read(r"/boot/vmlinuz-"))
        (folder / "partial").rename(folder / "vmlinuz")
    return folder


def add_program(root, program):
    shutil.copy(program, root / "bin")
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=False).stdout
    for library in re.findall(r"(/\S+) \(0x", listing):
        add_library(root, library)


def add_library(root, library):
    copy = root / os.path.normpath(library).lstrip("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(library, copy)


def build_initramfs(scratch, perfline, kernel):
    root = scratch / "root"
    for folder in ("bin", "dev", "etc", "out", "proc", "sys", "tmp"):
        (root / folder).mkdir(parents=True)
    # pthread_exit() loads libgcc_s, which ldd shows only if it is linked.
    flags = ("-O1", "-pthread", "-Wl,--no-as-needed", "-lgcc_s")
    for name in WORKLOADS:
        output_of("gcc", HERE / f"{name}.c", *flags, "-o", scratch / name)
        add_program(root, scratch / name)
    search = os.environ["PATH"] + ":/usr/sbin:/sbin"
    for program in (perfline, *(shutil.which(t, path=search) for t in TOOLS)):
        add_program(root, program)
    output_of("strip", "--strip-debug", root / "bin/perfline")
    shutil.copy(HERE / "init", root)
    shutil.copy(kernel / "module.ko", root)
    output_of("chmod", "-R", "a+rX", root)
    names = output_of("find", ".", cwd=root)
    archive = output_of("cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", cwd=root, input=names)
    (scratch / "initramfs").write_bytes(archive)
    return scratch / "initramfs"


def boot(scratch, perfline):
    """Runs `init` to its end, and gives the folder of what it left."""
    kernel = fetch_kernel(scratch)
    console, results = scratch / "console", scratch / "results"
    options = {
        "-accel": "tcg",
        "-smp": "3",
        "-m": "1024",
        "-display": "none",
        "-kernel": kernel / "vmlinuz",
        "-initrd": build_initramfs(scratch, perfline, kernel),
        "-append": "console=ttyS0 quiet panic=-1 no_timer_check cryptomgr.notests",
    }
    argv = ["qemu-system-x86_64", "-nodefaults", "-no-reboot"]
    argv += [word for option in options.items() for word in option]
    argv += ["-serial", f"file:{console}", "-serial", f"file:{scratch / 'results.tgz'}"]
    try:
        output_of(*argv, stdin=subprocess.DEVNULL, timeout=TIMEOUT_SECONDS)
        results.mkdir()
        output_of("tar", "--no-same-owner", "-xzf", scratch / "results.tgz", "-C", results)
    finally:
        print(console.read_text(errors="replace"))
    return results
