"""Multi30k English-German from raw text to BLEU, with the `tiny` recipe on two ranks.

./run exec python bench/multi30k_quality.py FOLDER
"""

import sys
import time
from pathlib import Path

from common import corpus_folder, prepare_multi30k, reports, run


def main(work: Path) -> None:
    test = corpus_folder("multi30k") / "test_2016_flickr"
    data, model = work / "data", work / "model"
    prepare_multi30k(data)
    start = time.monotonic()
    run("mpirun", "-np", 2, "attend", "train", "tiny", "--data", data, "--out", work / "run")
    minutes = (time.monotonic() - start) / 60
    print(f"{reports(work / 'run')[-1]['step']} updates in {minutes:.1f} minutes")
    run("attend", "average", work / "run", "--last", 3, "--out", model)
    run("attend", "translate", model, "--input", f"{test}.en.gz", "--output", work / "test.de")
    print(run("attend", "score", f"{test}.de.gz", "--input", work / "test.de").stdout, end="")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
