"""The `volcore` command. Each subcommand parses, calls one workflow and shows its result.

A workflow is imported when it is first used, so that `--help` loads nothing but click.
"""

import io
import os
import sys
import warnings
from typing import Any

import click

import volcore
from volcore.cli import cnn_study, forecasting, garch, prices, repeating, risk, trading, training
from volcore.errors import InputError, printable


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def main(self, *args: Any, **keywords: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows console may lack most characters
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **keywords)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except InputError as error:
                raise _Refusal(printable(str(error))) from error


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {printable(str(message))}", err=True)


def _show_version(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        from volcore._core import LEVEL

        click.echo(f"volcore {volcore.__version__} ({LEVEL})")
        ctx.exit()


@click.group(
    cls=_Commands,
    commands=[
        *(prices.markets, prices.vol, forecasting.forecast, forecasting.compare, training.train),
        *(risk.risk, risk.compare_covariance, garch.garch),
        *(trading.screen, trading.backtest, trading.fit_nprvm, cnn_study.cnn, cnn_study.arima),
        repeating.rerun_command,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and the instruction level in use.",
)
def main() -> None:
    """Forecast daily volatility, and find out whether the forecast is worth anything."""
    # Work is spread over series and windows, so threads inside BLAS would only compete with it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
