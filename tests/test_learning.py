import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from datasets.chemistry.structures import read_structure
from modeling.learning import Case, Conditions
from modeling.learning.blend import Blend
from modeling.learning.choosing import choose
from modeling.learning.fitting import fit
from modeling.learning.process import Fork
from modeling.learning.trees import Trees
from tests.made_up import measurements

STEEL = Conditions("Fe", "mild steel", ph_category="acidic")


def made_up(**options):
    rows = measurements(**options)
    cases = [
        Case(
            row["smiles"],
            row["concentration_mol_l"],
            STEEL._replace(alloy=row["alloy"]),
            read_structure(row["smiles"]).family,
        )
        for row in rows
    ]
    return cases, np.array([row["efficiency"] for row in rows])


@pytest.mark.parametrize("whole_families", [False, True])
def test_shuffled_efficiencies_give_no_skill(whole_families):
    """Shuffled by family, a compound's rows still agree with each other, which a leak between folds would show."""
    cases, efficiency = made_up(lengths=range(2, 14))
    shuffled = np.random.default_rng(0).permutation(efficiency.reshape(-1, 6 if whole_families else 1)).ravel()
    real, scores = (fit(Blend(), cases, values, full_card=False).card["by_family"] for values in (efficiency, shuffled))
    assert real["r2"] > 0.9
    assert scores["r2"] < 0.1
    assert scores["auc"] < 0.62
    assert scores["coverage"] > 0.82


def test_twenty_compounds_measured_once_make_a_model():
    cases, efficiency = made_up(lengths=[2, 4, 6], alloys=["mild steel"])
    predictor = fit(Blend(), cases[1:60:3], efficiency[1:60:3]).predictor
    thiol, alcohol = predictor.predict([Case(smiles, 1e-3, STEEL) for smiles in ("CCCS", "CCCO")]).estimates.efficiency
    assert thiol > alcohol + 25


def test_a_compound_measured_on_another_alloy_gets_a_better_and_narrower_answer():
    cases, efficiency = made_up(lengths=range(2, 12))
    efficiency = efficiency * 0.6 + np.repeat(np.random.default_rng(0).uniform(0, 40, len(cases) // 6), 6)
    number = np.arange(len(cases))
    studied, elsewhere = (number // 6) % 5 == 0, number % 6 >= 3
    results = []
    for hidden in (studied, studied & elsewhere):
        predictor = fit(Blend(), [cases[n] for n in number[~hidden]], efficiency[~hidden], full_card=False).predictor
        answer = predictor.predict([cases[n] for n in number[studied & elsewhere]]).estimates
        results.append(
            [np.abs(answer.efficiency - efficiency[studied & elsewhere]).mean(), np.mean(answer.upper - answer.lower)]
        )
    assert (np.array(results[1]) < 0.85 * np.array(results[0])).all()


def test_rows_that_only_look_like_replicates_do_not_dominate():
    cases, efficiency = made_up()
    odd, asked = cases[1]._replace(smiles="CC(C)CS"), [Case("CC(C)CCS", 1e-3, STEEL)]
    once, often = (Blend().fit(cases + [odd] * n, np.append(efficiency, [5] * n)).predict(asked)[0] for n in (1, 500))
    assert often == pytest.approx(once, abs=4)


def test_data_too_large_for_one_expert_is_shared_and_still_learnt(monkeypatch):
    monkeypatch.setattr("modeling.learning.process.EXPERT_ROWS", 100)
    cases, efficiency = made_up(lengths=range(2, 10))
    cases = [
        case._replace(conditions=case.conditions._replace(metal="Al")) if n % 6 > 2 else case
        for n, case in enumerate(cases)
    ]
    fitted = fit(Blend(), cases, efficiency, full_card=False)
    assert isinstance(fitted.predictor.recipe.process_.root_.branches[0], Fork)
    assert fitted.card["by_family"]["r2"] > 0.9


def test_flat_trees_answer_as_scikit_learn_does():
    random = np.random.default_rng(0)
    table, targets, asked = random.random((200, 5)), random.random((200, 2)), random.random((50, 5))
    forest = ExtraTreesRegressor(10, random_state=0).fit(table, targets)
    assert Trees(forest).leaves(asked).mean(1) == pytest.approx(forest.predict(asked), abs=1e-3)


def test_a_batch_spreads_and_trades_promise_against_doubt():
    smiles = ["CCCCCCCCS", "CCCCCCCCCS", "c1ccc2[nH]nnc2c1", "OCC(O)CO", "NCCO"]
    efficiency, upper = np.array([70, 69, 64, 63, 60.0]), np.array([95, 94, 80, 66, 99.0])
    assert choose(smiles, efficiency, upper, np.zeros(5), 3) == [0, 4, 2]
