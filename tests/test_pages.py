import re

from datasets.models import Measurement
from tests.conftest import FILES
from tests.made_up import ROW


def test_the_search_box_takes_a_name_a_cas_number_or_a_smiles(load, curator):
    load(FILES / "clean.csv")
    home = f"/substances/{Measurement.objects.first().substance_id}/"
    assert [curator.get("/search/", {"q": text}).url for text in ("BTA", "95-14-7", "c1ccc2n[nH]nc2c1")] == [home] * 3
    assert len(curator.get("/search/", {"q": "benzo"}).context["named"]) == 2
    assert "Predict how it would do" in curator.get("/search/", {"q": "Cc1ccc2[nH]nnc2c1"}).text


def test_a_view_says_what_it_left_out_and_counts_facets_without_their_own_choice(load, curator):
    load([ROW, ROW | {"alloy": "AZ31", "ph": "7"}, ROW | {"alloy": "AZ31", "electrolyte": ""}])
    view = curator.get("/explore/", {"ph_min": "5", "alloy": "az 31"})
    assert (view.context["count"], "1 more row is left out because this is unknown: pH" in view.text) == (1, True)
    facets = {one["name"]: one["first"] for one in curator.get("/explore/", {"alloy": "az 31"}).context["facets"]}
    assert (facets["alloy"], facets["metal"]) == ([("AZ31", 2, True), ("mild steel", 1, False)], [("Mg", 2, False)])
    assert "Enter a number" in curator.get("/explore/", {"ph_min": "acid"}).text


def test_the_ranking_weighs_evidence_and_one_accelerator_flattens_nothing(load, curator):
    steady = [ROW | {"efficiency": value, "reference": f"Paper {value}"} for value in (88, 90, 92, 94, -4834)]
    load(
        [
            *steady,
            *(
                ROW | {"name": "", "smiles": "C" * n + "S", "efficiency": value}
                for n, value in enumerate((99, 20, 30, 40), 1)
            ),
        ]
    )
    load(steady[:2], dataset="copy")
    (_, first), (_, second), *_ = curator.get("/explore/").context["standings"]
    assert (first.median, first.tests, first.sources, second.median) == (90, 5, 5, 99)
    plot = curator.get("/explore/", {"view": "plots"}).context["charts"][0]
    assert (plot["y"]["ticks"][0][1], plot["note"][-7:]) == ("−100", "1 here.")


def test_an_empty_installation_says_what_to_do(client, db):
    assert "corrdb fetch" in client.get("/").text
    assert "corrdb train public" in client.get("/predict/", {"q": "CCS"}).text
    assert client.get("/screen/").url.startswith("/sign-in/")
    assert re.fullmatch("default-src .self.(?!.*unsafe).*", client.get("/").headers["Content-Security-Policy"])


def test_without_the_sketcher_the_page_says_how_to_get_it(client, db, monkeypatch):
    monkeypatch.setattr("modeling.pages.predicting.finders.find", lambda path: None)
    assert "Install npm" in client.get("/predict/").text


def test_a_user_signs_in_changes_their_password_and_manages_tokens(client, user, api):
    reader = user("Reader")
    reader.set_password("the old one")
    reader.save()
    assert client.post("/sign-in/", {"username": "reader", "password": "the old one"}).url == "/"
    client.post(
        "/account/password/",
        {"old_password": "the old one", "new_password1": "a better one", "new_password2": "a better one"},
    )
    reader.refresh_from_db()
    assert reader.check_password("a better one")
    token = re.search(r"again: <code>(\w+)", client.post("/account/", {"create": ""}).text)[1]
    assert api().get("/api/v1/tokens/", HTTP_AUTHORIZATION=f"Token {token}").json()["count"] == 1
    client.post("/account/", {"revoke": token[:15]})
    assert api().get("/api/v1/tokens/", HTTP_AUTHORIZATION=f"Token {token}").status_code == 401
