"""docs/clusters.md as it is written, on the test cluster, with simulated GPUs behind Slurm's."""

import re
from collections import Counter

import pytest
from cluster import running_cluster
from conftest import ROOT
from runs import status, wait_until
from simulated import VERY_SMALL

pytestmark = pytest.mark.simulated
PAGE = (ROOT / "docs" / "clusters.md").read_text()
SETTINGS = [*VERY_SMALL, "checkpoint.every_steps=1", "train.valid_beam=0"]

# What stands in for the checkout's script: all is built, and the model is made small.
RUN = f"""#!/usr/bin/env bash
[[ $1 == exec ]] || exit 0
[[ $* == *my-run* ]] && steps=5 || steps=1
[[ $* != *" base "* ]] || set -- "$@" {" ".join(SETTINGS)} train.steps=$steps
ATTEND_FLAVOR=cuda exec "$checkout/run" simulate --cards 2 "${{@:2}}"
"""


def section(title):
    return PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]


def commands_under(title):
    return [block for block in section(title).split("\n\n") if block.startswith("    ")]


WAYS_OF_ASKING = re.findall(r"^\| `(.*)` \| (\d+) \|$", section("Asking for GPUs"), re.M)


class Login:
    """A shell in a checkout, on a cluster of two nodes with two GPUs each."""

    def __init__(self, cluster, has_pmix, corpus):
        self.cluster, self.has_pmix, self.folder = cluster, has_pmix, cluster.folder
        (self.folder / "slurm").symlink_to(ROOT / "slurm")
        (self.folder / "run").write_text(RUN)
        (self.folder / "run").chmod(0o755)
        for side in "en", "de":
            lines = (corpus / f"train.{side}").read_text().splitlines(keepends=True)
            for name, count in ("train", 200), ("val", 5), ("test", 2):
                (self.folder / f"{name}.{side}").write_text("".join(lines[:count]))

    def type(self, commands):
        """Their output and that of the jobs which they submit, which must all end well."""
        env = {"checkout": str(ROOT), "ATTEND_MAX_FAILURES": "1"}
        before = set(self.folder.glob("slurm-*.out"))
        output = self.cluster.run("bash", "-ec", commands, env=env)
        wait_until(lambda: set(self.waiting_reasons()) <= {"DependencyNeverSatisfied"}, 300, 0.2)
        for log in sorted(set(self.folder.glob("slurm-*.out")) - before):
            output += log.read_text()
            assert self.cluster.job(log.stem[6:])["JobState"] == "COMPLETED", output
        return output

    def waiting_reasons(self):
        return self.cluster.run("squeue", "--noheader", "--format=%r").split()


@pytest.fixture(scope="module", params=["pmix", "no-pmix"])
def login(request, corpus, tmp_path_factory):
    """After the page's first commands, whose output is `first_output`."""
    has_pmix = request.param == "pmix"
    options = ["--gpus", "2,2", *([] if has_pmix else ["--no-pmix"])]
    with running_cluster(tmp_path_factory, *options) as cluster:
        login = Login(cluster, has_pmix, corpus)
        cluster.look_in_vain("my-data", "my-run")
        commands = commands_under("From a login node to a finished run")
        login.first_output = login.type("\n".join(commands))
        yield login


def ranks_by_node(output):
    """Each has a GPU of its own: the simulated NCCL refuses two ranks on one."""
    assert "IDLE" not in output and "slows training" not in output
    return Counter(re.findall(r"(n\d): rank \d+: NVIDIA", output))


def test_from_a_login_node_to_a_finished_run(login):
    assert ranks_by_node(login.first_output) == {"n1": 2, "n2": 2}
    assert "NCCL" in login.first_output and "trying again" not in login.first_output
    assert ("mpirun starts the ranks" not in login.first_output) == login.has_pmix
    assert status(login.folder / "my-run")["state"] == "done"
    assert (login.folder / "my-run" / "average-5.out").read_text().count("\n") == 2
    assert (login.folder / "my-run" / "average-5.score.json").stat().st_size > 0


def test_trying_an_allocation(login):
    with_pmix, without = commands_under("Trying an allocation")
    output = login.type(with_pmix if login.has_pmix else without)
    assert ranks_by_node(output) == {"n1": 2, "n2": 2} and "is seen by all ranks" in output


def test_the_page_shows_each_way_of_asking():
    options = {word.split("=")[0] for words, _ in WAYS_OF_ASKING for word in words.split()}
    assert options >= {"--gres", "--gpus", "--gpus-per-node", "--gpus-per-task"}


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        WAYS_OF_ASKING[0],
        *(pytest.param(*way, marks=pytest.mark.thorough) for way in WAYS_OF_ASKING[1:]),
    ],
)
def test_every_gpu_gets_a_rank(login, options, ranks, tmp_path):
    output = login.type(
        f"./run exec sbatch {options} slurm/train.sbatch base --data my-data --out {tmp_path}"
    )
    found = ranks_by_node(output)
    assert found.total() == int(ranks) and max(found.values()) == 2, output
    assert "trying again" not in output and status(tmp_path)["state"] == "done"


@pytest.mark.parametrize("login", ["pmix"], indirect=True)
def test_a_plain_srun_leaves_no_gpu_idle_in_silence(login, tmp_path):
    srun = "./run exec srun --mpi=pmix --ntasks-per-node=1 --gres=gpu:2"
    train = f"attend train base --data my-data --out {tmp_path}"
    assert "2 of this job's 4 GPUs are IDLE" in login.type(f"{srun} --nodes=2 {train}/two")
    assert ranks_by_node(login.type(f"{srun} --nodelist=n2 {train}/one")) == {"n2": 2}
