import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rdkit import Chem

from datasets.models import Measurement
from modeling.models import Version
from tests.made_up import ROW, as_csv, from_csv, measurements

PREDICT = "/api/v1/predictions/"
STEEL = {"alloy": "mild steel", "electrolyte": "1 M HCl", "concentration": "1 mM"}
SET = ["--set", *(f"{name}={value}" for name, value in STEEL.items())]
CHROMATE = "[K+].[K+].[O-][Cr](=O)(=O)[O-]"
LIBRARY = [
    "CCCCCCCO",
    "CCCCCCCS",
    "CC(C)CCCS",
    "CCCCS",
    "CCCCCCCC(=S)N",
    "CC(C)CCN",
    "CCCCCCCCl",
    CHROMATE,
    "not a molecule",
]


@pytest.fixture
def ask(load, corrdb, api):
    """Made-up magnesium, on which acids accelerate and alcohols do nothing, beside the other made-up rows."""
    magnesium = [
        {
            "smiles": "C" * length + head,
            "alloy": "AZ31",
            "electrolyte": "0.1 M NaCl",
            "concentration": "1 mM",
            "efficiency": value + length,
        }
        for head, value in {"C(=O)O": -150, "P(=O)(O)O": -90, "O": 3, "Cl": 2, "S": 60}.items()
        for length in range(2, 7)
    ]
    load([*measurements(), *magnesium])
    corrdb("train", "all")
    reader = api("Reader")
    return lambda question, path="": reader.post(PREDICT + path, question).json()


def test_answers_follow_structure_conditions_and_dose(ask):
    thiol, weak_dose = (
        ask(STEEL | {"smiles": "CC(C)CCS"}),
        ask(STEEL | {"smiles": "CC(C)CCS", "concentration": "0.1 mM"}),
    )
    assert 75 < thiol["predicted_efficiency"] <= thiol["upper"] <= 100
    assert weak_dose["predicted_efficiency"] < thiol["predicted_efficiency"]
    acid, alcohol = (
        ask({"smiles": smiles, "alloy": "AZ31", "electrolyte": "0.1 M NaCl"})
        for smiles in ("CCCCCCCC(=O)O", "CCCCCCCO")
    )
    assert acid["predicted_efficiency"] < -10 < alcohol["predicted_efficiency"] < 30
    assert acid["probability_accelerator"] > 0.8 > 0.5 > alcohol["probability_accelerator"]
    assert ask(STEEL | {"smiles": "CCCCC(N)=S"})["lower"] == ask(STEEL | {"smiles": "CCCCC(=N)S"})["lower"]

    curve = ask(STEEL | {"smiles": "CC(C)CCN"}, "dose-curve/")
    assert (curve[0]["concentration_mol_l"], curve[-1]["concentration_mol_l"]) == (1e-4, 1e-2)
    assert curve[-1]["predicted_efficiency"] > curve[0]["predicted_efficiency"] + 5
    assert all(point["lower"] <= point["predicted_efficiency"] <= point["upper"] for point in curve)


def test_what_is_left_out_is_unknown_and_said(ask):
    stated, open_ = ask(STEEL | {"smiles": "CC(C)CCN"}), ask({"smiles": "CC(C)CCN"})
    assert open_["upper"] - open_["lower"] > stated["upper"] - stated["lower"]
    assert all(words in open_["assumed"] for words in ("metal (Al, Fe)", "dose (0.0001 to 0.01 mol/L)"))
    assert "Averaged" not in stated["assumed"]
    assert "25 °C" in stated["assumed"]
    helped = ask(STEEL | {"smiles": "CC(C)CCN", "synergist": "KI", "synergist_concentration": "5 mM"})
    assert ("synergist's dose" in helped["assumed"], "synergist" in stated["assumed"]) == (True, False)
    assert "looks like “ph”" in ask({"smiles": "CCS", "pH": 3})["error"]


def test_the_domain_says_where_and_why(ask):
    for change, level, reason in [
        ({}, "inside", ""),
        ({"alloy": "X70"}, "edge", "names this alloy"),
        ({"concentration": "1 M"}, "outside", "dose lies beyond"),
        ({"temperature_c": 90}, "outside", "temperature lies beyond"),
        ({"electrolyte": "1 M NaOH"}, "outside", "basic pH: none"),
        ({"smiles": "C" * 200 + "S"}, "outside", "201 heavy atoms"),
        ({"smiles": CHROMATE}, "outside", "contains K, Cr"),
    ]:
        answer = ask(STEEL | {"smiles": "CCCCCS"} | change)
        assert (answer["domain"], reason in answer["domain_reason"]) == (level, True), answer
        assert answer["promising"] == (level != "outside")
    titanium = ask({"smiles": "CCS", "metal": "Ti"})
    assert (titanium["domain"], titanium["predicted_efficiency"], titanium["promising"]) == ("outside", None, False)


