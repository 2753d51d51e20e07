import hashlib
import http.server
import io
import json
import threading
import zipfile

import pytest
from chemicals.identifiers import search_chemical
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from datasets import searching
from datasets.chemistry.names import is_code
from datasets.chemistry.patterns import read_pattern
from datasets.chemistry.structures import read_structure
from datasets.inhibitors import inhibitors
from datasets.models import Alloy, Dataset, Flag, Import, Measurement, Source, Substance
from tests.made_up import ROW, from_csv, measurements

V1 = "/api/v1/"
THIOL, THIONE = "Sc1nc2ccccc2s1", "S=c1[nH]c2ccccc2s1"


@pytest.fixture
def crossref(settings):
    """A stand-in on loopback that knows one made-up paper."""
    work = {
        "title": ["A <i>made-up</i> study"],
        "author": [{"family": "Nobody"}],
        "issued": {"date-parts": [[2020]]},
        "container-title": ["No Journal"],
    }

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/works/10.0000%2Fmade-up" else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"message": work}).encode())

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    settings.CORRDB_CROSSREF_URL = f"http://127.0.0.1:{server.server_port}"
    yield server
    server.shutdown()


def test_the_vocabulary_agrees_with_an_independent_source():
    assert len(inhibitors()) > 150
    for one in inhibitors():
        assert read_structure(search_chemical(one.cas).smiles).inchikey == read_structure(one.smiles).inchikey, one
        assert {search_chemical(name).CASs for name in one.spellings if not is_code(name)} == {one.cas}, one


def test_names_find_their_substance_and_an_unknown_one_is_never_guessed(load, api):
    load([ROW | {"smiles": "", "name": name} for name in ("BTA", "1H-Benzotriazole", "95-14-7", "benzotriazol")])
    *known, unknown = Measurement.objects.all()
    assert {row.substance.name for row in known} == {"benzotriazole"}
    assert (unknown.substance.smiles, unknown.flags.get().kind) == ("", "no-structure")
    api("Curator").patch(f"{V1}substances/{known[0].substance_id}/", {"synonyms": ["Cobratec"]})
    load([ROW | {"smiles": "", "name": "cobratec", "efficiency": "1.7"}])
    assert Measurement.objects.last().substance == known[0].substance


def test_the_queue_puts_first_what_most_needs_eyes(load, corrdb, file, api, curator):
    load([ROW | {"reference": "Paper A"}, ROW | {"name": "Mystery", "smiles": "CCS"}])
    submitted = {
        "": {"smiles": "CCCO", "name": ""},
        "implausible": {"concentration": "10 M"},
        "disagreement": {"reference": "Paper B", "efficiency": "12"},
        "two-structures": {"name": "Mystery", "smiles": "CCCS"},
        "duplicate": {"efficiency": "88.2"},
        "readings": {"ph": "3", "blank_reading": "10.5", "inhibited_reading": "5.25", "reading_kind": "rate"},
        "wrong-structure": {"name": "benzotriazole", "smiles": "CCN"},
        "above-100": {"efficiency": "155"},
    }
    corrdb("import", file([ROW | change | {"notes": kind} for kind, change in submitted.items()]), "--dataset", "lab")
    assert [row["notes"] for row in api("Curator").get(f"{V1}measurements/queue/").json()["results"]] == list(
        submitted
    )[::-1]
    assert [row.notes for row in curator.get("/admin/datasets/queued/").context["cl"].result_list] == list(submitted)[
        ::-1
    ]
    assert list(Flag.objects.values_list("kind", flat=True)) == list(
        Flag.objects.values_list("measurement__notes", flat=True)
    )
    assert (
        api("Contributor").get(f"{V1}measurements/queue/").status_code,
        api("Reader").get(f"{V1}flags/").json()["count"],
    ) == (403, 0)


