"""A model that workers can import by name, which a class in a test module is not."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

from volcore.models.registry import build


@dataclass(frozen=True)
class KillsItsWorker:
    """GJR, except that the first fit to run creates the file and takes its process down."""

    claim: Path
    name: str = "gjr"

    def fit(self, history, target):
        if not self.claim.exists():
            self.claim.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return build("gjr").fit(history, target)
