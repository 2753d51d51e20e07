from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import permissions, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from datasets import crossref, exploring, exporting, review, scanning, visibility
from datasets.api.cells import (
    checked,
    download,
    download_schema,
    input_fields,
    output_field,
    read_cells,
    reason_field,
    refuse_unknown,
    requested_format,
)
from datasets.api.curation import CHANGED, WithHistory
from datasets.api.filters import MeasurementFilter
from datasets.columns import COLUMNS
from datasets.editing import EDITABLE, Edit, with_changes
from datasets.models import Measurement, State
from datasets.tables import cell_text

_COUNTS = {"type": "object", "additionalProperties": {"type": "object", "additionalProperties": {"type": "integer"}}}
_LINKS = {
    "substance": "The substance's id.",
    "source": "The source's id.",
    "revision": "Rises with each change. Send it back with a change to be told if someone else made one first.",
}
MeasurementSerializer: Any = type(
    "MeasurementSerializer",
    (serializers.Serializer,),
    {name: output_field(column.type, column.description) for name, column in COLUMNS.items()}
    | {name: output_field(int, description) for name, description in _LINKS.items()},
)


class Circumstances(serializers.Serializer):
    reason = reason_field()
    revision = serializers.IntegerField(required=False, min_value=1, help_text=_LINKS["revision"])


class Placement(serializers.Serializer):
    dataset = serializers.SlugField(help_text="The dataset to add it to.")
    state = serializers.ChoiceField([State.PENDING, State.APPROVED], default=State.PENDING)
    reason = reason_field()


class DecisionSerializer(serializers.Serializer):
    ids = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=10_000)
    state = serializers.ChoiceField(list(review.MOVES))
    reason = reason_field()


NewMeasurement = type("NewMeasurementSerializer", (Placement,), input_fields(EDITABLE))
ChangedMeasurement = type("ChangedMeasurementSerializer", (Circumstances,), input_fields(EDITABLE))


def shown(pks: list[int]) -> list[dict[str, Any]]:
    return exporting.records_by_pk(pks, *_LINKS)


class MeasurementViewSet(WithHistory):
    """Measurements. They are never deleted: a curator withdraws them through `review/`."""

    queryset = Measurement.objects.none()
    serializer_class = MeasurementSerializer
    filterset_class = MeasurementFilter
    lookup_field = "uuid"
    lookup_url_kwarg = "id"

    def get_queryset(self) -> QuerySet[Measurement]:
        return visibility.measurements(self.request.user)

    def list(self, request: Request) -> Response:
        pks = self.paginate_queryset(scanning.ids(self.filter_queryset(self.get_queryset())))
        return self.get_paginated_response(shown(list(pks or ())))

    @extend_schema(responses=MeasurementSerializer(many=True))
    @action(detail=False)
    def queue(self, request: Any) -> Response:
        """What needs a curator's eyes, most urgent first. `flags/?measurement=ID` says why."""
        review.require_curator(request.user)
        pks = self.paginate_queryset(
            review.queue(self.filter_queryset(self.get_queryset())).values_list("pk", flat=True)
        )
        return self.get_paginated_response(shown(list(pks or ())))

    @extend_schema(
        filters=True, parameters=[OpenApiParameter("facet", many=True, enum=exploring.FACETS)], responses={200: _COUNTS}
    )
    @action(detail=False, pagination_class=None)
    def facets(self, request: Request) -> Response:
        """How many of the matching rows have each value of each facet."""
        names = serializers.MultipleChoiceField(choices=exploring.FACETS).run_validation(
            request.query_params.getlist("facet")
        )
        return Response(
            exploring.facet_counts(self.filter_queryset(self.get_queryset()), sorted(names or exploring.FACETS), {})
        )

    def retrieve(self, request: Request, id: str) -> Response:
        return Response(shown([self.get_object().pk])[0])

    @extend_schema(request=NewMeasurement, responses={201: MeasurementSerializer})
    def create(self, request: Any) -> Response:
        cells = read_cells(request.data)
        refuse_unknown(cells, [*COLUMNS, *_LINKS, "reason"])
        placement = checked(Placement, request.data)
        if not (dataset := visibility.datasets(request.user).filter(slug=placement["dataset"]).first()):
            raise serializers.ValidationError({"dataset": ["No such dataset. A curator can create it."]})
        edit = Edit.check(crossref.completed(cells), dataset, request.user)
        with transaction.atomic():
            measurement = edit.save(placement["reason"])
            if placement["state"] == State.APPROVED:
                review.decide(Measurement.objects.filter(pk=measurement.pk), State.APPROVED, request.user)
        return Response(shown([measurement.pk])[0], status=201)

    @extend_schema(request=ChangedMeasurement, responses=MeasurementSerializer)
    def partial_update(self, request: Any, id: str) -> Response:
        """Change some columns. Whatever follows from them is worked out again."""
        measurement, cells = self.get_object(), read_cells(request.data)
        refuse_unknown(cells, [*COLUMNS, *_LINKS, "reason"])
        circumstances = checked(Circumstances, request.data)
        stored = shown([measurement.pk])[0]
        changes = {name: text for name, text in cells.items() if name in COLUMNS and text != cell_text(stored[name])}
        if fixed := [name for name in changes if name not in EDITABLE]:
            raise serializers.ValidationError({name: ["This column cannot be changed here."] for name in fixed})
        Edit.check(with_changes(measurement, changes), measurement.dataset, request.user, measurement).save(
            **circumstances
        )
        return Response(shown([measurement.pk])[0])

    @extend_schema(request=DecisionSerializer, responses=CHANGED)
    @action(detail=False, methods=["post"], permission_classes=[permissions.IsAuthenticated])
    def review(self, request: Any) -> Response:
        """Approve, reject or withdraw rows. Those whose state does not allow it are left as they are."""
        decision = checked(DecisionSerializer, request.data)
        rows = self.get_queryset().filter(uuid__in=decision["ids"])
        return Response({"changed": review.decide(rows, State(decision["state"]), request.user, decision["reason"])})

    @download_schema(filters=True)
    @action(detail=False, pagination_class=None)
    def export(self, request: Request) -> StreamingHttpResponse:
        """Every row that the filters match, with its source and terms."""
        file_format = requested_format(request)
        rows = self.filter_queryset(self.get_queryset())
        return download(exporting.export(rows, file_format), "measurements", file_format)
