"""attend's GEMM beside oneDNN, BLIS, OpenBLAS and LibTorch's BLAS, on one core.

./run exec python bench/gemm_libraries.py
"""

import sys

from common import ENVS, ROOT, install_environment, run

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "BLIS", "OPENBLAS")}


def main() -> None:
    if not install_environment("gemm"):
        sys.exit(f"error: env/gemm.yml would not install (see {ENVS / 'gemm.log'})")
    run("cmake", "--build", ROOT / "build" / "cpu", "--target", "attend-bench-gemm")
    print(run("attend-bench-gemm", ENVS / "gemm" / "lib", env=ONE_THREAD).stdout, end="")


if __name__ == "__main__":
    main()
