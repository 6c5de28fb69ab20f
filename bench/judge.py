"""What transformers and CTranslate2 make of an exported model's folder, as JSON.

Runs in the environment of env/ecosystem.yml: judge.py FOLDER SOURCES TARGETS [CONVERTED]

With CONVERTED, CTranslate2's own converter writes the model there, and that translates too.
"""

import json
import sys
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

EXTRA_LENGTH = 50  # attend's limit on an output, over its input


def log_probabilities(model: Any, tokenizer: Any, source: str, target: str) -> list[float]:
    pair = tokenizer(source, text_target=target, return_tensors="pt")
    of_all = model(**pair).logits[0].log_softmax(-1)
    return list(of_all.gather(1, pair["labels"].T).flatten().tolist())


def greedy(model: Any, tokenizer: Any, sources: list[str]) -> list[str]:
    """Sources of one length go together, since they share their limit."""
    ids = tokenizer(sources)["input_ids"]
    outputs: dict[int, list[int]] = {}
    for length in set(map(len, ids)):
        batch = [i for i in range(len(ids)) if len(ids[i]) == length]
        inputs = torch.tensor([ids[i] for i in batch])
        found = model.generate(inputs, num_beams=1, max_length=length + EXTRA_LENGTH + 1)
        outputs.update(zip(batch, found.tolist(), strict=True))
    return [text_of(tokenizer, outputs[i]) for i in range(len(ids))]


def text_of(tokenizer: Any, ids: list[int]) -> str:
    return str(tokenizer.decode(ids, skip_special_tokens=True))


def greedy_of_ctranslate2(folder: str, tokenizer: Any, sources: list[str]) -> list[str]:
    translator = ctranslate2.Translator(folder, compute_type="float32")
    outputs = []
    for source in sources:
        pieces = tokenizer.convert_ids_to_tokens(tokenizer.encode(source))
        limit = len(pieces) - 1 + EXTRA_LENGTH
        (result,) = translator.translate_batch(
            [pieces], beam_size=1, min_decoding_length=0, max_decoding_length=limit
        )
        outputs.append(text_of(tokenizer, tokenizer.convert_tokens_to_ids(result.hypotheses[0])))
    return outputs


def main(folder: str, source_file: str, target_file: str, converted: str | None = None) -> None:
    torch.set_grad_enabled(False)
    sources, targets = (Path(file).read_text().splitlines() for file in (source_file, target_file))
    model, loading = AutoModelForSeq2SeqLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    if loading["missing_keys"] or loading["unexpected_keys"]:
        sys.exit(f"transformers did not find the tensors that it expects: {loading}")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    pairs = zip(sources, targets, strict=True)
    verdict: dict[str, object] = {
        "log_probabilities": [log_probabilities(model, tokenizer, *pair) for pair in pairs],
        "transformers": greedy(model, tokenizer, sources),
    }
    if converted:
        ctranslate2.converters.TransformersConverter(folder).convert(converted, force=True)
        verdict["ctranslate2"] = greedy_of_ctranslate2(converted, tokenizer, sources)
    json.dump(verdict, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
