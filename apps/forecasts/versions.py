"""Training, promoting and rolling back stored models."""

import time
from dataclasses import asdict
from pathlib import Path

import orjson
from django.db import transaction

from apps.core import jobs, locks
from apps.core.errors import Conflict, NotFound
from apps.forecasts import history as histories
from apps.forecasts.models import ModelVersion, TrainingRequest
from ml.forecast.history import History, TooLittleData
from ml.forecast.horizons import DAILY, HORIZONS
from ml.forecast.model import DEFAULT_MODEL, FORMAT, Model
from ml.forecast.serving import fit_rivals
from ml.train.forecast import promotion

Status = ModelVersion.Status
REJECTED_KEPT, HOURLY_RETIRED_KEPT = 10, 30


def serving(target: str, horizon: str = DAILY.name) -> ModelVersion | None:
    return ModelVersion.objects.filter(target=target, horizon=horizon, status=Status.SERVING).first()


def rivals(version: ModelVersion) -> list[Model] | None:
    """The baselines from the newest training, so that they are no staler than a model that has kept its place."""
    fitted = ModelVersion.objects.filter(target=version.target, horizon=version.horizon).exclude(baselines=None)
    manifests = fitted.order_by("-pk").values_list("baselines", flat=True).first()
    return [Model(manifest) for manifest in manifests] if manifests else None


def train(
    *, target: str, horizon: str = DAILY.name, kind: str = DEFAULT_MODEL, force: bool = False
) -> ModelVersion | None:
    """Train a challenger and promote it if it earns that. None means that this data was already trained on."""
    with locks.held("train-forecasts", wait=True):
        history = histories.load(target, HORIZONS[horizon])
        if history is None:
            raise TooLittleData("There is no history. Import it, for a coin, or let the collectors fetch it.")
        seen = ModelVersion.objects.filter(kind=kind, data_hash=history.digest(), manifest__format=FORMAT)
        return train_on(history, kind=kind) if force or not seen.exists() else None


def request_training() -> None:
    TrainingRequest.objects.exclude(error="").delete()
    if not TrainingRequest.objects.exists():
        TrainingRequest.objects.create()
    jobs.nudge("train_on_request")


def train_on(history: History, *, kind: str) -> ModelVersion:
    began = time.monotonic()
    own = {"target": history.target, "horizon": history.horizon.name}
    challenger, champion = promotion.train_challenger(kind, history), serving(**own)
    verdict = promotion.judge(challenger.trial, champion.load_trial() if champion else None, history)
    manifest, baselines = challenger.model.manifest, [rival.manifest for rival in fit_rivals(history)]
    with transaction.atomic():
        version = ModelVersion.objects.create(
            kind=kind,
            **own,
            status=Status.REJECTED,
            cutoff=challenger.model.cutoff,
            device=manifest.get("device", "CPU"),
            data_hash=history.digest(),
            reason=verdict.reason,
            figures=verdict.figures,
            seconds=round(time.monotonic() - began, 1),
            manifest=manifest,
            graph=challenger.model.graph,
            trial_manifest=challenger.trial.manifest,
            trial_graph=challenger.trial.graph,
            baselines=baselines,
            input_gains=[{"name": name, **asdict(gain)} for name, gain in verdict.input_gains.items()],
        )
        if verdict.promoted:
            promote(version)
        _keep_newest(REJECTED_KEPT, status=Status.REJECTED, **own)
        if history.horizon.hourly:
            _keep_newest(HOURLY_RETIRED_KEPT, status=Status.RETIRED, **own)
    return version


def _keep_newest(count: int, **which: str) -> None:
    old = ModelVersion.objects.filter(**which).order_by("-pk").values_list("pk", flat=True)[count:]
    ModelVersion.objects.filter(pk__in=list(old)).only("pk").delete()


@transaction.atomic
def promote(version: ModelVersion) -> None:
    """Serve this version from the next forecast on."""
    current = serving(version.target, version.horizon)
    if current != version:
        version.replaced = current
        _serve(version)


@transaction.atomic
def roll_back(version: ModelVersion) -> ModelVersion:
    """Return to the model that this one replaced."""
    if version != serving(version.target, version.horizon):
        raise Conflict(f"{version} is not in service, so there is nothing to roll back.")
    if version.replaced is None:
        raise Conflict(f"{version} replaced no model.")
    _serve(version.replaced)
    return version.replaced


def _serve(version: ModelVersion) -> None:
    ModelVersion.objects.filter(target=version.target, horizon=version.horizon, status=Status.SERVING).update(
        status=Status.RETIRED
    )
    version.status = Status.SERVING
    version.save(update_fields=["status", "replaced"])


def find(name: str | None, *, target: str, horizon: str = DAILY.name) -> ModelVersion:
    """The version with a name such as ensemble-14, or without one the model in service."""
    if name is None:
        version = serving(target, horizon)
    else:
        kind, _, number = name.rpartition("-")
        version = ModelVersion.objects.filter(kind=kind, pk=int(number)).first() if number.isdecimal() else None
    if version is None:
        raise NotFound(
            f"There is no model {name}." if name else f"No {horizon} {target} model is in service. Run `train`."
        )
    return version


def export_files(version: ModelVersion) -> dict[str, bytes]:
    manifest = orjson.dumps({"name": str(version), **version.manifest}, option=orjson.OPT_INDENT_2)
    # A baseline, which the demo serves, is all in its manifest.
    return ({"model.onnx": bytes(version.graph)} if version.graph else {}) | {"manifest.json": manifest}


def export(version: ModelVersion, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in export_files(version).items():
        (folder / name).write_bytes(content)
