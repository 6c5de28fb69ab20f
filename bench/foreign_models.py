"""Models that real Marian and real fairseq train, imported, and held to what those tools compute.

    ./run exec python bench/foreign_models.py FOLDER [--fixtures]

Each is trained on Multi30k, judged on its 1,000 test sentences, and then fine-tuned. Marian also
judges our exports: of its own models after fine-tuning, and of two that attend trains. What is
in FOLDER already is not trained again.

--fixtures trains very small models on the demo's text, and writes those that
tests/fixtures/foreign lacks.
"""

import argparse
import dataclasses
import json
import os
import re
import shutil
import sys
from pathlib import Path

from common import ROOT, install_environment, run
from foreign import fairseq, fairseq_multilingual, marian
from foreign.task import Task, Verdict
from foreign.texts import write_texts

TOOLS = {name: tool for tool in (marian, fairseq, fairseq_multilingual) for name in tool.VARIANTS}
FIXTURES = ROOT / "tests" / "fixtures" / "foreign"


def model_file(folder: Path) -> Path:
    return folder / ("model.npz" if folder.name.startswith("marian") else "checkpoint_last.pt")


def trained(name: str, task: Task, folder: Path) -> Verdict:
    verdict = folder / "verdict.json"
    if not model_file(folder).exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        TOOLS[name].train(name, task, folder)
    if not verdict.exists():
        found = dataclasses.asdict(TOOLS[name].judge_own(name, task, folder))
        stated = {key: value for key, value in found.items() if value}
        verdict.write_text(json.dumps(stated, ensure_ascii=False) + "\n")
    return Verdict(**json.loads(verdict.read_text()))


def compare(title: str, model: Path, texts: list[Path], theirs: Verdict) -> None:
    translate = "attend", "translate", model, "--input", texts[0], *theirs.options
    rows = run(*translate, "--score", texts[1], "--by-token").stdout.splitlines()
    differences = [
        abs(float(ours) - value)
        for row, values in zip(rows, theirs.log_probabilities, strict=True)
        for ours, value in zip(row.split("\t")[3].split(), values, strict=True)
    ]
    ratio, extra = theirs.length_limit
    limit = "--max-length-ratio", ratio, "--max-length-extra", extra
    greedy = run(*translate, "--beam", 1, *limit).stdout.splitlines()
    equal = sum(a == b for a, b in zip(greedy, theirs.greedy, strict=True))
    far = sum(not difference <= 1e-3 for difference in differences)
    bleu = [
        json.loads(run("attend", "score", texts[1], "--input", output, "--json").stdout)["bleu"]
        for output in (saved(greedy, model, "ours"), saved(theirs.greedy, model, "theirs"))
    ]
    print(
        f"{title}: {far} of {len(differences)} log-probabilities are off by over 1e-3, the most by "
        f"{max(differences):.1e}; {equal} of {len(greedy)} greedy outputs are equal; "
        f"BLEU {bleu[0]:.2f} here and {bleu[1]:.2f} there",
        flush=True,
    )


def saved(lines: list[str], model: Path, suffix: str) -> Path:
    file = model.with_suffix(f".{suffix}")
    file.write_text("".join(f"{line}\n" for line in lines))
    return file


def prepared(task: Task, form: str, out: Path, *vocabulary: object) -> Path:
    sets = "--train", *task.files("train", form), "--valid", *task.files("test", form)
    run("attend", "prepare", *sets, *vocabulary, "--max-length", 90, "--out", out)
    return out


def fine_tuned(model: Path, task: Task, form: str) -> Path:
    data, out = (
        prepared(task, form, model.with_name("data"), "--vocab", model),
        model.parent / "run",
    )
    settings = "train.steps=60", "train.peak_lr=0.0005", "train.warmup_steps=20", "model.dropout=0"
    run("attend", "train", "tiny", "--init", model, "--data", data, "--out", out, *settings)
    lines = map(json.loads, (out / "metrics.jsonl").read_text().splitlines())
    first, *_, last = (line["nll"] for line in lines if line["kind"] == "valid")
    print(f"  60 steps of fine-tuning take its loss from {first:.3f} to {last:.3f}", flush=True)
    return out


def compare_export(title: str, model: Path, texts: list[Path]) -> None:
    out = model.with_name("exported")
    run("attend", "export", model, "--format", "marian-npz", "--force", "--out", out)
    names = re.findall(r"vocab[\w.]*\.(?:spm|yml)", (out / "decoder.yml").read_text())
    compare(title, model, texts, marian.judge(out / "model.npz", [out / n for n in names], texts))


def check_own_model(task: Task, positions: str, folder: Path) -> None:
    if not folder.exists():
        folder.mkdir()
        prepared(task, "raw", folder / "data", "--vocab-size", task.pieces)
    settings = f"model.positions={positions}", "model.norm=post", "model.activation=relu"
    recipe = "tiny-fast", "train.epochs=3", "--workers", 2
    run("attend", "train", *recipe, *settings, "--data", folder / "data", "--out", folder / "run")
    shutil.rmtree(folder / "exported", ignore_errors=True)
    title = f"attend's own with model.positions={positions}, exported"
    compare_export(title, folder / "run", task.files("test", "raw"))


def check_import(name: str, task: Task, folder: Path) -> None:
    verdict = trained(name, task, folder)
    form = TOOLS[name].VARIANTS[name][0]
    texts, model = task.files("test", form), folder / "attend" / "model"
    shutil.rmtree(model.parent, ignore_errors=True)
    run("attend", "import", model_file(folder), "--out", model)
    compare(name, model, texts, verdict)
    if verdict.options:  # its data would need the languages' tokens
        return
    tuned = fine_tuned(model, task, form)
    if TOOLS[name] is marian and "pre-norm" not in name:  # which Marian's search gets wrong
        compare_export("  and then exported", tuned, texts)


def write_fixture(name: str, task: Task, folder: Path) -> None:
    trained(name, task, folder)
    out = FIXTURES / name
    out.mkdir(parents=True)
    kept = "verdict.json", "vocab.*", "*dict.*", "spm.*", "*.npz.decoder.yml", "model.bin"
    for file in (
        file for pattern in (*kept, model_file(folder).name) for file in folder.glob(pattern)
    ):
        shutil.copy(file, out)
    form = TOOLS[name].VARIANTS[name][0]
    forms = {"": form} | ({"raw.": "raw"} if form == "pieces" else {})
    for prefix, one in forms.items():
        for text, side in zip(task.files("test", one), ("source", "target"), strict=True):
            shutil.copy(text, out / f"{prefix}{side}.txt")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fixtures", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)  # the tools store the paths that they are given
    work = Path()
    if not (install_environment("marian") and install_environment("fairseq")):
        sys.exit(1)
    task = Task(work / "texts", *((16, 200, 300) if options.fixtures else (64, 3000, 600)))
    write_texts(task, options.fixtures)
    for name in TOOLS:
        if not options.fixtures:
            check_import(name, task, work / name)
        elif not (FIXTURES / name).exists():
            write_fixture(name, task, work / name)
    for positions in () if options.fixtures else ("marian", "sinusoidal"):
        check_own_model(task, positions, work / f"own-{positions}")


if __name__ == "__main__":
    main()
