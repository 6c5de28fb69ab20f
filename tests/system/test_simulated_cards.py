"""What the CUDA builds choose, say and refuse on each card and driver, and their machine code."""

import json
import re

import pytest
from runs import checkpoint
from simulated import VERY_SMALL, build_of, replayed_steps, simulate

pytestmark = pytest.mark.simulated


@pytest.mark.parametrize(
    "build, options, words",
    [
        (13, ["--driver", 535], ["(error 35)", "supports CUDA 12.2", "driver 580", "--cuda12"]),
        (12, ["--driver", 470], ["(error 35)", "supports CUDA 11.4", "driver 525"]),
        (12, ["--driver", "none"], ["(error 35)", "No NVIDIA driver is loaded"]),
        (13, ["--fault", "fabric-manager"], ["not yet initialized (error 802)", "fabricmanager"]),
        (13, ["--card", "v100"], ["Tesla V100", "no kernel image", "--cuda12"]),
        (12, ["--card", "p100"], ["Tesla P100", "no kernel image", "a V100 or a later card"]),
    ],
)
def test_what_cannot_run_is_refused_with_the_reason_and_the_cure(build, options, words):
    env = {"ATTEND_FLAVOR": f"cuda{build}"}
    message = simulate(*options, "attend", "doctor", "tiny", status=2, env=env).stderr
    assert all(word in message for word in words), message


@pytest.mark.parametrize("precision", ["bf16", "tf32"])
def test_a_precision_that_the_card_lacks_is_refused(data, tmp_path, precision):
    command = [
        "attend",
        "train",
        "tiny",
        "--data",
        data,
        "--out",
        tmp_path,
        f"train.precision={precision}",
    ]
    message = simulate("--card", "t4", "--cards", 2, *command, status=2).stderr
    assert message.count(f"Tesla T4 has no {precision}") == 1


@pytest.mark.parametrize("card, driver", [("l40", 550), ("b200", 570), ("b200", 580)])
def test_other_cards_find_their_code(card, driver):
    report = simulate("--card", card, "--driver", driver, "attend", "doctor").stdout
    assert "attend's takes" in report and "Slow path" not in report


@pytest.mark.parametrize(
    "settings, words",
    [
        (["model.d_k=20"], ["attention runs on the reference", "not 20 and 32", "no CUDA graphs"]),
        (["model.heads=1", "model.d_k=256"], ["attention runs on LibTorch's", "up to 128"]),
        (
            ["train.precision=fp32", "model.attention_dropout=0.1"],
            ["bf16 or fp16", "attention_dropout"],
        ),
        (
            ["train.precision=tf32", "model.attention_window=4"],
            ["bf16 or fp16", "attention_window"],
        ),
        (["model.d_model=4104", "model.d_k=8", "model.d_v=8"], ["add_norm runs as its reference"]),
        (["model.d_ff=250"], ["model.d_ff is no multiple of 8"]),
        (["train.deterministic=true"], ["the embedding runs as its reference"]),
        (["train.kernels=reference"], ["every op runs as its reference"]),
    ],
)
def test_the_log_names_each_slow_path_and_its_reason(data, tmp_path, settings, words):
    command = ["attend", "train", "tiny", "--data", data, "--out", tmp_path, "train.steps=2"]
    simulate(*command, "model.encoder_layers=1", "model.decoder_layers=1", *settings)
    messages = (tmp_path / "train.log").read_text().replace("\n  ", " ").splitlines()
    lines = [message for message in messages if "slow path" in message]
    assert any(all(word in line for word in words) for line in lines), lines


def attention_in(report, rank):
    names = str(replayed_steps(report, rank)[-1]["by_name"])
    assert ("attention_backward_kernel" in names) != ("fmha" in names)
    return "library" if "fmha" in names else "attend"


def test_all_ranks_take_the_faster_attention_and_a_resume_keeps_it(data, tmp_path):
    def train(steps, slow, *settings):
        # Only the second rank's card is slow at that kernel.
        script = f'[ "$PMIX_RANK" = 0 ] || export ATTEND_SIMULATED_SLOW={slow}; exec "$@"'
        command = [
            "mpirun",
            "--oversubscribe",
            "-np",
            2,
            "sh",
            "-c",
            script,
            "sh",
            "attend",
            "train",
        ]
        command += ["tiny", "--data", data, "--out", tmp_path / "run", *VERY_SMALL, *settings]
        log = simulate("--cards", 2, "--report", tmp_path, *command, f"train.steps={steps}").stderr
        manifest = json.loads((checkpoint(tmp_path / "run", steps) / "manifest.json").read_text())
        chosen = {attention_in(tmp_path, 0), attention_in(tmp_path, 1)}
        assert chosen == {manifest["training"]["attention"]}
        return chosen.pop(), "attend's takes" in log

    assert train(10, "attention_backward_kernel") == ("library", True)
    assert train(20, "fmha") == ("library", False)
    assert train(30, "none", "train.attention=attend") == ("attend", False)


def test_the_benchmark_shows_the_ops_and_both_attentions():
    result = simulate("attend", "bench", "base", "--warm-up", 2, "--steps", 2)
    assert re.search(r"By op.*\n(.*\n)*  attention ", result.stdout)
    assert re.search("attend's takes .* LibTorch's", result.stderr)


@pytest.mark.parametrize("build, oldest", [(12, [70, 75]), (13, [75])])
def test_the_machine_code_has_tensor_core_attention_and_no_spills(build, oldest):
    program = build_of(build) / "libexec/attend/attend"
    env = {"ATTEND_FLAVOR": f"cuda{build}"}
    usage = simulate("cuobjdump", "--dump-resource-usage", program, env=env).stdout
    assert sorted({*map(int, re.findall(r"arch = sm_(\d+)", usage))}) == [*oldest, 80, 90, 100, 120]
    assert {*re.findall(r"STACK:(\d+)", usage)} == {"0"} == {*re.findall(r"LOCAL:(\d+)", usage)}
    instructions = {  # by card: for fp16 and for bf16
        70: ["SHFL", None],
        75: ["HMMA.1688.F32 ", None],
        90: ["HMMA.16816.F32 ", "HMMA.16816.F32.BF16"],
    }
    for card in *oldest, 90:
        names = ",".join({*re.findall(r"Function (\S*\d+attention_\w+ward_kernel\S*):", usage)})
        command = "cuobjdump", "--dump-sass", "-arch", f"sm_{card}", "--function", names, program
        functions = simulate(*command, env=env).stdout.split("Function : ")[1:]
        for kind, instruction in zip(["__half", "__nv_bfloat16"], instructions[card], strict=True):
            code = [text for text in functions if kind in text.split()[0]]
            assert len(code) == 6 and all((instruction or "TRAP") in text for text in code)
