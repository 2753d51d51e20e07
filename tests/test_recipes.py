import json
import random

import numpy as np
import pytest
from django.core.management import CommandError

from datasets.models import Measurement, Mixture
from modeling.learning import cdk_like, knn_vsg, mixture_grid, quantum
from modeling.learning.mixture import Mixture as MixtureRecipe
from modeling.models import Version
from modeling.recipes import libraries
from tests.made_up import ROW, from_csv, measurements

V1 = "/api/v1/"
COMPONENTS = ["thymol", "limonene", *(f"terpene {n}" for n in range(10))]


def described():
    """Made-up compounds whose efficiency follows a made-up descriptor."""
    draw, rows = random.Random(0), []
    for row in measurements(alloys=["mild steel"])[::3]:
        homo = round(draw.uniform(-7, -5), 2)
        rows.append(
            {
                "smiles": row["smiles"],
                "metal": "Fe",
                "HOMO": homo,
                "Size": round(draw.random(), 2),
                "efficiency": round(40 * (homo + 7.2), 1),
            }
        )
    return rows


def oils(count=50, seed=0):
    """Made-up oils: thymol helps, limonene hinders, and the rest do nothing."""
    shares = np.random.default_rng(seed).dirichlet(np.full(len(COMPONENTS), 0.7), count)
    activity = 20 + 200 * (shares[:, 0] - shares[:, 1])
    return [
        {
            "Oil": f"EO{n}",
            **dict(zip(COMPONENTS, (100 * row).round(2), strict=True)),
            "M. canis": "+" if value < 0 else round(value, 1),
        }
        for n, (row, value) in enumerate(zip(shares, activity, strict=True))
    ]


def test_datacortech_classifies_and_reports_the_papers_figures(load, corrdb):
    load(measurements(alloys=["mild steel"]))
    corrdb("train", "paper", "--recipe", "datacortech")
    card = Version.objects.get().card
    assert card["by_family"]["balanced_accuracy"] > 0.8
    assert set(card["hold_out"]) == {"accuracy", "balanced_accuracy", "sensitivity", "specificity", "kappa", "mcc"}
    assert len(card["elimination"]) > 5
    assert len(card["correlations"]["matrix"]) == len(card["importances"]) + 1 <= 11
    assert [corrdb("predict", "paper", smiles).rows[0]["promising"] for smiles in ("CCCCCCCS", "CCCCCCCO")] == [
        "True",
        "False",
    ]


def test_the_counterparts_of_cdk_descriptors_follow_their_definitions():
    values = dict(zip(cdk_like.NAMES, cdk_like.describe("CCN"), strict=True))
    assert values["apol"] == pytest.approx(2 * 1.76 + 1.10 + 7 * 0.667)
    assert values["bpol"] == pytest.approx(5 * (1.76 - 0.667) + (1.76 - 1.10) + 2 * (1.10 - 0.667))
    assert values["WTPT.5"] == values["WTPT.3"] == pytest.approx(1 + 2**-0.5 + 0.5)


def test_knn_vsg_learns_from_imported_descriptors_and_stores_no_virtual_row(load, corrdb, api, file):
    load([*described(), ROW], "--map", "HOMO..Size=descriptor")
    api("Curator").post(f"{V1}models/", {"name": "small", "recipe": "knn-vsg"})
    corrdb("train", "small")
    version = Version.objects.get()
    assert (version.feature_names, version.rows, Measurement.objects.count()) == (
        ["imported:HOMO", "imported:Size"],
        40,
        41,
    )
    assert version.card["virtual_rows"] == 10 * 10 * (28 - 1)
    assert (
        min(version.card[name]["r2"] for name in ("by_family", "without_augmentation"))
        > 0.7
        > version.card["conditions_only"]["r2"]
    )
    assert [line["p_value"] < 0.001 for line in version.card["spearman"]] == [True, False]
    high, low, missing = corrdb(
        "predict", "small", file("smiles,HOMO,Size\nCC(C)S,-5.1,0.5\nCC(C)O,-6.9,0.5\nCC(C)N,,0.5\n")
    ).rows
    assert float(high["predicted_efficiency"]) > 65 > 35 > float(low["predicted_efficiency"])
    assert "missing: HOMO" in missing["error"]
    answer = api("Reader").post(
        f"{V1}predictions/?model=small&evidence=true", {"smiles": "CC(C)S", "descriptors": {"HOMO": -5.1, "Size": 0.5}}
    )
    assert answer.json()["predicted_efficiency"] == float(high["predicted_efficiency"])


