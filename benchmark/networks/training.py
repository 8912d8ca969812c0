"""The one training loop. Each epoch has its own seed, so a fit resumed from a checkpoint ends the same."""

import copy
import io
import logging
import math
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from benchmark.arrays import Array, Floats, Ints
from benchmark.errors import UserError
from benchmark.networks.hardware import device, mixed_precision, placed, repeatable, staged
from benchmark.networks.linear_probe import solve_head
from benchmark.networks.objectives import Classes, Objective
from benchmark.networks.prediction import Fetch, predict_logits
from benchmark.networks.recipe import Recipe, rate_factor
from benchmark.runtime.sealed import read_sealed, write_sealed

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 20.0
_AUXILIARY_WEIGHT = 0.3  # Szegedy et al., section 5
_CURVE_ROWS = 2000  # validation rows scored after each epoch


@dataclass(frozen=True)
class Examples:
    """Views by row number, with each row's weight and what the objective takes as its label."""

    fetch: Fetch
    labels: Array
    weights: Floats

    def __len__(self) -> int:
        return len(self.labels)


@dataclass
class _Progress:
    curves: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    finished: bool = False


class Trainer:
    """Fits `module` in place. An epoch draws `epoch_rows` examples, however many balancing has made."""

    def __init__(
        self,
        module: nn.Module,
        size: int,
        recipe: Recipe,
        epoch_rows: int,
        seed: int,
        objective: Objective | None = None,
    ) -> None:
        self.objective = objective or Classes(recipe.label_smoothing)
        self.module, self.size, self.recipe, self.seed = placed(module), size, recipe, seed
        self.epochs = recipe.epoch_count(epoch_rows)
        self.steps = math.ceil(epoch_rows / recipe.batch(epoch_rows))
        self.batch = max(math.ceil(epoch_rows / self.steps), 2)
        self.optimisers = recipe.optimisers(self.module)
        self._stateful: list[nn.Module | torch.optim.Optimizer] = [self.module, *self.optimisers]
        self.progress = _Progress()
        self.resumed_seconds = 0.0  # the training that a checkpoint held
        self._began = time.perf_counter()

    def fit(
        self, train: Examples, validation: Examples, checkpoint: Path | None = None
    ) -> list[dict[str, float]]:
        """Train, and give each epoch's losses and scores."""
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)
        curves = self.progress.curves
        if self.recipe.head_first and not curves:
            with repeatable():
                solve_head(self.module, self.size, train.fetch, train.labels, train.weights, self.objective)
        saved = time.perf_counter()
        self._began = saved - self.resumed_seconds
        with tqdm(
            desc="Training", total=self.epochs, initial=len(curves), unit="epoch", disable=None, leave=False
        ) as bar:
            while not self.progress.finished:
                epoch = len(curves) + 1
                scores = self.train_epoch(epoch, train) | self._validate(validation)
                curves.append({"epoch": epoch, **scores, "seconds": time.perf_counter() - self._began})
                self._judge_epoch()
                bar.update()
                if checkpoint and time.perf_counter() - saved >= CHECKPOINT_SECONDS:
                    self._save(checkpoint)
                    saved = time.perf_counter()
        if self.progress.best_weights:
            self.module.load_state_dict(self.progress.best_weights)
        return curves

    def train_epoch(self, epoch: int, train: Examples) -> dict[str, float]:
        random = np.random.default_rng([self.seed, epoch])
        batches = np.resize(random.permutation(len(train)), (self.steps, self.batch))
        scores = []
        self.module.train()
        with repeatable(int(random.integers(2**63))):
            for step, rows in enumerate(batches, start=(epoch - 1) * self.steps):
                done = self._share_done(step + 0.5)
                scores.append(self._step(train, rows, rate_factor(done)))
                if done >= 1:
                    logger.warning(
                        "recipe.max_seconds ends training after %d of %d steps.",
                        step,
                        self.epochs * self.steps,
                    )
                    break
        loss, score = torch.stack(scores).mean(dim=0).tolist()
        if not math.isfinite(loss):
            raise UserError(
                f"Training diverged in epoch {epoch}. Lower recipe.learning_rate and filter_rate."
            )
        return {"train_loss": loss, f"train_{self.objective.score_name}": score}

    def _share_done(self, steps: float) -> float:
        by_time = (time.perf_counter() - self._began) / (self.recipe.max_seconds or math.inf)
        return max(steps / (self.epochs * self.steps), by_time)

    def _step(self, train: Examples, rows: Ints, rate: float) -> Tensor:
        """One update. Gives the main head's loss and score."""
        pictures = self.recipe.augmentation(staged(train.fetch(rows)).float(), self.size).to(device())
        labels, weights = (staged(each[rows]).to(device()) for each in (train.labels, train.weights))
        with mixed_precision():
            output = self.module(pictures)
        heads = output if isinstance(output, tuple) else (output,)
        main, *auxiliary = (
            (weights * self.objective.losses(head.float(), labels, True)).mean() for head in heads
        )
        (main + _AUXILIARY_WEIGHT * sum(auxiliary)).backward()
        for optimiser in self.optimisers:
            group = optimiser.param_groups[0]
            group["lr"] = rate * group["peak"]
            optimiser.step()
            optimiser.zero_grad()
        return torch.stack([main.detach(), self.objective.score(heads[0].detach().float(), labels)])

    def _validate(self, validation: Examples) -> dict[str, float]:
        if not len(validation):
            return {}
        rows = np.arange(0, len(validation), math.ceil(len(validation) / _CURVE_ROWS))
        labels, weights = validation.labels[rows], validation.weights[rows]
        logits = predict_logits(
            self.module.eval(), lambda part: validation.fetch(rows[part]), len(rows), self.size, 1
        )
        outputs, truth, objective = torch.as_tensor(logits), torch.as_tensor(labels), self.objective
        return {
            "validation_loss": float(
                np.average(objective.losses(outputs, truth, False).numpy(), weights=weights)
            ),
            f"validation_{objective.score_name}": float(objective.score(outputs, truth)),
        }

    def _judge_epoch(self) -> None:
        """Keep the best weights, and decide whether to go on."""
        progress, patience = self.progress, self.recipe.patience
        epoch, latest = len(progress.curves), progress.curves[-1]
        done = self._share_done(epoch * self.steps)
        progress.finished = done >= 1
        # While the rate is high, a good validation loss is mostly luck.
        if patience and "validation_loss" in latest and done >= 0.5:
            best = (
                progress.curves[progress.best_epoch - 1]["validation_loss"]
                if progress.best_epoch
                else math.inf
            )
            if latest["validation_loss"] < best:
                progress.best_epoch, progress.best_weights = epoch, copy.deepcopy(self.module.state_dict())
            progress.finished |= epoch - progress.best_epoch >= patience

    def _save(self, checkpoint: Path) -> None:
        states = [part.state_dict() for part in self._stateful]
        content = io.BytesIO()
        torch.save({"states": states, "progress": vars(self.progress)}, content)
        write_sealed(checkpoint, content.getvalue())

    def _resume(self, checkpoint: Path) -> None:
        if (content := read_sealed(checkpoint)) is None:
            logger.warning("The checkpoint %s is damaged; training starts again.", checkpoint)
            return
        stored = torch.load(io.BytesIO(content), map_location=device(), weights_only=True)
        for part, state in zip(self._stateful, stored["states"], strict=True):
            part.load_state_dict(state)
        self.progress = _Progress(**stored["progress"])
        self.resumed_seconds = self.progress.curves[-1]["seconds"]
        logger.info("Training resumes after epoch %d.", len(self.progress.curves))
