#!/usr/bin/env python3
"""Record ordinary PyTorch programs on a GPU, before and after one usual fix.

Usage: library_programs.py FOLDER [NAME]...
       library_programs.py --loop NAME

FOLDER gets NAME-before.json.gz and NAME-after.json.gz from PyTorch's profiler, and beside each a .json
file with the fault's cause and the time of a step without the profiler. A well-tuned program has only
"before". The models have random weights, so nothing is downloaded.

With --loop, one program runs with its fault and no profiler, and prints the seconds of a step. It starts when
its input ends, so that several can import their libraries side by side.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.synchronize import Barrier, Lock
from pathlib import Path

import timm
import torch
import torchvision
import transformers

Step = Callable[[], object]
BF16 = torch.bfloat16


def training(model: torch.nn.Module, loss: Callable[[], torch.Tensor]) -> Step:
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()

    return step


def inference(forward: Step) -> Step:
    def step() -> None:
        with torch.no_grad():
            forward()

    return step


def tokens(batch: int, length: int) -> torch.Tensor:
    return torch.randint(1000, (batch, length), device="cuda")


def llama(hidden: int, layers: int) -> torch.nn.Module:
    config = transformers.LlamaConfig(
        hidden_size=hidden,
        intermediate_size=hidden * 7 // 2,
        num_hidden_layers=layers,
        num_attention_heads=hidden // 128,
        use_cache=False,
    )
    with torch.device("cuda"):
        return transformers.LlamaModel(config).to(BF16)


def gpt2_vocabulary(fixed: bool) -> Step:
    config = transformers.GPT2Config(vocab_size=50304 if fixed else 50257, n_layer=4)
    model = transformers.GPT2LMHeadModel(config).to("cuda", BF16)
    ids = tokens(16, 1024)
    return training(model, lambda: model(ids, labels=ids, use_cache=False).loss)


def vit_in_fp32(fixed: bool) -> Step:
    torch.backends.cuda.matmul.allow_tf32 = fixed
    model = torchvision.models.vit_b_16().cuda()
    images = torch.randn(64, 3, 224, 224, device="cuda")
    return training(model, lambda: model(images).square().mean())


def resnet_layout(fixed: bool) -> Step:
    layout = torch.channels_last if fixed else torch.contiguous_format
    model = torchvision.models.resnet50().cuda().to(memory_format=layout)
    images = torch.randn(256, 3, 224, 224, device="cuda").to(memory_format=layout)

    def loss() -> torch.Tensor:
        with torch.autocast("cuda", BF16):
            return model(images).float().square().mean()

    return training(model, loss)


def bert_attention(fixed: bool) -> Step:
    config = transformers.BertConfig(
        max_position_embeddings=2048, num_hidden_layers=6, attn_implementation="sdpa" if fixed else "eager"
    )
    model = transformers.BertModel(config).to("cuda", BF16).eval()
    ids = tokens(16, 2048)
    return inference(lambda: model(ids))


def llama_eager(fixed: bool) -> Step:
    model = llama(1024, 4)
    forward = torch.compile(model) if fixed else model
    ids = tokens(32, 1024)
    return training(model, lambda: forward(ids).last_hidden_state.float().square().mean())


def mobilenet_one_image(fixed: bool) -> Step:
    model = torchvision.models.mobilenet_v3_large().cuda().eval()
    image = torch.randn(1, 3, 224, 224, device="cuda")
    step = inference(lambda: model(image))
    if not fixed:
        return step
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda: graph.replay() or (model, image)


def resnet_loader(fixed: bool) -> Step:
    transforms = torchvision.transforms
    transform = transforms.Compose([transforms.RandomResizedCrop(224), transforms.ToTensor()])
    data = torchvision.datasets.FakeData(10**6, (3, 256, 256), transform=transform)
    batches = iter(torch.utils.data.DataLoader(data, 64, num_workers=12 if fixed else 0, pin_memory=True))
    model = torchvision.models.resnet50().cuda()
    return training(model, lambda: model(next(batches)[0].cuda(non_blocking=True)).square().mean())


def resnet_upload(fixed: bool) -> Step:
    model = torchvision.models.resnet18().to("cuda", BF16, memory_format=torch.channels_last).eval()
    batches = itertools.cycle([torch.randn(256, 3, 224, 224, pin_memory=fixed) for _ in range(4)])
    return inference(lambda: model(next(batches).cuda().to(BF16, memory_format=torch.channels_last)))


def whisper_attention(fixed: bool) -> Step:
    config = transformers.WhisperConfig(
        d_model=768,
        encoder_layers=12,
        encoder_attention_heads=12,
        encoder_ffn_dim=3072,
        decoder_layers=1,
        decoder_attention_heads=12,
        attn_implementation="sdpa" if fixed else "eager",
    )
    encoder = transformers.WhisperModel(config).encoder.to("cuda", torch.float16).eval()
    audio = torch.randn(16, 80, 3000, device="cuda", dtype=torch.float16)
    return inference(lambda: encoder(audio))


def wide_resnet_layout(fixed: bool) -> Step:
    layout = torch.channels_last if fixed else torch.contiguous_format
    model = timm.create_model("wide_resnet50_2").to("cuda", torch.float16, memory_format=layout).eval()
    images = torch.randn(256, 3, 224, 224, device="cuda").to(torch.float16, memory_format=layout)
    return inference(lambda: model(images))


def mixer_in_fp32(fixed: bool) -> Step:
    torch.set_float32_matmul_precision("high" if fixed else "highest")
    model = timm.create_model("mixer_b16_224").cuda()
    images = torch.randn(64, 3, 224, 224, device="cuda")
    return training(model, lambda: model(images).square().mean())


def roberta_vocabulary(fixed: bool) -> Step:
    config = transformers.RobertaConfig(
        vocab_size=50304 if fixed else 50265, num_hidden_layers=6, max_position_embeddings=514
    )
    model = transformers.RobertaForMaskedLM(config).cuda()
    ids = tokens(48, 512)

    def loss() -> torch.Tensor:
        with torch.autocast("cuda", BF16):
            return model(ids, labels=ids).loss

    return training(model, loss)


def tuned_llama(_fixed: bool) -> Step:
    model = llama(4096, 2)
    forward = torch.compile(model)
    ids = tokens(8, 2048)
    return training(model, lambda: forward(ids).last_hidden_state.float().square().mean())


def tuned_vit(_fixed: bool) -> Step:
    config = transformers.ViTConfig(
        hidden_size=1024, intermediate_size=4096, num_attention_heads=16, num_hidden_layers=6
    )
    forward = torch.compile(transformers.ViTModel(config).to("cuda", BF16).eval())
    images = torch.randn(256, 3, 224, 224, device="cuda", dtype=BF16)
    return inference(lambda: forward(images))


def tuned_timm_vit(_fixed: bool) -> Step:
    forward = torch.compile(timm.create_model("vit_large_patch16_224", depth=6).to("cuda", BF16).eval())
    images = torch.randn(256, 3, 224, 224, device="cuda", dtype=BF16)
    return inference(lambda: forward(images))


@dataclass
class Program:
    make: Callable[[bool], Step]
    cause: str | None  # None for a well-tuned program.
    compiles: bool = False


PROGRAMS = [
    Program(gpt2_vocabulary, "unaligned-shape"),
    Program(vit_in_fp32, "tensor-cores-idle"),
    Program(resnet_layout, "memory-layout"),
    Program(bert_attention, "unfused-attention"),
    Program(llama_eager, "unfused-operators", compiles=True),
    Program(mobilenet_one_image, "launch-bound"),
    Program(resnet_loader, "host-bound"),
    Program(resnet_upload, "pageable-memory"),
    Program(whisper_attention, "unfused-attention"),
    Program(wide_resnet_layout, "memory-layout"),
    Program(mixer_in_fp32, "tensor-cores-idle"),
    Program(roberta_vocabulary, "unaligned-shape"),
    Program(tuned_llama, None, compiles=True),
    Program(tuned_vit, None, compiles=True),
    Program(tuned_timm_vit, None, compiles=True),
]


def warmed_up(step: Step) -> Step:
    for _ in range(5):
        step()
    torch.cuda.synchronize()
    return step


def seconds_a_step(step: Step) -> float:
    def mean_of(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            step()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    count = max(3, round(0.4 / mean_of(3)))
    return statistics.median(mean_of(count) for _ in range(3))


def profile(step: Step, path: Path) -> None:
    with torch.profiler.profile(
        schedule=torch.profiler.schedule(wait=1, warmup=1, active=4, repeat=1),
        on_trace_ready=lambda done: done.export_chrome_trace(str(path)),
        record_shapes=True,
        with_stack=True,
    ) as profiler:
        for _ in range(6):
            step()
            profiler.step()


def record(program: Program, fixed: bool, folder: Path, compiled: Barrier, turn: Lock) -> None:
    """Programs compile side by side, and then take turns on the GPU."""
    multiprocessing.set_start_method("fork", force=True)
    step = None
    try:
        if program.compiles:
            step = warmed_up(program.make(fixed))
            torch.cuda.empty_cache()
    finally:
        compiled.wait()
    with turn, contextlib.ExitStack() as cleanup:
        cleanup.callback(torch.cuda.empty_cache)
        step = warmed_up(step or program.make(fixed))
        torch.cuda.reset_peak_memory_stats()
        facts = {"cause": program.cause, "seconds": seconds_a_step(step), "gpu": torch.cuda.get_device_name()}
        facts["peak_bytes"] = torch.cuda.max_memory_allocated()
        stem = f"{program.make.__name__}-{'after' if fixed else 'before'}"
        profile(step, folder / f"{stem}.json.gz")
        (folder / f"{stem}.json").write_text(json.dumps(facts))
        print(stem, facts, flush=True)
        del step


def loop(name: str) -> None:
    sys.stdin.read()
    make = next(program.make for program in PROGRAMS if program.make.__name__ == name)
    print(seconds_a_step(warmed_up(make(False))))


def main() -> None:
    if sys.argv[1] == "--loop":
        return loop(sys.argv[2])
    folder, names = Path(sys.argv[1]), sys.argv[2:]
    folder.mkdir(parents=True, exist_ok=True)
    chosen = [program for program in PROGRAMS if not names or program.make.__name__ in names]
    runs = [(program, fixed) for program in chosen for fixed in (False, True) if program.cause or not fixed]
    context = multiprocessing.get_context("spawn")
    shared = (folder, context.Barrier(len(runs)), context.Lock())
    processes = [context.Process(target=record, args=(*run, *shared)) for run in runs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    sys.exit(any(process.exitcode for process in processes))


if __name__ == "__main__":
    main()
