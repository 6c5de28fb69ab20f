"""Models in CTranslate2 with int8 weights, in turn: BLEU and speed on Multi30k's test set, beam 4.

./run exec python bench/int8_speed.py FOLDER MODEL...
"""

import gzip
import json
import statistics
import sys
from pathlib import Path

from common import ENVS, ROOT, corpus_folder, install_environment, run


def main(work: Path, models: list[Path]) -> None:
    if not install_environment("ecosystem"):
        sys.exit(1)
    programs, texts = ENVS / "ecosystem" / "bin", corpus_folder("multi30k")
    work.mkdir(parents=True)
    source = work / "test.en"
    source.write_bytes(gzip.decompress((texts / "test_2016_flickr.en.gz").read_bytes()))
    folders = [work / str(number) for number in range(len(models))]
    for model, folder in zip(models, folders, strict=True):
        run("attend", "export", model, "--int8", "--out", folder / "exported")

    def seconds(folder: Path) -> float:
        script = programs / "python", ROOT / "bench" / "ctranslate2_translate.py"
        files = folder / "exported", folder / "exported", source, folder / "out"
        return float(run(*script, *files, "int8").stdout)

    rounds = [[seconds(folder) for folder in folders] for _ in range(5)]
    for number, (model, folder) in enumerate(zip(models, folders, strict=True)):
        score = "attend", "score", texts / "test_2016_flickr.de.gz", "--input", folder / "out"
        bleu = json.loads(run(*score, "--json").stdout)["bleu"]
        own = [1000 / times[number] for times in rounds]
        ratio = statistics.median(times[0] / times[number] for times in rounds)
        print(
            f"{model}: BLEU {bleu:.2f}, {statistics.median(own):.0f} sentences a second "
            f"({min(own):.0f}-{max(own):.0f}), {ratio:.2f} times the first"
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))