def test_a_row_far_from_its_prediction_is_flagged_and_lists_what_used_it(load, corrdb, api):
    load([*measurements(), ROW | {"name": "", "smiles": "CCCCCCCS", "efficiency": "-80"}])
    corrdb("train", "all")
    row = Flag.objects.get(kind="outlier", measurement__efficiency=-80).measurement
    assert Flag.objects.count() < 4
    assert "Nothing has changed" in corrdb("train", "all").err
    assert [use["versions"] for use in api("Reader").get(f"{V1}measurements/{row.uuid}/used-by/").json()] == [["all:1"]]
    assert "No structure is known" in api("Reader").post(f"{V1}predictions/", {"name": "benzotriazol"}).json()["error"]
    assert (
        corrdb("predict", "all", "62-56-6").rows[0]["lower"]
        == corrdb("predict", "all", "thiourea").rows[0]["lower"]
        != ""
    )


def test_history_says_who_what_and_why_and_can_be_reverted(load, api, corrdb):
    load([ROW])
    curator, before, address = (
        api("Curator"),
        corrdb("export").rows,
        f"{V1}measurements/{Measurement.objects.get().uuid}/",
    )
    curator.patch(address, {"efficiency": 155, "alloy": "X70", "reason": "Misread"})
    latest, first = curator.get(f"{address}history/").json()
    assert (latest["by"], latest["reason"], first["reason"][:13]) == ("curator", "Misread", "Imported from")
    assert {"field": "alloy", "before": "mild steel (Fe)", "after": "X70 (Fe)"} in latest["changes"]
    assert [
        api("Reader").post(f"{address}revert/", {"change": first["id"]}).status_code,
        api().get(f"{address}history/").status_code,
    ] == [403, 404]
    assert curator.post(f"{address}revert/", {"change": first["id"]}).status_code == 204
    assert (corrdb("export").rows, len(curator.get(f"{address}history/").json())) == (before, 3)

    curator.patch(f"{V1}datasets/lab/", {"name": "Renamed", "reason": "Clearer"})
    curator.post(f"{V1}datasets/lab/revert/", {"change": curator.get(f"{V1}datasets/lab/history/").json()[-1]["id"]})
    assert Dataset.objects.get().name == "lab"


def test_merging_moves_rows_keeps_names_and_holds_for_later_imports(load, api):
    twin = ROW | {
        "name": "Sulfourea",
        "smiles": "",
        "alloy": "Soft steel",
        "reference": "Nobody 2020",
        "concentration": "76.124 ppm",
    }
    load([ROW | {"doi": "10.0000/made-up"}, twin])
    kept, other = Measurement.objects.all()
    for kind in ("substance", "alloy", "source"):
        wish = {"others": [getattr(other, f"{kind}_id")], "reason": "The same"}
        assert api("Curator").post(f"{V1}{kind}s/{getattr(kept, f'{kind}_id')}/merge/", wish).json() == {"changed": 1}
    load([twin | {"efficiency": "50"}])
    assert set(Measurement.objects.values_list("substance", "alloy", "source")) == {
        (kept.substance_id, kept.alloy_id, kept.source_id)
    }
    assert Measurement.objects.get(pk=other.pk).concentration_mol_l == pytest.approx(0.001)
    assert (
        Source.objects.get(pk=kept.source_id).reference,
        api("Curator").get(f"{V1}substances/").json()["count"],
    ) == ("Nobody 2020", 1)
    assert other.history.latest().source_id == kept.source_id
    wish = {"others": [Alloy.objects.get(designation="AZ31").pk], "reason": "Wrong"}
    assert api("Curator").post(f"{V1}alloys/{kept.alloy_id}/merge/", wish).status_code == 400


