"""What Open MPI does around a run."""

import pytest
from conftest import attend
from runs import train_arguments


@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_leaves_no_shared_memory_behind(data, tmp_path, workers):
    (tmp_path / "shm").mkdir()
    env = {"OMPI_MCA_btl": "self,sm", "OMPI_MCA_btl_sm_backing_directory": str(tmp_path / "shm")}
    attend(*train_arguments(data, tmp_path / "run", "train.steps=1", "--workers", workers), env=env)
    assert not list((tmp_path / "shm").iterdir())


def test_only_mpis_own_programs_are_started():
    assert "Open MPI" in attend("--mpi-program", "mpirun", "--version").stdout
    assert "needs mpirun or prted" in attend("--mpi-program", "true", status=2).stderr
