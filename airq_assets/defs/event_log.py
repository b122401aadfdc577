"""Dagster's own SQLite event log, with its connections kept open.

The stock class opens, syncs and closes a database for every event, which costs more than making most days' outputs.
The files are the same, so the UI reads them with the stock class.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME, SqliteEventLogStorage
from sqlalchemy import Connection, Engine, event
from sqlalchemy import create_engine as new_engine

BUSY_SECONDS = 60


class OpenEventLog(SqliteEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def dispose(self) -> None:
        self._close(set(self._engines))
        super().dispose()

    @cached_property
    def _engines(self) -> dict[str, Engine]:
        return {}

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        with self._db_lock:
            if shard not in self._engines:
                self._close(set(self._engines) - {INDEX_SHARD_NAME})
                self._engines[shard] = self._open(shard)
            with self._engines[shard].begin() as connection:
                yield connection

    def _open(self, shard: str) -> Engine:
        engine = new_engine(self.conn_string_for_shard(shard), connect_args={"timeout": BUSY_SECONDS})
        # In write-ahead mode a power cut can then lose the last events, but cannot damage the file.
        event.listen(engine, "connect", lambda database, _: database.execute("pragma synchronous = normal"))
        if shard not in self._initialized_dbs:
            self._initdb(engine)
            self._initialized_dbs.add(shard)
        return engine

    def _close(self, shards: set[str]) -> None:
        for shard in shards:
            self._engines.pop(shard).dispose()
