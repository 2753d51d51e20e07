from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field

from datasets.catalogue import terms_by_spelling
from datasets.chemistry import InputError
from datasets.chemistry.electrolytes import PH_CATEGORIES
from datasets.chemistry.metals import alloy_key, read_alloy, read_metal
from datasets.chemistry.names import name_key, read_doi
from datasets.models import (
    Alloy,
    Dataset,
    Flag,
    Import,
    Measurement,
    Release,
    Snapshot,
    Source,
    State,
    Substance,
    Technique,
)
from datasets.searching import matching

RANGES = ["ph", "salt_mol_l", "concentration_mol_l", "concentration_mg_l", "temperature_c", "exposure_h", "efficiency"]


class _Several(forms.Field):
    widget = forms.SelectMultiple

    def __init__(self, *args: Any, read: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.read = read

    def to_python(self, value: Any) -> list[Any]:
        try:
            return [self.read(text) for one in value or () if (text := forms.CharField(required=False).clean(one))]
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


@extend_schema_field({"type": "array", "items": {"type": "string"}})
class AnyOf(filters.Filter):
    """Repeat the parameter to match any of several values. `read` turns each into what is stored."""

    field_class = _Several

    def __init__(self, field_name: str | None = None, read: Any = str, **kwargs: Any) -> None:
        super().__init__(field_name, "in", read=read, **kwargs)


@extend_schema_field(float)
class Number(filters.Filter):
    field_class = forms.FloatField


class Ordering(filters.OrderingFilter):
    """Unknown values come last, in either direction and on either database."""

    def filter(self, qs: QuerySet, value: Sequence[str]) -> QuerySet:
        names = [self.get_ordering_value(name) for name in value or () if name]
        order = [F(n[1:]).desc(nulls_last=True) if n[0] == "-" else F(n).asc(nulls_last=True) for n in names]
        return qs.order_by(*order) if order else qs


def _one_of(*options: str) -> Any:
    message = f"Choose from: {', '.join(options)}."
    return forms.ChoiceField(choices=[(one, one) for one in options], error_messages={"invalid_choice": message}).clean


_ID = forms.IntegerField(min_value=0, max_value=2**62).clean


class StructureFilter(filters.FilterSet):
    substance_field = "pk"
    smiles = filters.CharFilter(method="by_structure", label="The same substance, however it is drawn")
    substructure = filters.CharFilter(method="by_structure", label="A SMILES, in any tautomer, or a SMARTS")
    similar = filters.CharFilter(method="by_structure", label="A SMILES to be like")
    similarity = Number(method="by_structure", min_value=0, max_value=1, label="How alike at least; 0.5 by default")

    def by_structure(self, rows: QuerySet, name: str, value: Any) -> QuerySet:
        if name == "similarity":
            return rows
        try:
            mode = "exact" if name == "smiles" else name
            return rows.filter(matching(self.substance_field, mode, value, self.form.cleaned_data["similarity"]))
        except InputError as error:
            raise forms.ValidationError({name: str(error)}) from None


class MeasurementFilter(StructureFilter):
    base_filters: dict[str, Any]
    substance_field = "substance"
    dataset = AnyOf(method="by_dataset")
    state = AnyOf(read=_one_of(*State.values), help_text="Only approved rows are listed unless you ask for others.")
    metal = AnyOf(read=read_metal, method="by_metal")
    alloy = AnyOf(method="by_alloy", help_text="Any known spelling. A temper (AA2024-T3) narrows it.")
    alloy_group = AnyOf("alloy__group")
    technique = AnyOf(method="by_technique", help_text="Any known spelling.")
    ph_category = AnyOf(read=_one_of(*PH_CATEGORIES))
    electrolyte = filters.CharFilter(lookup_expr="icontains", help_text="Part of the electrolyte as written.")
    substance = AnyOf(read=_ID, help_text="A substance's id.")
    name = AnyOf("name_key", name_key, help_text="The name that the row's source gives.")
    inchikey = AnyOf("substance__key")
    family = AnyOf("substance__family")
    source = AnyOf(read=_ID, help_text="A source's id.")
    doi = AnyOf("source__doi", read_doi)
    imported = filters.UUIDFilter(help_text="An import's id.")
    ph = Number()
    ordering = Ordering(fields=[*RANGES, "entered_at"])

    class Meta:
        model = Measurement
        fields: list[str] = []

    @classmethod
    def get_filters(cls) -> Any:
        bounds = {"min": "gte", "max": "lte"}
        return super().get_filters() | {
            f"{field}_{end}": Number(field, lookup, label=f"{field} {end}")
            for field in RANGES
            for end, lookup in bounds.items()
        }

    def __init__(self, data: Any = None, *args: Any, **kwargs: Any) -> None:
        # Each filter is copied, with its form field, for every request; so only those that were asked for are.
        if data is not None:
            wanted = {*data, "state", "similarity"}
            self.base_filters = {name: one for name, one in self.base_filters.items() if name in wanted}
        super().__init__(data, *args, **kwargs)

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        view = getattr(self.request, "parser_context", {}).get("view")
        if not self.form.cleaned_data["state"] and getattr(view, "action", "list") in ("list", "export", "facets"):
            queryset = queryset.filter(state=State.APPROVED)
        return super().filter_queryset(queryset)

    def by_dataset(self, rows: QuerySet, name: str, slugs: list[str]) -> QuerySet:
        return rows.filter(dataset__in=list(Dataset.objects.filter(slug__in=slugs).values_list("pk", flat=True)))

    def by_metal(self, rows: QuerySet, name: str, metals: list[str]) -> QuerySet:
        return rows.filter(alloy__in=list(Alloy.objects.filter(metal__in=metals).values_list("pk", flat=True)))

    def by_alloy(self, rows: QuerySet, name: str, spellings: list[str]) -> QuerySet:
        alloys, wanted = terms_by_spelling(Alloy), Q()
        for spelling in spellings:
            parsed = read_alloy(spelling)
            alike = [one for one in alloys.get(alloy_key(parsed.designation), ()) if parsed.metal in ("", one.metal)]
            same = alloys.get(alloy_key(spelling)) or alike
            wanted |= Q(alloy__in=same, temper=parsed.temper) if parsed.temper else Q(alloy__in=same)
        return rows.filter(wanted)

    def by_technique(self, rows: QuerySet, name: str, spellings: list[str]) -> QuerySet:
        techniques = terms_by_spelling(Technique)
        return rows.filter(
            technique__in=[one for spelling in spellings for one in techniques.get(alloy_key(spelling), ())]
        )


class SubstanceFilter(StructureFilter):
    name = filters.CharFilter("shown_name", "icontains", label="Part of the name")
    cas = filters.CharFilter("shown_cas", label="CAS number")
    inchikey = AnyOf("key")
    family = AnyOf()
    ordering = Ordering(fields={"id": "id", "shown_name": "name", "molar_mass": "molar_mass"})

    class Meta:
        model = Substance
        fields = ["kind"]


class AlloyFilter(filters.FilterSet):
    metal = AnyOf(read=read_metal)
    designation = filters.CharFilter(lookup_expr="icontains")
    ordering = Ordering(fields=["id", "metal", "designation"])

    class Meta:
        model = Alloy
        fields = ["group", "needs_review"]


class TechniqueFilter(filters.FilterSet):
    name = filters.CharFilter(lookup_expr="icontains")
    ordering = Ordering(fields=["id", "name"])

    class Meta:
        model = Technique
        fields = ["needs_review"]


class SourceFilter(filters.FilterSet):
    doi = AnyOf(read=read_doi)
    reference = filters.CharFilter(lookup_expr="icontains")
    year = AnyOf(read=_ID)
    ordering = Ordering(fields=["id", "year", "reference"])

    class Meta:
        model = Source
        fields = ["paper"]


class DatasetFilter(filters.FilterSet):
    ordering = Ordering(fields=["slug", "name"])

    class Meta:
        model = Dataset
        fields = ["public", "pooled"]


class ImportFilter(filters.FilterSet):
    dataset = AnyOf("dataset__slug")
    ordering = Ordering(fields=["created_at"])

    class Meta:
        model = Import
        fields = ["state"]


class SnapshotFilter(filters.FilterSet):
    dataset = filters.CharFilter("datasets__slug")
    ordering = Ordering(fields=["created_at", "rows"])

    class Meta:
        model = Snapshot
        fields: list[str] = []


class FlagFilter(filters.FilterSet):
    measurement = filters.UUIDFilter("measurement__uuid")
    open = filters.BooleanFilter("settled_at", "isnull")
    ordering = Ordering(fields=["priority", "raised_at"])

    class Meta:
        model = Flag
        fields = ["kind", "grave"]


class ReleaseFilter(filters.FilterSet):
    dataset = AnyOf("dataset__slug")
    ordering = Ordering(fields=["created_at"])

    class Meta:
        model = Release
        fields: list[str] = []
