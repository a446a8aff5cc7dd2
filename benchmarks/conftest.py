"""Times volcore beside its peers on one thread, and prints each ratio next to its target."""

import os
from pathlib import Path

import pyarrow
import pytest
from threadpoolctl import threadpool_limits

PAGE = Path(__file__).resolve().parents[1] / "docs/benchmarks.md"
HEADER = "| Job | Against | volcore's time | Ratio | Target |\n|---|---|--:|--:|--:|"


@pytest.fixture(autouse=True, scope="session")
def one_thread_in_other_pools():
    """Those that threadpoolctl cannot see: Arrow's, and the Rust peers'."""
    pyarrow.set_cpu_count(1)
    os.environ["RAYON_NUM_THREADS"] = "1"


@pytest.fixture
def measure(benchmark):
    """`measure(job, contender, call, target=None)` times `call` and returns its result.

    Contenders with the same `job` are compared with the one named `volcore`. A peer's `target` is
    the ratio of its time to volcore's that we aim for.
    """

    def run(job, contender, call, *, target=None, rounds=7):
        benchmark.group = job
        benchmark.extra_info.update(contender=contender, target=target)
        with threadpool_limits(1):
            return benchmark.pedantic(call, rounds=rounds, warmup_rounds=int(rounds > 1))

    return run


def pytest_addoption(parser):
    parser.addoption("--write-docs", action="store_true", help=f"update the table in {PAGE.name}")


def pytest_terminal_summary(terminalreporter, config):
    rows = ratio_rows([run for run in config._benchmarksession.benchmarks if run])
    terminalreporter.section("ratios of best times")
    terminalreporter.line("\n".join([HEADER, *rows]))
    if config.getoption("--write-docs"):
        PAGE.write_text(with_rows(PAGE.read_text(encoding="utf-8"), rows), encoding="utf-8")


def ratio_rows(runs):
    ours = {run.group: run.stats.min for run in runs if run.extra_info["contender"] == "volcore"}
    rows = []
    for run in runs:
        peer, target = run.extra_info["contender"], run.extra_info["target"]
        if peer != "volcore" and run.group in ours:
            time = ours[run.group]
            shown = f"{time:.3g} s" if time >= 1 else f"{1000 * time:.3g} ms"
            ratio, aim = times(run.stats.min / time), times(target) if target else ""
            rows.append(f"| {run.group} | {peer} | {shown} | {ratio} | {aim} |")
    return rows


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def with_rows(page, rows):
    """The page with `rows` in its table, each in place of any for the same job and peer."""
    before, rest = page.split(HEADER + "\n")
    table, _, after = rest.partition("\n\n")
    merged = {tuple(row.split("|")[1:3]): row for row in [*table.splitlines(), *rows]}
    return before + "\n".join([HEADER, *merged.values()]) + "\n\n" + after
