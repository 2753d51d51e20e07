"""The ways a model can learn, named as text so that choosing one imports no scientific library."""

from functools import cache
from importlib.metadata import version as installed
from importlib.util import find_spec
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.module_loading import import_string

RECIPES = {  # Those for efficiency go from elaborate to simple.
    "blend": "modeling.learning.blend.Blend",
    "forest": "modeling.learning.forest.Forest",
    "datacortech": "modeling.learning.datacortech.Datacortech",
    "knn-vsg": "modeling.learning.knn_vsg.KnnVsg",
    "knn": "modeling.learning.knn_vsg.Knn",
    "mixture": "modeling.learning.mixture.Mixture",
}
MIXTURE = "mixture"
FOR_EFFICIENCY = [name for name in RECIPES if name != MIXTURE]
DEFAULT_RECIPE = "blend"
FORMAT = "2"  # Raise it with any change to modeling.learning that alters features or what a predictor stores.


@cache
def libraries() -> dict[str, str]:
    names = ["corrdb", "numpy", "rdkit", "scikit-learn", "scipy", "skops", *(["tblite"] if find_spec("tblite") else [])]
    return {"format": FORMAT} | {name: installed(name) for name in names}


def _allowed(value: Any, choices: Any) -> bool:
    if choices is list:
        return isinstance(value, list) and len(value) <= 10 and all(type(one) in (int, float) for one in value)
    return (
        isinstance(value, choices)
        if isinstance(choices, type)
        else type(value) is type(choices[0]) and value in choices
    )


def make_recipe(name: str, seed: int, options: Any) -> Any:
    if name not in RECIPES:
        raise ValidationError({"recipe": f"There is no recipe “{name}”. Choose from: {', '.join(RECIPES)}."})
    kind = import_string(RECIPES[name])
    if not isinstance(options, dict):
        raise ValidationError({"options": "Give options by name."})
    for option, value in options.items():
        if option not in kind.choices:
            raise ValidationError(
                {"options": f"{name} has no option “{option}”. It has: {', '.join(kind.choices) or 'none'}."}
            )
        if not _allowed(value, choices := kind.choices[option]):
            wanted = "a list of up to ten numbers" if choices is list else "text" if choices is str else f"in {choices}"
            raise ValidationError({"options": f"The option {option} must be {wanted}."})
    return kind(random_state=seed, **options)