def test_evidence_leads_to_sources_and_to_the_atoms_that_matter(ask, corrdb):
    answer = ask(STEEL | {"smiles": "CCCCCCCS"}, "?evidence=true")
    nearest = answer["neighbours"][0]
    assert (nearest["smiles"], nearest["alloy"], nearest["reference"]) == ("CCCCCCS", "mild steel", "Made-up paper 6")
    top = answer["drivers"]["fragments"][0]
    assert Chem.MolFromSmiles(answer["drivers"]["structure"]).GetAtomWithIdx(top["atoms"][0]).GetSymbol() == "S"
    assert top["effect"] > 20
    assert {one["condition"] for one in answer["drivers"]["conditions"]} == {"dose", "alloy", "medium"}
    assert "Made-up paper 6" in corrdb("predict", "all", "CCCCCCCS", "--evidence", *SET).rows[0]["neighbours"]
    Measurement.objects.filter(uuid=nearest["id"]).update(state="withdrawn")
    assert nearest["id"] not in [
        row["id"] for row in ask(STEEL | {"smiles": "CCCCCCCS"}, "?evidence=true")["neighbours"]
    ]


def test_a_library_is_screened_as_a_job_and_ranked(ask, api, work, monkeypatch):
    monkeypatch.setattr("modeling.serving.WORTH_HELPERS", 5)
    reader = api("Reader")
    library = SimpleUploadedFile(
        "library.csv", as_csv([{"code": f"={n}", "smiles": s} for n, s in enumerate(LIBRARY)]).encode()
    )
    started = reader.post(
        "/api/v1/screenings/", {"file": library, "shared": str(STEEL).replace("'", '"')}, format="multipart"
    ).json()
    address = f"/api/v1/screenings/{started['id']}/"
    assert reader.get(f"{address}results/").status_code == 409
    assert work()[0].result["errors_in_rows"] == 1
    rows = from_csv(reader.get(f"{address}results/").getvalue().decode())
    assert ("S" in rows[0]["smiles"], rows[-1]["code"], len(rows)) == (True, "'=8", len(LIBRARY))
    assert float(rows[0]["predicted_efficiency"]) == ask(STEEL | {"smiles": rows[0]["smiles"]})["predicted_efficiency"]
    assert len(reader.post(f"{address}suggestions/", {"count": 3}).json()["suggestions"]) == 3
    assert api("Curator").get(address).status_code == 404


def test_suggestions_skip_the_measured_and_the_ruled_out_and_import_back(ask, corrdb, file, load, api):
    listed = file("\n".join(LIBRARY[:-1]), ".smi")
    done = corrdb("suggest", "all", listed, "--count", "8", "--exclude", "chromate", "Cl", *SET)
    chosen = [row["smiles"] for row in done.rows]
    assert set(LIBRARY[:-1]) - set(chosen) == {"CCCCS", "CCCCCCCCl", CHROMATE}
    assert ("S" in chosen[0], "2 ruled out, 1 already measured" in done.err) == (True, True)
    assert "Added 2 " in load([row | {"efficiency": 50} for row in done.rows[:2]]).err
    again = (
        api("Reader")
        .post("/api/v1/suggestions/", {"candidates": LIBRARY, "conditions": STEEL, "exclude": ["Cr"]})
        .json()
    )
    assert {row["smiles"] for row in again["suggestions"]} == {*chosen[2:], "CCCCCCCCl"}


def test_the_card_and_the_folds_hold_as_data_grows(load, corrdb, api):
    def folds(number):
        rows = from_csv(api("Reader").get(f"/api/v1/models/all/versions/{number}/held-out/").getvalue().decode())
        return {row["family"]: row["fold"] for row in rows}

    load(measurements())
    corrdb("train", "all")
    load([row | {"reference": f"Made-up study {row['smiles']}"} for row in measurements(range(7, 9))] + [ROW])
    corrdb("train", "all")
    assert folds(1).items() < folds(2).items()
    card = Version.objects.get(number=2).card
    assert card["by_family"]["r2"] > 0.8 > 0.3 > card["conditions_only"]["r2"]
    assert card["by_family"]["panel_rho"] > 0.8
    assert 0.8 < card["by_family"]["coverage"] <= 1
    assert card["by_paper"]["rows"] == card["by_family"]["rows"] - 1
    assert (list(card["by_metal"]), list(card["by_ph_category"])) == (["Al", "Fe"], ["acidic", "near neutral"])
    assert np.sum([part["rows"] for part in card["calibration"]]) == card["by_family"]["rows"]


def test_a_screened_row_leads_to_the_same_prediction_with_its_own_conditions(ask, curator, work):
    library = "Name,SMILES,Metal,C (mM),pH category\nx,C(,Fe,1,acidic\n,CC(C)CCS,Fe,0.1,acidic\nThiourea,,Al,10,\n"
    address = curator.post("/screen/", {"file": SimpleUploadedFile("library.csv", library.encode())}).url
    work()
    for query in ({}, {"sort": "lower"}, {"count": 2}):
        lines = [line for line in curator.get(address, query).context["lines"] if not line["error"]]
        assert {Chem.CanonSmiles(line["drawn"]) for line in lines} == {"CC(C)CCS", "NC(N)=S"}
        for line in lines:
            answer = curator.get(line["address"], follow=True).context["answer"]
            assert answer == {name: line[name] for name in answer}
    assert curator.get(f"{address}3/").status_code == 404
