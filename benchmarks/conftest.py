"""Times volcore beside its peers on one thread, and prints each ratio next to its target."""

from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the ../shared data folder")
    return SHARED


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


def pytest_terminal_summary(terminalreporter, config):
    runs = [run for run in config._benchmarksession.benchmarks if run]
    ours = {run.group: run.stats.min for run in runs if run.extra_info["contender"] == "volcore"}
    terminalreporter.section("ratios (best times)")
    terminalreporter.line("| Job | volcore | Against | Ratio | Target |\n|---|---|---|---|---|")
    for run in runs:
        peer, target = run.extra_info["contender"], run.extra_info["target"]
        if peer != "volcore" and run.group in ours:
            time = ours[run.group]
            terminalreporter.line(
                f"| {run.group} | {1000 * time:,.4g} ms | {peer} | {run.stats.min / time:.3g}× "
                f"| {f'{target:.3g}×' if target else ''} |"
            )