def test_structure_search_combines_with_other_filters(load, api, curator):
    load(
        [
            ROW | {"name": "", "smiles": s, "alloy": a}
            for s, a in [(THIOL, "AZ31"), ("Cc1ccc2[nH]c(=S)sc2c1", "X70"), ("CCS", "AZ31")]
        ]
    )

    def count(**query):
        return api("Reader").get(f"{V1}measurements/", query).json()["count"]

    assert [
        count(smiles=THIONE),
        count(substructure=THIOL),
        count(substructure=THIONE),
        count(substructure="[SX2H][CX4]"),
    ] == [1, 2, 2, 1]
    assert [
        count(substructure=THIOL, metal="Fe"),
        count(similar=THIONE, similarity=0.4),
        count(similar=THIONE, similarity=1),
    ] == [1, 2, 1]
    assert api("Reader").get(f"{V1}substances/", {"substructure": "C("}).status_code == 400
    assert api().get(f"{V1}substances/", {"substructure": "C"}).json()["count"] == 0
    listed = curator.get(
        "/admin/datasets/measurement/", {"structure": THIONE, "match": "substructure", "alloy__metal__exact": "Mg"}
    )
    assert listed.context["cl"].result_count == 1


def test_the_screen_drops_nothing_that_a_plain_scan_finds(load):
    load([ROW | {"name": "", "smiles": one.smiles} for one in inhibitors()])
    mols = {substance.pk: Chem.MolFromSmiles(substance.smiles) for substance in Substance.objects.all()}

    @given(
        st.sampled_from(
            [one.smiles for one in inhibitors()] + ["[#7]~[#7]", "c[OH]", "Cr", "S", "halogen", "[R2]", "C(=O)[O,N]"]
        )
    )
    def check(text):
        found = Substance.objects.filter(searching.matching("pk", "substructure", text)).values_list("pk", flat=True)
        assert set(found) == {pk for pk, mol in mols.items() if read_pattern(text).occurs_in(mol)} != set()

    check()


@pytest.mark.parametrize(
    ("group", "holders"),
    [
        ("C#N", {"CC#N"}),
        ("C=NO", {"CC=NO"}),
        ("N=C(N)S", {"NC(N)=S"}),
        ("CC(=O)CC(C)=O", {"CC(=O)C=C(C)O"}),
    ],
)
def test_a_group_is_found_in_its_tautomers_and_in_nothing_else(load, api, group, holders):
    drawn = ["CC#N", "CC=NO", "CC[N+](=O)[O-]", "NC(N)=S", "CC(=O)C=C(C)O"]
    load([ROW | {"name": "", "smiles": smiles} for smiles in drawn])
    found = api("Reader").get(f"{V1}substances/", {"substructure": group}).json()["results"]
    assert {one["smiles"] for one in found} == holders


def test_a_release_is_numbered_checksummed_and_frozen(load, api, work):
    load([ROW | {"reference": "Made-up paper"}])
    Dataset.objects.update(licence="CC0")
    for rows in ([], [ROW | {"efficiency": "50"}]):
        rows and load(rows)
        api("Curator").post(f"{V1}releases/", {"dataset": "lab"})
        work()
    second, first = api("Reader").get(f"{V1}releases/").json()["results"]
    assert [(one["number"], one["rows"]) for one in (first, second)] == [(1, 1), (2, 2)]
    data = api("Reader").get(f"{V1}releases/{first['id']}/download/").content
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert hashlib.sha256(data).hexdigest() == first["checksum"]
    sums = dict(line.split()[::-1] for line in archive.read("SHA256SUMS").decode().splitlines())
    assert sums == {
        name: hashlib.sha256(archive.read(name)).hexdigest() for name in archive.namelist() if name != "SHA256SUMS"
    }
    package = json.loads(archive.read("datapackage.json"))
    assert (package["licenses"][0]["title"], from_csv(archive.read("sources.csv").decode())[0]["reference"]) == (
        "CC0",
        "Made-up paper",
    )
    assert api().get(f"{V1}releases/{first['id']}/download/").status_code == 404


