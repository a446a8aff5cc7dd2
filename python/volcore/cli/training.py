"""`train`."""

from pathlib import Path
from typing import Any

import click

import volcore
from volcore.cli.inputs import takes_data
from volcore.cli.options import shows_result


@click.command()
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the model to this file. --out DIR writes it as DIR/model.safetensors.",
)
@click.option("--model", metavar="PATH", help="Fine-tune this model, not the shipped one.")
@click.option("--from-scratch", is_flag=True, help="Start from random weights.")
@click.option("--events", metavar="FILE", help="Dates of reports or meetings to learn from.")
@click.option("--implied", metavar="FILE|vix", help="Implied volatility to learn from.")
@click.option("--alone", is_flag=True, help="Learn from each series without reading the others.")
@click.option("--steps", type=click.IntRange(min=1), help="Default: by the size of the data.")
@click.option(
    "--check-share",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.2,
    help="Share of the dates held out in a trial run (default: 0.2; 0 for no trial).",
)
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto")
@shows_result("scores")
@takes_data()
def train(model: str | None, from_scratch: bool, **options: Any) -> Any:
    """Fine-tune the pooled model on your own series, or train it afresh."""
    if model and from_scratch:
        raise click.UsageError("Give --model or --from-scratch, not both.")
    if not (options["save"] or click.get_current_context().params["out"]):
        raise click.UsageError("Say where the model goes, with --save FILE or --out DIR.")
    if out := click.get_current_context().params["out"]:
        from volcore.models.destination import require_destination
        from volcore.workflows.train import MODEL_FILE

        require_destination(out / MODEL_FILE, model)
    return volcore.train(
        start=None if from_scratch else model or "pretrained", **options, progress=None
    )