def test_virtual_samples_give_no_skill_on_noise(load, corrdb):
    draw = random.Random(1)
    load([row | {"efficiency": draw.uniform(5, 95)} for row in described()], "--map", "HOMO..Size=descriptor")
    corrdb("train", "noise", "--recipe", "knn-vsg", "--option", "algorithm=tree")
    assert Version.objects.get().card["by_family"]["r2"] < 0.1
    assert knn_vsg.along(np.array([[0.0, 0], [11, 22]])).tolist() == [pytest.approx([n, 2 * n]) for n in range(1, 11)]
    with pytest.raises(CommandError, match="has no option “depth”"):
        corrdb("train", "noise", "--option", "depth=3")


def test_quantum_descriptors_are_computed_and_never_mixed_with_imported_ones(load, corrdb):
    pyridine, amino = quantum.describe("c1ccncc1"), quantum.describe("Nc1ccncc1")
    assert pyridine["dipole_debye"] == pytest.approx(2.2, abs=0.4)
    assert amino["lumo_ev"] > pyridine["lumo_ev"] > pyridine["homo_ev"]
    load(described()[:15], "--map", "HOMO..Size=descriptor")
    corrdb("train", "computed", "--recipe", "knn", "--option", "descriptors=quantum")
    assert Version.objects.get().feature_names == [f"xtb:{name}" for name in pyridine]
    assert corrdb("predict", "computed", "CCCS").rows[0]["error"] == ""


def test_a_tblite_upgrade_rebuilds_only_the_models_that_compute_with_it(load, corrdb, monkeypatch):
    load(described()[:15], "--map", "HOMO..Size=descriptor")
    for source in ("quantum", "imported"):
        corrdb("train", source, "--recipe", "knn", "--option", f"descriptors={source}")
    monkeypatch.setitem(libraries(), "tblite", "99")
    known = described()[0]["smiles"]
    assert "Rebuilding" in corrdb("predict", "quantum", known).err
    assert "Rebuilding" not in corrdb("predict", "quantum", known).err + corrdb("predict", "imported", known).err


def test_compare_ranks_recipes_on_the_same_rows(load, corrdb, api, work):
    load(described(), "--map", "HOMO..Size=descriptor")
    job = api("Curator").post(f"{V1}models/all/compare/", {"recipes": ["forest", "knn"]}).json()
    work()
    result = api("Curator").get(f"{V1}jobs/{job['id']}/").json()["result"]
    best, *rest = result["ranking"]
    assert result["choice"] == "knn"
    assert (best["recipe"], {line["recipe"] for line in rest}) == ("knn", {"forest", "conditions only"})
    assert all(line["r2_behind_best"] > 2 * line["behind_error"] > 0 for line in rest)


def test_a_mixture_model_recovers_planted_components_with_their_signs(load, corrdb, api, file):
    with pytest.raises(CommandError, match=r"What does “\+” mean"):
        load(oils(), "--activity", "M. canis=Microsporum canis")
    load(oils(), "--activity", "M. canis=Microsporum canis", "--mark", "+=0")
    with pytest.raises(CommandError, match="this data has 0"):
        corrdb("train", "all")
    corrdb("train", "oils", "--recipe", "mixture", "--option", "thresholds=[20]", "repeats=1")
    card = Version.objects.get().card
    signs = {line["component"]: np.sign(line["coefficient"]) for line in card["components"][:2]}
    assert (signs, card["target"], "thymol" in "".join(card["trees"])) == (
        {"thymol": 1, "limonene": -1},
        "Microsporum canis",
        True,
    )
    assert (
        min(card[name]["mcc"] for name in ("nested", "with_augmentation", "without_augmentation"))
        > 0.5
        > card["majority"]["mcc"]
    )
    assert (Mixture.objects.count(), Measurement.objects.count()) == (50, 0)

    def ask(composition):
        return api("Reader").post(f"{V1}predictions/?model=oils", {"composition": composition}).json()

    rest = dict.fromkeys(COMPONENTS[2:], 7.5)
    assert [ask(rest | {main: 25})["promising"] for main in ("Thymol", "limonene")] == [True, False]
    strange = ask({"thymol": 30, "camphor": 70})
    assert (strange["domain"], strange["domain_reason"][:3], strange["promising"]) == ("outside", "30%", False)
    table = "Compound,A,B\nthymol,25,–\nlimonene,tr,25\n" + "".join(f"{name},7.5,7.5\n" for name in rest)
    rows = corrdb("predict", "oils", file(table)).rows
    assert [(row["name"], row["promising"]) for row in rows] == [("A", "True"), ("B", "False")]


