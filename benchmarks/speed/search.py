"""Structure search beside plain RDKit."""

import time

from benchmarks import made_up
from benchmarks.common import scratch, timed
from benchmarks.speed.timing import corrdb_web, milliseconds, signed_in

SUBSTRUCTURES = (
    "c1ccc2[nH]nnc2c1 NC(=S)N c1ccncc1 C#N OC(=O)c1ccccc1O C=NN [SX2H] P(=O)(O)O c1ccc2ncccc2c1 [NX4+]".split()
)


def search(programs, database):
    from rdkit import Chem, DataStructs
    from rdkit.Chem import rdFingerprintGenerator

    compounds, folder, session = made_up.compounds(100_015, seed=8), scratch(), signed_in()
    (folder / "rows.csv").write_text("smiles,efficiency\n" + "".join(f"{smiles},50\n" for smiles in compounds[15:]))
    timed("import", folder / "rows.csv", "--dataset", "compounds", "--approve", "--set", "metal=Fe")
    mols, morgan = (
        list(map(Chem.MolFromSmiles, compounds[15:])),
        rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024),
    )

    def scan(text):
        pattern = Chem.MolFromSmarts(text)
        return [mol.HasSubstructMatch(pattern) for mol in mols]

    def alike(smiles):
        return DataStructs.BulkTanimotoSimilarity(morgan.GetFingerprint(Chem.MolFromSmiles(smiles)), prints)

    prints, warming = morgan.GetFingerprints(mols), ["[Se]", "[Te]", "[Ge]", "[Sn]"]
    with corrdb_web() as address:
        ours = milliseconds(
            lambda text: session.get(f"{address}/api/v1/substances/", params={"substructure": text}),
            warming + SUBSTRUCTURES,
            warm=4,
        )
        yield "Substructure search, median ms", "a plain RDKit scan", milliseconds(scan, SUBSTRUCTURES, warm=0), ours
        ours = milliseconds(
            lambda smiles: session.get(f"{address}/api/v1/substances/", params={"similar": smiles}), compounds[:15]
        )
        start = time.perf_counter()
        morgan.GetFingerprints(mols)
        yield (
            "Similarity search, median ms",
            "a plain RDKit scan",
            1000 * (time.perf_counter() - start) + milliseconds(alike, compounds[:15]),
            ours,
        )
        yield "Similarity search, median ms", "RDKit on ready fingerprints", milliseconds(alike, compounds[:15]), ours
