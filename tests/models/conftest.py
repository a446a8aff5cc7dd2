from dataclasses import replace

import pytest

from volcore.models import registry


@pytest.fixture
def cheap_settings(monkeypatch):
    for name, entry in registry.MODELS.items():
        if entry.source.startswith("cnn"):
            from volcore.models.cnn.recipe import Recipe

            cheap = {"recipe": Recipe(depth=4, epochs=30, optimiser="adam", learning_rate=0.02)}
        elif entry.source.startswith("kernel_regression"):
            cheap = {"max_points": 80}
        else:
            continue
        monkeypatch.setitem(registry.MODELS, name, replace(entry, settings=entry.settings | cheap))
