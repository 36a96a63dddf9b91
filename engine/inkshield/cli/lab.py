"""`inkshield lab`: training and benchmarks."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from inkshield.cli.console import Device, results, say
from inkshield.errors import InkShieldError
from inkshield.files import user_folder

app = typer.Typer(no_args_is_help=True)

Data = Annotated[Path, typer.Option(help="The folder that holds words/, pages/ and pen/.")]
DEFAULT_DATA = Path("../shared/data")


@app.callback()
def lab() -> None:
    """Train and measure the models."""
    if find_spec("pyarrow") is None:
        raise InkShieldError('The lab needs pyarrow. In the checkout, run: pip install -e ".[lab]"')


@app.command()
def train(
    models: Annotated[
        list[str] | None, typer.Argument(help="Which models; by default all that ship.")
    ] = None,
    data: Data = DEFAULT_DATA,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="For weights and checkpoints; by default in the cache."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Replaces each recipe's number of steps.")] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0.01, help="Fits each stage of each model into this time.")
    ] = None,
    device: Device = Device.auto,
) -> None:
    """Train models. Run the same command again to resume."""
    from inkshield.devices import pick_device
    from inkshield.lab.training import train_models

    folder = output or user_folder("cache") / "training"
    train_models(models or [], data, folder, steps, minutes, pick_device(device), say)
    results.print(f"The weights are in {folder}")


@app.command()
def bench(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="Any of encoders, finding, disguise, mimicry, writers (these five by default), "
            "numbers, generators, samples, sweeps, signatures, odd-samples, amounts, ablations "
            "and pen-baselines."
        ),
    ] = None,
    data: Data = DEFAULT_DATA,
    strength: Annotated[
        list[str] | None, typer.Option(help="A strength or other method to measure; repeat for several.")
    ] = None,
    val: Annotated[
        bool, typer.Option("--val", "--quick", help="Use validation writers, for tuning.")
    ] = False,
    texts: Annotated[int | None, typer.Option(min=1, max=80, help="Generated words a writer.")] = None,
    alexnet: Annotated[
        Path | None, typer.Option(help="torchvision's AlexNet weights, for LPIPS on that trunk.")
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(help="A folder of weights other than the embedded ones.")
    ] = None,
    minutes: Annotated[
        float, typer.Option(min=0.001, help="Of training, for each model that a benchmark trains.")
    ] = 30,
    device: Device = Device.auto,
) -> None:
    """Measure the models and the protection, and print Markdown tables."""
    from inkshield.devices import pick_device
    from inkshield.lab.bench.registry import run_benchmarks
    from inkshield.lab.options import BenchOptions

    methods = tuple(strength or ())
    setup = BenchOptions(data, pick_device(device), val, weights, methods, texts or 0, alexnet, minutes, say)
    for table in run_benchmarks(names or [], setup):
        results.print(table, end="\n\n")
