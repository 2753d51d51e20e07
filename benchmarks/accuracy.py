"""The default recipe beside plain forests, on the same folds, for compounds or papers that none has seen.

Each outer fold trains, tunes and calibrates from nothing, and is answered by the code that answers users.
"""

import argparse
from functools import cache

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import Descriptors
from sklearn.ensemble import RandomForestRegressor

from benchmarks.common import install, print_table, training_data
from modeling.answers import answer_batch
from modeling.learning import scores
from modeling.learning.blend import Blend
from modeling.learning.calibration import Estimates
from modeling.learning.fitting import fit
from modeling.learning.validation import FOLDS, folds_of, pick

SEEDS = [101, 102, 103, 104, 105]  # The recipe was developed on seeds 0 to 3.
COLLECTIONS = ["datacortech", "cordata", "excorr"]
SCORES = ["r2", "auc", "panel_rho", "accelerators", "width", "coverage_clipped", "coverage"]
ANSWERS = ["predicted_efficiency", "lower", "upper", "probability", "probability_accelerator"]


@cache
def rdkit_descriptors(smiles):
    return np.clip(
        np.nan_to_num(list(Descriptors.CalcMolDescriptors(Chem.MolFromSmiles(smiles), 0).values())), -1e6, 1e6
    )


def tables(cases):
    conditions = pd.DataFrame([case.conditions._asdict() | {"dose": case.concentration_mol_l} for case in cases])
    every = pd.get_dummies(conditions.dropna(axis=1, how="all")).to_numpy(float)
    structure = np.array([rdkit_descriptors(case.smiles) for case in cases])
    return {
        "conditions only": every,
        "forest, descriptors and pH category": np.hstack([structure, pd.get_dummies(conditions.ph_category)]),
        "forest, descriptors and all conditions": np.hstack([structure, every]),
    }


def forest(table, efficiency, test, seed):
    """Learns both the clipped efficiency and who accelerates, so that it is at its best on each score."""
    targets = np.column_stack([np.clip(efficiency, 0, 100), 30 * (efficiency < 0)])
    trees = RandomForestRegressor(100, max_features=1 / 3, min_samples_leaf=2, random_state=seed, n_jobs=-1)
    mean, accelerator = trees.fit(table[~test], targets[~test]).predict(table[test]).T
    return [mean, mean, mean, mean / 140, accelerator]


def alone(cases, efficiency, test, seed):
    return served(
        fit(Blend(seed), pick(cases, ~test), efficiency[~test], full_card=False).predictor, cases, efficiency, test
    )


@cache
def pooled_predictor(seed, fold):
    cases, efficiency = training_data(*COLLECTIONS)
    train = folds_of([case.family for case in cases], seed) != fold
    return fit(Blend(seed), pick(cases, train), efficiency[train], full_card=False).predictor


def pooled(cases, efficiency, test, seed):
    """As the model `all` does: from every collection, less the families of the test fold."""
    (fold,) = set(folds_of([case.family for case in pick(cases, test)], seed))
    return served(pooled_predictor(seed, fold), cases, efficiency, test)


def served(predictor, cases, efficiency, test):
    answers = pd.DataFrame(answer_batch(predictor, pick(cases, test)))[ANSWERS].astype(float)
    # A metal that the training rows lack gets no number. Score that as the training mean with the whole range.
    refusal = [np.clip(efficiency[~test], 0, 100).mean(), 0, 100, np.mean(efficiency[~test] > 70), 0]
    return answers.fillna(dict(zip(ANSWERS, refusal, strict=True))).to_numpy().T


def evaluate(method, inputs, cases, efficiency, by, seeds):
    results = []
    for seed in seeds:
        folds, answers = folds_of([getattr(case, by) for case in cases], seed), np.zeros((5, len(cases)))
        for fold in range(FOLDS):
            answers[:, folds == fold] = method(inputs, efficiency, folds == fold, seed)
        estimates, magnesium = Estimates(*answers), np.array([case.conditions.metal == "Mg" for case in cases])
        accelerators = scores.auc(efficiency[magnesium] < 0, estimates.accelerator[magnesium])
        results.append(scores.score(cases, efficiency, estimates) | {"accelerators": accelerators})
    means = pd.DataFrame(results)[SCORES].astype(float).mean()
    return [
        None if np.isnan(value) or (method is forest and place > 3) else float(value)
        for place, value in enumerate(means)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    seeds = parser.parse_args().seeds
    install(*COLLECTIONS)
    for slug, by in [("datacortech", "family"), ("cordata", "family"), ("excorr", "family"), ("excorr", "paper")]:
        cases, efficiency = training_data(slug)
        methods = [(name, forest, table) for name, table in tables(cases).items()] + [("corrdb", alone, cases)]
        if by == "family":  # Two collections name no papers, so pooling would bring a held-out paper back in.
            methods.append(("corrdb, on all collections", pooled, cases))
        rows = [[name, *evaluate(method, inputs, cases, efficiency, by, seeds)] for name, method, inputs in methods]
        print_table([f"{slug}, by {by}", *SCORES], rows)


if __name__ == "__main__":
    main()
