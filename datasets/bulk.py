"""Inserting many rows without building a model object for each."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from django.db import connections, models


def insert(model: type[models.Model], rows: Sequence[Mapping[str, Any]], shared: Mapping[str, Any]) -> None:
    """`rows`, and `shared` above them, hold values by field name: text, numbers, UUIDs, times and related records."""
    connection = connections["default"]

    def column(field: Any) -> list[Any]:
        if field.name in shared or field.name not in rows[0]:
            value = shared.get(field.name, field.get_default())
            return [field.get_db_prep_save(getattr(value, "pk", value), connection)] * len(rows)
        values = list(map(itemgetter(field.name), rows))
        if field.is_relation:
            return [value and value.id for value in values]
        return (
            [field.get_db_prep_save(v, connection) for v in values] if isinstance(field, models.UUIDField) else values
        )

    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    insert_tuples(model, fields, zip(*map(column, fields), strict=True))


def insert_tuples(model: type[models.Model], fields: Sequence[Any], tuples: Iterable[Sequence[Any]]) -> None:
    """The values must be as the database takes them."""
    connection = connections["default"]
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(field.column) for field in fields)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for values in tuples:
                    copy.write_row(values)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", list(tuples))


def refresh_statistics() -> None:
    """After many rows have come, so that the database chooses its indexes well at once."""
    connection = connections["default"]
    with connection.cursor() as cursor:
        for table in ("measurement", "substance", "flag"):
            cursor.execute(f"ANALYZE datasets_{table}")