def test_an_import_is_previewed_run_withdrawn_and_brought_in_again(api, work):
    curator, rows = api("Curator"), [{"Stoff": "thiourea", "efficiency": 80, "concentration": "76.124 ppm"}]
    choices = {"dataset": "lab", "mapping": {"Stoff": "name"}, "shared": {"alloy": "AZ31"}, "approve": True}
    address = f"{V1}imports/{curator.post(f'{V1}imports/', choices | {'rows': rows, 'dry_run': True}).json()['id']}/"
    (line,) = work()[0].result["preview"]
    assert (line["status"], line["smiles"], line["concentration_mol_l"]) == ("new", "NC(N)=S", pytest.approx(0.001))
    curator.post(f"{address}run/", choices)
    work()
    assert curator.post(f"{address}run/", choices).status_code == 409
    assert json.loads(curator.get(f"{address}file/").content) == rows
    assert curator.post(f"{address}withdraw/", {"reason": "Wrong alloy"}).json() == {"changed": 1}
    curator.post(f"{V1}imports/", choices | {"rows": rows})
    work()
    assert list(Measurement.objects.values_list("state", flat=True)) == ["withdrawn", "approved"]


def test_a_paper_is_entered_as_a_grid_with_its_citation_from_crossref(curator, crossref, work):
    def grid(*lines):
        cells = {f"form-{n}-{name}": value for n, line in enumerate(lines) for name, value in line.items()}
        return cells | {"form-TOTAL_FORMS": 5, "form-INITIAL_FORMS": 0}

    paper = {
        "dataset": "lab",
        "doi": "10.0000/made-up",
        "alloy": "mild steel",
        "electrolyte": "1 M HCl",
        "reading_kind": "current",
    }
    lines = [
        {"name": "thiourea", "concentration": "1 mM", "efficiency": "0.9"},
        {},
        {"concentration": "2", "blank_reading": "200", "inhibited_reading": "50"},
    ]
    address = "/admin/datasets/import/paper/"
    assert b"Nobody, A made-up study" in curator.post(address, paper | grid() | {"look_up": 1}).content
    assert [list(errors) for errors in curator.post(address, paper | grid(*lines)).context["grid"].errors] == [
        [],
        [],
        ["concentration"],
        [],
        [],
    ]
    lines[2]["concentration"] = "2 mM"
    curator.post(address, paper | grid(*lines))
    work()
    assert list(Measurement.objects.values_list("name", "efficiency", "source__year")) == [
        ("thiourea", 0.9, 2020),
        ("thiourea", 75, 2020),
    ]


def test_a_doi_is_kept_when_crossref_has_no_answer(api, crossref):
    assert api("Curator").post(f"{V1}sources/", {"doi": "10.0000/made-up"}).json()["journal"] == "No Journal"
    assert api("Curator").post(f"{V1}sources/", {"doi": "10.0000/other"}).json()["reference"] == ""
    assert "does not know" in api("Curator").get(f"{V1}sources/crossref/?doi=10.0000/other").json()["detail"]


def test_the_drugs_workbook_imports_with_mapping_alone_and_its_faults_have_cells(curator, mirror, work):
    upload = SimpleUploadedFile("drugs.xlsx", (mirror / "2022_drugs_perez_dataset2.xlsx").read_bytes())
    address = curator.post("/admin/datasets/import/add/", {"dataset": "drugs", "file": upload}).url
    form = curator.get(address).context["form"]
    choices = {name: form[name].value() or "" for name in form.fields}
    curator.post(address, choices | {"shared_metal": "Fe", "skip_invalid": "on", "import": 1})
    report = work()[0].result
    faults = [error for error in report["errors"] if "no result" not in error["message"]]
    assert report["new"] + report["invalid"] == report["rows"] == 260
    assert report["new"] == Measurement.objects.count() > 60
    assert all(error["cell"].endswith(str(error["row"])) for error in report["errors"])
    assert {error["cell"][0] for error in faults if "is a date" in error["message"]} == {"D"}
    assert {error["cell"][0] for error in faults if "has a space" in error["message"]} == {"L"}
    assert len(from_csv(Import.objects.get().bad_rows.read().decode())) == report["invalid"]
