"""What the pages share: tables of rows, substances by their visible names, and choices for conditions."""

from collections.abc import Iterable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from datasets import exporting, scanning, visibility
from datasets.models import Alloy, Measurement, Substance, Technique


def table_page(request: HttpRequest, rows: QuerySet[Measurement], size: int = 25) -> dict[str, Any]:
    page = Paginator(scanning.ids(rows.order_by(*rows.query.order_by, "pk")), size).get_page(request.GET.get("page"))
    found = exporting.records_by_pk(list(page), "substance", "source")
    return {"page": page, "rows": label_rows(request, found)}


def label_rows(request: HttpRequest, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    named: dict[int, Any] = substances_by_id(request, (row["substance"] for row in rows))
    for row in rows:
        row["label"] = named[row["substance"]].shown_name or row["name"]
    return rows


def substances_by_id(request: HttpRequest, ids: Iterable[int]) -> dict[int, Substance]:
    return visibility.substances(request.user).in_bulk(set(ids))


def measured_terms(request: HttpRequest) -> dict[str, Any]:
    """The alloys and techniques that have rows, to offer as one types."""
    return {
        "alloys": list(
            visibility.with_approved_rows(Alloy, request.user)
            .exclude(designation__in=["unspecified", "pure", "probably pure"])
            .values_list("designation", flat=True)
        ),
        "techniques": list(visibility.with_approved_rows(Technique, request.user).values_list("name", flat=True)),
    }
