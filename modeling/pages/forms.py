"""The conditions of a question, as the Predict and Screen pages ask for them."""

from typing import Any

from django import forms
from django.http import HttpRequest

from datasets.chemistry import InputError
from datasets.snapshots import Damaged
from modeling import serving
from modeling.models import Model
from modeling.suggesting import MAX_COUNT

_CONDITIONS = {
    "alloy": ("Alloy or metal", "AA2024"),
    "electrolyte": ("Electrolyte", "0.1 M NaCl"),
    "concentration": ("Dose", "1 mM"),
    "ph": ("pH", "7"),
    "temperature": ("Temperature", "25 °C"),
    "exposure": ("Exposure", "24 h"),
    "technique": ("Technique", "EIS"),
    "synergist": ("Synergist", "KI"),
}
_RARER = {
    "metal": "Metal",
    "temper": "Temper",
    "salt_mol_l": "Salt (mol/L)",
    "ph_category": "pH category",
    "concentration_mol_l": "Dose (mol/L)",
    "concentration_mg_l": "Dose (mg/L)",
    "temperature_c": "Temperature (°C)",
    "exposure_h": "Exposure (h)",
    "synergist_smiles": "Synergist SMILES",
    "synergist_concentration": "Synergist dose",
    "descriptors": "Descriptors",
}
REFUSALS = (InputError, Damaged, serving.NoModel)


class ConditionsForm(forms.Form):
    model = forms.ChoiceField(required=False)

    def __init__(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = Model.objects.visible_to(request.user).exclude(served=None).values_list("name", flat=True)
        choice: Any = self.fields["model"]
        choice.choices = [(name, name) for name in sorted(names, key=lambda name: (name != "all", name != "public"))]
        for name, (label, example) in _CONDITIONS.items():
            widget = forms.TextInput(
                {"placeholder": f"e.g. {example}"} | ({"list": f"{name}s"} if name in ("alloy", "technique") else {})
            )
            self.fields[name] = forms.CharField(label=label, required=False, widget=widget)
        # An address may state any other condition too, which then gets a field of its own.
        self.names = [*_CONDITIONS, *(name for name in _RARER if self.data.get(name))]
        for name in self.names[len(_CONDITIONS) :]:
            self.fields[name] = forms.CharField(label=_RARER[name], required=False)

    def condition_fields(self) -> list[Any]:
        return [self[name] for name in [*self.names, "model"]]

    def conditions(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in self.names if self.cleaned_data[name]}


class PredictForm(ConditionsForm):
    q = forms.CharField(
        label="Name, CAS number or SMILES",
        required=False,
        widget=forms.TextInput({"placeholder": "e.g. benzotriazole"}),
    )


class LibraryForm(ConditionsForm):
    file = forms.FileField(
        label="Library", help_text="A list of SMILES, or a CSV, XLSX or SDF file with structures or names."
    )


class BatchForm(forms.Form):
    count = forms.IntegerField(label="How many", min_value=1, max_value=MAX_COUNT, initial=10)
    exclude = forms.CharField(
        label="Rule out", required=False, widget=forms.TextInput({"placeholder": "e.g. nitrite Cr"})
    )
