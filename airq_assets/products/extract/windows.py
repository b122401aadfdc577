"""Which place stands for each day of each row of the result. Days are counted from 1970."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from airq_assets.products.extract.files import EVER

DAYS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Stays:
    """Runs of days at one place, each within the window of one row."""

    row: np.ndarray
    place: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    """The day after the last."""
    weight: np.ndarray
    """Places that claim the same day share it equally."""

    def total(self, values: np.ndarray, rows: int) -> np.ndarray:
        return np.bincount(self.row, values * self.weight, rows)


@dataclass(frozen=True)
class Question:
    rows: pd.DataFrame
    """The result's first columns, with `start` and `end`, or `date`."""
    stays: Stays

    @property
    def lengths(self) -> np.ndarray:
        return (self.rows["end"] - self.rows["start"]).to_numpy() + 1 if "end" in self.rows else np.ones(len(self.rows))


def own_windows(rows: pd.DataFrame) -> Question:
    """Each place over its own days."""
    each = np.arange(len(rows))
    return Question(rows, Stays(each, each, rows["start"].to_numpy(), rows["end"].to_numpy() + 1, np.ones(len(rows))))


def crossed(windows: pd.DataFrame, ids: pd.Series, first: np.ndarray, last: np.ndarray) -> Question:
    """Each window, with every address of its id."""
    pairs = pd.DataFrame({"id": windows["id"], "row": np.arange(len(windows))}).merge(
        pd.DataFrame({"id": ids.array, "place": np.arange(len(ids))})
    )
    row, place = pairs["row"].to_numpy(), pairs["place"].to_numpy()
    first = np.maximum(first[place], windows["start"].to_numpy()[row])
    stop = np.minimum(last[place], windows["end"].to_numpy()[row]) + 1
    row, place, first, stop = (values[first < stop] for values in (row, place, first, stop))

    # Cut each row's days wherever an address begins or ends. Within a cut, the same addresses hold throughout.
    cuts, positions = np.unique(row * 2 * EVER + EVER + np.stack([first, stop]), return_inverse=True)
    stay, step = _expand(positions[1] - positions[0])
    cut, days = positions[0][stay] + step, cuts % (2 * EVER) - EVER
    stays = Stays(row[stay], place[stay], days[cut], days[cut + 1], 1 / np.bincount(cut)[cut])
    lengths = stays.stop - stays.first
    resident, shared = (
        np.rint(stays.total(n, len(windows))).astype(int) for n in (lengths, lengths * (stays.weight < 1))
    )
    gaps = windows["end"] - windows["start"] + 1 - resident
    return Question(windows.assign(gap_days=gaps, overlap_days=shared), stays)


def day_by_day(question: Question) -> Iterator[Question]:
    """A row for each day of each window, in batches."""
    stays, lengths, starts = question.stays, question.lengths, question.rows["start"].to_numpy()
    batch_of = np.cumsum(lengths) // DAYS_AT_ONCE
    for batch in np.unique(batch_of):
        chosen = np.flatnonzero(batch_of == batch)
        window, offset = _expand(lengths[chosen])
        rows = question.rows.iloc[chosen[window]].reset_index(drop=True)
        days = rows["start"] + offset
        labels = {"lag": rows["date"] - days} if "date" in rows else {}
        rows = rows.filter(["id", "window"]).assign(**labels, date=days)

        its = np.flatnonzero(batch_of[stays.row] == batch)
        position, step = _expand(stays.stop[its] - stays.first[its])
        stay = its[position]
        day, first_rows = stays.first[stay] + step, np.cumsum(lengths[chosen]) - lengths[chosen]
        row = first_rows[stays.row[stay] - chosen[0]] + day - starts[stays.row[stay]]
        yield Question(rows, Stays(row, stays.place[stay], day, day + 1, stays.weight[stay]))


def _expand(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each position as often as it counts, beside 0, 1, 2, ... for each."""
    positions = np.repeat(np.arange(len(counts)), counts)
    return positions, np.arange(len(positions)) - (np.cumsum(counts) - counts)[positions]
