"""What CTranslate2 makes of a folder from attend export --format ctranslate2, as JSON.

Runs in the environment of env/ecosystem.yml: judge_ctranslate2.py FOLDER SOURCES TARGETS
"""

import json
import sys
from pathlib import Path

import ctranslate2
import sentencepiece

EXTRA_LENGTH = 50  # attend's limit on an output, over its input


def main(folder: Path, source_file: Path, target_file: Path) -> None:
    of_source, of_target = (
        sentencepiece.SentencePieceProcessor(str(folder / f"{side}.spm"))
        for side in ("source", "target")
    )
    sources = of_source.encode(source_file.read_text().splitlines(), out_type=str)
    targets = of_target.encode(target_file.read_text().splitlines(), out_type=str)
    translator = ctranslate2.Translator(str(folder))

    def translations(**search: float) -> list[str]:
        """Sources of one length go together, since they share their limit."""
        outputs: dict[int, str] = {}
        for length in set(map(len, sources)):
            batch = [i for i, source in enumerate(sources) if len(source) == length]
            results = translator.translate_batch(
                [sources[i] for i in batch], max_decoding_length=length + EXTRA_LENGTH, **search
            )
            texts = (of_target.decode(result.hypotheses[0]) for result in results)
            outputs.update(zip(batch, texts, strict=True))
        return [outputs[i] for i in range(len(sources))]

    scored = translator.score_batch(sources, targets, max_batch_size=32)
    verdict = {
        "compute_type": translator.compute_type,
        "log_probabilities": [result.log_probs for result in scored],
        "greedy": translations(beam_size=1),
        "beam": translations(**json.loads((folder / "generation_config.json").read_text())),
    }
    json.dump(verdict, sys.stdout)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
