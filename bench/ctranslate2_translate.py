"""Beam 4 in CTranslate2, from text to text. Prints the seconds that its search alone took.

Runs in the environment of env/ecosystem.yml:
ctranslate2_translate.py CONVERTED EXPORTED SOURCES OUT COMPUTE_TYPE
"""

import os
import sys
import time
from pathlib import Path

sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]  # slow to load

import ctranslate2  # noqa: E402
from sentencepiece import SentencePieceProcessor  # noqa: E402

converted, exported, sources, out, compute_type = sys.argv[1:]
source, target = (SentencePieceProcessor(f"{exported}/{side}.spm") for side in ("source", "target"))
lines = source.encode(Path(sources).read_text().splitlines(), out_type=str)
cores = len(os.sched_getaffinity(0))
translator = ctranslate2.Translator(
    converted, compute_type=compute_type, inter_threads=cores, intra_threads=1
)
start = time.monotonic()
results = translator.translate_batch(
    [[*pieces, "</s>"] for pieces in lines], beam_size=4, max_batch_size=1024, batch_type="tokens"
)
print(time.monotonic() - start)
Path(out).write_text("".join(target.decode(result.hypotheses[0]) + "\n" for result in results))
