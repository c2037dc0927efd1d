"""What the authenticators built on torch share: epochs, a device, and saving."""

from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError
from .authenticator import Authenticator
from .calibration import Scorer
from .storage import Arrays, write_authenticator


class NeuralAuthenticator(Authenticator):
    """Training runs on `device`. Scoring runs on the CPU, so a saved model opens anywhere."""

    @cached_property
    def files_(self) -> dict[Path, bytes]:
        """The checksum that each file had when this authenticator last read or wrote it."""
        return {}

    def __init__(
        self,
        sfreq: float | None = None,
        target_far: float | None = 0.01,
        random_state: int = 0,
        epochs: int = 30,
        device: str = "cpu",
    ) -> None:
        super().__init__(sfreq, target_far, random_state)
        self.epochs = epochs
        self.device = device

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, atomically, that only its owner can read.

        It refuses to undo an edit that was made to the file since this was loaded or saved.
        """
        check_is_fitted(self, "sfreq_")
        write_authenticator(self, Path(path))

    def scorer_to_arrays(self) -> Arrays:
        raise NotImplementedError

    def scorer_from_arrays(self, arrays: Arrays) -> Scorer:
        raise NotImplementedError

    def _training_options(self) -> dict:
        if self.epochs < 1:
            raise InputError(f"epochs={self.epochs} must be at least 1.")
        try:
            torch.empty(0, device=self.device)
        except (RuntimeError, AssertionError) as error:
            raise InputError(
                f"torch cannot use the device {self.device!r} here. Choose 'cpu', or install a "
                "build of torch for that device."
            ) from error
        seed = int(np.random.default_rng(self.random_state).integers(2**31))
        return {"epochs": self.epochs, "seed": seed, "device": self.device}


def run_module(module: torch.nn.Module, inputs: np.ndarray) -> np.ndarray:
    """In blocks, which bounds the memory of what lies between input and output."""
    blocks = torch.tensor(inputs, dtype=next(module.parameters()).dtype).split(256)
    with torch.no_grad():
        return torch.cat([module(block) for block in blocks]).numpy()


def module_to_arrays(module: torch.nn.Module) -> Arrays:
    return {name: tensor.numpy() for name, tensor in module.state_dict().items()}


def load_module(module: torch.nn.Module, arrays: Arrays) -> None:
    module.load_state_dict({name: torch.tensor(a) for name, a in arrays.items()}, assign=True)
    module.eval().requires_grad_(False)
