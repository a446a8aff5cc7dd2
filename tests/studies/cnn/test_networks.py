import json

import numpy as np
import pandas as pd
import pytest
import torch

import volcore
from simulate import prices
from volcore.errors import InputError
from volcore.studies.cnn.holdout import PAPER_STOCKS

QUICK = {"depth": 3, "epochs": 2}
QUICK_FLAGS = ["--depth", 3, "--epochs", 2]


def panel(names="ABCDE", days=400):
    return pd.concat([prices(days, seed, name) for seed, name in enumerate(names)], axis=1)


def test_the_joint_model_beats_no_change_on_the_bundled_stocks(cli):
    result = cli("cnn", "--mode", "joint", "--epochs", 100, "--json")
    report = json.loads(result.stdout)
    rmse = {row["model"]: row["rmse"] for row in report["table"]}
    assert rmse["known-returns"] < rmse["cnn-joint"] < rmse["no-change"]
    assert (len(report["settings"]["holdout"]), report["settings"]["training_series"]) == (4, 16)
    assert "better than no-change" in report["verdict"]
    assert "epoch" in result.stderr


def test_mode_all_gives_the_papers_table_and_heat_maps():
    study = volcore.cnn_study(panel(), "all", ["A", "C"], jobs=1, **QUICK)
    models = study.table["model"].tolist()
    assert models[:4] == ["cnn-individual", "arima", "cnn-joint", "known-returns-net"]
    assert models[4:] == ["no-change", "known-returns"]
    assert not study.failed_fits
    assert "20 of tomorrow's 21 returns" in study.summary()
    rmse, accuracy = (axes.images[0].get_array() for axes in study.plot().axes)
    assert accuracy.shape == (2, len(models) - 1)
    np.testing.assert_array_equal(rmse[1], study.scores.query("series == 'C'")["rmse"])
    threaded = volcore.cnn_study(panel(), "all", ["A", "C"], jobs=2, **QUICK)
    pd.testing.assert_frame_equal(study.forecasts, threaded.forecasts, check_exact=True)


def test_the_pooled_networks_row_sees_no_test_date_of_the_other_series():
    def forecasts(data):
        table = volcore.cnn_study(data, "all", "A", **QUICK).forecasts
        return table.loc[table["model"] == "known-returns-net", "forecast"].tolist()

    data = panel()
    hidden, seen = data.copy(), data.copy()
    hidden.iloc[280::2, 1:] *= 1.1
    seen.iloc[270, 1] *= 1.1
    assert forecasts(hidden) == forecasts(data) != forecasts(seen)


def test_the_joint_model_sees_neither_held_out_series_nor_test_dates():
    def weights(data):
        study = volcore.cnn_study(data, holdout="A", **QUICK)
        network = study.model.networks["cnn-joint"]
        return [network.mean, *network.layers[0][0].flat]

    data = panel()
    hidden, seen = data.copy(), data.copy()
    hidden["A"] = prices(400, 99)
    hidden.iloc[280::2] *= 1.1
    seen.iloc[279, 1] *= 1.1
    assert weights(hidden) == weights(data) != weights(seen)


def test_a_ragged_panel_is_split_on_one_date():
    data = panel("ABCDEF", 600)
    data.iloc[:200, 0] = data.iloc[500:, 1] = data.iloc[:450, 2] = data.iloc[300:, 3] = np.nan
    data.iloc[440:445, 0] = np.nan
    study = volcore.cnn_study(data, "individual", **QUICK)
    assert set(study.forecasts.groupby("series", observed=True)["origin"].min()) == {
        data.index[419]
    }
    assert (study.forecasts["status"] == "ok").all()
    assert study.settings["holdout"] == list("ABEF")
    assert "0 days up to the split" in study.failures()["C"]
    assert "leaves no test" in study.failures()["D"]
    assert not volcore.cnn_study(data, **QUICK).failures()


def test_the_papers_stocks_are_held_out_where_the_data_has_them():
    study = volcore.cnn_study(panel(["X", *sorted(PAPER_STOCKS), "Y"]), **QUICK)
    assert study.settings["holdout"] == list(PAPER_STOCKS)


def test_a_lone_series_gets_a_network_of_its_own():
    assert list(volcore.cnn_study(prices(400), **QUICK).models) == ["cnn-individual"]


def test_prices_that_never_move_give_a_tie():
    still = volcore.Panel({"close": panel() * 0 + 1})
    assert "no better than no-change" in volcore.cnn_study(still, **QUICK).summary()


def test_a_volatility_series_has_no_known_returns():
    volatility = volcore.rolling_volatility(volcore.log_returns(panel())).dropna()
    study = volcore.cnn_study(volcore.as_panel(volatility, kind="volatility"), **QUICK)
    assert study.table["model"].tolist() == ["cnn-joint", "no-change"]
    assert "known-returns" not in study.summary()


@pytest.mark.parametrize("mode", ["joint", "individual"])
def test_a_saved_model_scores_the_same_again(mode, cli, tmp_path):
    file, model = tmp_path / "prices.csv", tmp_path / "models" / "cnn.safetensors"
    panel().to_csv(file, index_label="date")
    training = ["--mode", mode, "--vol-window", 10, *QUICK_FLAGS]
    first = cli("cnn", file, *training, "--save", model, "--json")
    again = cli("cnn", file, "--model", model, "--json", "--out", tmp_path / "out")
    assert json.loads(again.stdout)["scores"] == json.loads(first.stdout)["scores"]
    assert "epoch" not in again.stderr
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"forecasts.csv", "scores.csv", "findings.csv", "summary.json", "report.html"}


def test_a_saved_model_is_scored_only_after_its_training():
    model = volcore.cnn_study(panel(), train_share=0.9, **QUICK).model
    study = volcore.cnn_study(panel(), model=model)
    assert set(study.scores["days"]) == {40}
    with pytest.raises(InputError, match="no day to test"):
        volcore.cnn_study(panel()[:350], model=model)
    with pytest.raises(InputError, match="not trained again"):
        volcore.cnn_study(panel(), model=model, epochs=5)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (panel(), {"mode": "both"}, "mode must be"),
        (panel(), {"holdout": ["A", "Z"]}, "Cannot hold out Z"),
        (panel(), {"holdout": []}, "at least one"),
        (panel(), {"holdout": list("ABCDE")}, "none is left"),
        (panel("A"), {"mode": "joint"}, "use the mode individual"),
        (panel(days=100), {}, "training needs 116"),
        (panel(), {"train_share": 1}, "between 0 and 1"),
        (panel(), {"device": "tpu"}, "device must be"),
    ],
)
def test_bad_settings_are_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        volcore.cnn_study(data, **options)


def test_asking_for_an_absent_gpu_is_refused(cli, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "no CUDA device" in cli("cnn", "--device", "cuda", status=2).stderr
