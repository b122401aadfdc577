"""The two kinds of step that have rules of their own: daily outputs and fitted state."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import ClassVar

from airq_assets.pipeline.step import Made, Need, Outcomes, Step, values_of
from airq_assets.store.atomic import atomic, remove
from airq_assets.store.records import Part, Record

REFIT_SHARE = 0.1


class DailyStep(Step):
    is_daily = True
    keeps_fitted_version: ClassVar[bool] = False
    """In a period without an end, a refit leaves the final days alone."""

    def parts(self) -> Sequence[Part]:
        return self.project.input_days

    def span(self) -> tuple[date, date | None]:
        """The first and last of its days. An open-ended period has no last."""
        spans = [span for span in (self.config.period, self.config.model.train) if span]
        ends = [span.end for span in spans if span.end]
        return min(span.start for span in spans), max(ends) if len(ends) == len(spans) else None

    def _inputs_changed(self, part: Part, record: Record) -> bool:
        inputs = self.inputs(part)
        if self.keeps_fitted_version and record.is_final and self.config.period.end is None:
            fitted = (need.step.key for need in self.needs if isinstance(need.step, FittedStep))
            inputs |= {key: record.inputs.get(key) for key in fitted}
        return inputs != record.inputs


def each_part(parts: Sequence[Part], make: Callable[..., Made]) -> Outcomes:
    for part in parts:
        try:
            yield part, make(part)
        except (OSError, MemoryError):
            # The machine is at fault, not the day. Carrying on would fit a model to whichever days happened to fit.
            raise
        except Exception as error:
            yield part, error


class FittedStep(Step):
    """State learned from the whole training period, in a new folder each time, so that readers are never cut off."""

    keeps_old_versions: ClassVar[bool] = False

    @abstractmethod
    def fit(self, folder: Path) -> dict[str, object]:
        """Write the state into an empty folder, and return facts about it."""

    def days_used(self) -> Sequence[date]:
        return self.project.training_days

    def versions(self) -> list[int]:
        return sorted(int(path.name[1:]) for path in self.folder.glob("v[0-9]*"))

    def version_folder(self, version: int) -> Path:
        return self.folder / f"v{version}"

    @property
    def state(self) -> Path:
        return self.files(None)[0]

    def make(self, parts: Sequence[Part]) -> Outcomes:
        earlier = self.versions()
        # A number is never used twice, even if its folder was deleted: it is all that other records know of the state.
        version = max([*earlier, self.facts().get("version", 0)]) + 1
        with atomic(self.version_folder(version)) as partial:
            partial.mkdir()
            facts = self.fit(partial)
        yield None, Made(f"v{version}", [self.version_folder(version)], {"version": version, **facts})
        if not self.keeps_old_versions:
            for old in earlier[:-1]:
                remove(self.version_folder(old))

    def changed_share(self, days: Sequence[date], total_days: int) -> float:
        """How much of the training data is new, changed or gone, given the days on which any of it is."""
        return len(days) / total_days

    def _inputs_changed(self, part: Part, record: Record) -> bool:
        then, now = record.inputs, self.inputs(part)
        changed = {name for name in then.keys() | now.keys() if values_of(then.get(name)) != values_of(now.get(name))}
        if any("@" not in name for name in changed):
            return True
        days = sorted({date.fromisoformat(name.partition("@")[2]) for name in changed})
        return bool(days) and self.changed_share(days, len(self.days_used())) > REFIT_SHARE

    def _parts_required(self, need: Need, parts: Sequence[Part]) -> Sequence[Part]:
        return self.days_used() if parts and need.step.is_daily else super()._parts_required(need, parts)