def test_augmentation_stays_within_bounds_and_gives_no_skill_on_noise():
    table, active = np.full((6, 3), 0.2), np.array([True] * 2 + [False] * 4)
    rows, labels = mixture_grid.augment(table, active, "balanced", 0)
    assert (labels.sum(), (~labels).sum(), 0.17 <= rows.min() < 0.18, 0.22 < rows.max() <= 0.23) == (42, 44, True, True)
    assert len(mixture_grid.augment(table, active, "unbalanced", 0)[0]) == 66
    compositions = [{name: row[name] / 100 for name in COMPONENTS} for row in oils(40)]
    fitted = MixtureRecipe(repeats=1).fit(compositions, np.random.default_rng(3).random(40))
    assert fitted.by_threshold_[0]["with_augmentation"]["mcc"] < 0.35


def test_compositions_and_activities_may_come_in_separate_files_and_either_way_round(load, curator, work, api):
    text = "Compound;RI;Oil A;Oil B\nthymol;1290;60,5;tr\nn.i.;1300;1;–\nlimonene;1030;38;99\nTotal;;99,5;99\n"
    curator.post(
        "/admin/datasets/mixture/add/", {"dataset": "lab", "text": text, "compositions": "auto", "approve": "on"}
    )
    work()
    assert "Stored 0 of 2" in load("Oil,thymol,limonene\nOil A,0.605,0.38\nOil B,t,0.99\n", "--compositions").err
    load("Oil,Result\nOil A,active\nOil B,inactive\n", "--compositions", "columns", "--activity", "Result=E. coli")
    first, second = api("Reader").get(f"{V1}mixtures/").json()["results"]
    assert (first["components"], first["activities"]) == (
        {"thymol": 0.605, "limonene": 0.38},
        {"E. coli": ["active", 1]},
    )
    assert (second["components"]["thymol"], api().get(f"{V1}mixtures/").json()["count"]) == (0.0005, 0)
    with pytest.raises(CommandError, match="stored with other values"):
        load("Oil,thymol,limonene\nOil A,50,50\n", "--compositions", "columns")


def test_the_small_collections_and_a_laboratorys_composition_table(corrdb, settings, mirror, load):
    settings.CORRDB_MIRROR = mirror
    corrdb("fetch", "pyridines", "drugs", "essential-oils")
    pyridines, drugs = (from_csv(corrdb("export", "--dataset", slug).out) for slug in ("pyridines", "drugs"))
    efficiencies = [round(float(row["efficiency"]), 1) for row in pyridines]
    assert (len(pyridines), min(efficiencies), max(efficiencies)) == (41, 12.7, 98.3)
    assert [max(row["descriptors"].count(":") for row in rows) for rows in (pyridines, drugs)] == [20, 10]
    assert (len(drugs), Mixture.objects.count(), Mixture.objects.filter(year__lte=2020).count()) == (82, 562, 413)
    with pytest.raises(CommandError, match="this data has 0"):
        corrdb("train", "all")
    load(mirror / "gas_chromatography.csv", "--compositions")
    found = Mixture.objects.filter(dataset__slug="lab")
    assert [one.name for one in found] == ["Tea tree", "Lavender", "Bergamot", "Peppermint"]
    assert "Sum" not in json.dumps([one.components for one in found])
