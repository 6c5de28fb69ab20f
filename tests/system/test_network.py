"""Which network a run says that it uses, and its warning of a faster one."""

import itertools
import os
import subprocess
import threading
from contextlib import contextmanager

import pytest
from conftest import ROOT, attend
from fake_hosts import SET_UP, UNSHARE, add_efa, add_port, add_slingshot, make_hosts, write
from fake_libfabric import make_libfabric
from runs import SMALL
from simulated import VERY_SMALL

RECEIVED = "ports/1/counters/port_rcv_data"
WARNING = "a faster network is unused"


def on_two_hosts(folder, *arguments, prefix=(), first="", mpirun=""):
    launch = f'"$(type -P mpirun)" "${{on_two_hosts[@]}}" {mpirun} "$(type -P attend)" "$@"'
    script = f"{SET_UP}{first}\n{launch}"
    command = [*prefix, *UNSHARE, "bash", "-ec", script, "-", *map(str, arguments)]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


@contextmanager
def busy(counter):
    """Makes the file count a million more at each reading, which gets a named pipe of its own."""
    done = threading.Event()

    def renew():
        os.mkfifo(counter.with_suffix(".new"))
        counter.with_suffix(".new").replace(counter)

    def count():
        for words in itertools.count(10**12, 10**6):
            with counter.open("w") as pipe:  # which waits for a reader
                if done.is_set():
                    return
                renew()
                pipe.write(f"{words}\n")

    renew()
    (thread := threading.Thread(target=count)).start()
    try:
        yield
    finally:
        done.set()
        reader = os.open(counter, os.O_RDONLY | os.O_NONBLOCK)
        thread.join()
        os.close(reader)


@pytest.mark.slow
def test_a_run_warns_of_tcp_beside_infiniband_that_others_use(tmp_path, data):
    make_hosts(tmp_path)
    add_port(tmp_path, "n1", "mlx5_0", link="Ethernet", rate=25)
    add_port(tmp_path, "n1", "mlx5_2", state="1: DOWN", rate=400)
    add_port(tmp_path, "n2", "mlx5_1")
    write(tmp_path / "hosts/n1/net/fabric", {"speed": 200_000})  # as IP over that port has
    with busy(add_port(tmp_path, "n1", "mlx5_1") / RECEIVED):
        run = "--data", data, "--out", "run", *SMALL, "train.steps=1"
        output = on_two_hosts(tmp_path, "train", "tiny", *run)
    assert "MPI's network: TCP on fabric\n" in output
    assert output.count(WARNING) == 1
    assert "InfiniBand on mlx5_1:1, at 200 Gbit/s.\n  MPI sends the gradients by TCP" in output
    assert WARNING in (tmp_path / "run" / "train.log").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("why", ["down on one host", "in software", "slower"])
def test_a_port_that_would_not_help_gets_no_warning(tmp_path, why):
    make_hosts(tmp_path)
    add_port(tmp_path, "n1", "mlx5_0", link="Ethernet", rate=25)
    state = "1: DOWN" if why == "down on one host" else "4: ACTIVE"
    other = add_port(tmp_path, "n2", "mlx5_0", state, link="Ethernet", rate=25)
    if why == "in software":
        write(other, {"parent": "fabric"})
    write(tmp_path / "hosts/n1/net/fabric", {"speed": 100_000 if why == "slower" else 25_000})
    output = on_two_hosts(tmp_path, "doctor", "tiny", *VERY_SMALL)
    assert "MPI's network: TCP on fabric\n" in output
    assert WARNING not in output


def test_one_host_needs_none():
    assert "One host needs no network\n" in attend("doctor", "tiny", *VERY_SMALL).stdout


@pytest.mark.slow
def test_slingshot_takes_a_libfabric_that_only_the_loader_knows_and_warns_of_tcp(tmp_path):
    make_hosts(tmp_path)
    for host in "n1", "n2":
        add_slingshot(tmp_path, host)
    old, new = make_libfabric(tmp_path / "old", too_old=True), make_libfabric(tmp_path / "new")
    cache = f"/sbin/ldconfig -X -C cache {new.parent}; mount --bind cache /etc/ld.so.cache"
    output = on_two_hosts(
        tmp_path,
        "doctor",
        "tiny",
        *VERY_SMALL,
        first=cache,
        mpirun=f"-x LD_LIBRARY_PATH={old.parent}",
    )
    assert f"the site's {old} is passed over: it is older than 1.13" in output
    assert f"libfabric: {new}\n" in output
    assert f"{WARNING}: Slingshot on cxi0, at 200 Gbit/s" in output and "aws-ofi-nccl" in output


def test_a_libfabric_that_is_too_old_is_left_alone(tmp_path):
    old = make_libfabric(tmp_path / "old", too_old=True)
    assert attend("--version", env={"LD_LIBRARY_PATH": str(old.parent)}).stderr == ""


def add_roce(folder, host):
    return add_port(folder, host, "mlx5_0", link="Ethernet") / RECEIVED


@pytest.mark.simulated
@pytest.mark.parametrize(
    ("add", "name"),
    [
        (add_roce, "RoCE on mlx5_0:1"),
        (add_slingshot, "Slingshot on cxi0"),
        (add_efa, "EFA on rdmap0s6:1"),
    ],
)
def test_nccl_is_told_apart_from_mpi(tmp_path, add, name):
    """The simulator's NCCL uses no TCP, so a port that is busy meanwhile stands for its network."""
    make_hosts(tmp_path)
    add(tmp_path, "n2")
    add_port(tmp_path, "n1", "mlx5_1", link="Ethernet")
    simulator = "env", "ATTEND_FLAVOR=cuda13", ROOT / "run", "simulate"
    its_variables = "-x LD_PRELOAD -x CUDA_VISIBLE_DEVICES -x 'ATTEND_SIMULATED_*'"
    with busy(add(tmp_path, "n1")):
        output = on_two_hosts(
            tmp_path, "doctor", "tiny", *VERY_SMALL, prefix=simulator, mpirun=its_variables
        )
    assert f"MPI's network: TCP on fabric\nNCCL's network: {name}\n" in output
    assert "NCCL's network plugin: none" in output and WARNING not in output
