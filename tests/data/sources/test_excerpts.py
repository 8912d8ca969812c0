"""The readers and the class rule on excerpts of the official files."""

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from hypothesis import given
from hypothesis import strategies as st

from benchmark.data.sources import barchi, gz1, gz2, gz2_five, skyserver
from benchmark.data.sources.gz2_class import gz2_class
from benchmark.errors import UserError


@pytest.fixture
def formats(real_data):
    return real_data / "formats"


@pytest.mark.parametrize("name", ["gz2_hart16.csv", "gz2_hart16_with_asset_id.csv"])
def test_hart_table_and_the_class_rule(formats, name):
    official = pd.read_csv(formats / name, dtype={"dr7objid": str})
    assert list(gz2_class(official.filter(like="_debiased"))) == list(official["gz2_class"])
    ours = gz2.read_labels(formats / name)
    assert ours[["id", "label"]].values.tolist() == official[["dr7objid", "gz2_class"]].values.tolist()


def test_ties_follow_the_published_rule():
    ties = np.zeros((4, 37))
    ties[1:3, 1] = ties[2, 4] = ties[3, 2] = 1
    assert list(gz2_class(ties)) == ["Er(r)", "Ser(r)", "Sd(r)", "A"]


@given(st.lists(st.sampled_from([0, 0.25, 0.5, 1]), min_size=37, max_size=37))
def test_any_votes_give_a_well_formed_class(votes):
    pattern = r"A|(E[ric]|Se[rbn]|SB?[abcd]([1234+?][tml])?)(\([rldiomu]\))?"
    assert pd.Series(gz2_class([votes])).str.fullmatch(pattern).all()


def test_gz1_table(formats):
    official = pd.read_csv(formats / "gz1_table2.csv", dtype={"OBJID": str})
    ours = gz1.read_labels(formats / "gz1_table2.csv")
    assert list(ours["id"]) == list(official["OBJID"])
    flags = official[["SPIRAL", "ELLIPTICAL", "UNCERTAIN"]].idxmax(axis=1).str.lower()
    assert list(ours["label"].fillna("uncertain")) == list(flags)
    positions = SkyCoord(list(official["RA"]), list(official["DEC"]), unit=("hourangle", "deg"))
    np.testing.assert_allclose(ours[["ra", "dec"]].T, [positions.ra.deg, positions.dec.deg], atol=1e-6)


def test_file_name_mapping(formats):
    official = pd.read_csv(formats / "gz2_filename_mapping.csv", dtype=str)
    ours = gz2.read_mapping(formats / "gz2_filename_mapping.csv")
    assert ours.values.tolist() == official[["objid", "asset_id"]].values.tolist()


def test_kaggle_votes_give_the_benchmarks_labels(formats, real_data, tmp_path):
    with pytest.raises(UserError, match=r"Class4\.1"):  # the excerpt lacks the question about arms
        gz2_five.read_labels(formats / "kaggle_votes.csv")
    votes = pd.read_csv(formats / "kaggle_votes.csv")
    votes.assign(**{"Class4.1": votes["Class2.2"]}).to_csv(tmp_path / "votes.csv", index=False)
    known = pd.read_csv(real_data / "gz2_five" / "catalog.csv", dtype=str)
    both = gz2_five.read_labels(tmp_path / "votes.csv").merge(known, on="id")
    assert both["label_y"].nunique() == 5
    assert list(both["label_x"]) == list(both["label_y"])


def test_barchi_catalogue(formats, tmp_path):
    official = pd.read_csv(formats / "barchi_catalog_columns.csv", index_col=0)
    official.to_csv(tmp_path / "catalogue.csv", index_label="dr7objid")  # the excerpt has no ids
    ours, columns = barchi.read_metrics(tmp_path / "catalogue.csv"), ["K", "C", "A", "S", "G2", "H"]
    expected = official[[*columns, "TType"]]
    np.testing.assert_allclose(ours[[*columns, "t_type"]], expected.where(expected > -9999))


def test_dr7_radii_give_the_authors_k(formats):
    galaxy = skyserver.read_properties(formats / "barchi_k_example.csv").iloc[0]
    assert (galaxy["id"], galaxy["redshift"]) == ("587739827675922452", 0.0353841)
    assert (2 * galaxy["petro_r50"] / galaxy["seeing"]) ** 2 == pytest.approx(199.795, abs=1e-3)
    official = pd.read_csv(formats / "dr7_radius_seeing.csv").drop_duplicates("photoobjId")
    ours = skyserver.read_properties(formats / "dr7_radius_seeing.csv")
    np.testing.assert_allclose(ours[["petro_r50", "seeing"]], official[["petroR50_r", "seeing_r"]])


def test_skyserver_reply(formats, tmp_path):
    reply = (formats / "skyserver_reply.csv").read_text()
    (tmp_path / "reply.csv").write_text(reply.replace("objid8", "dr7objid"))  # the id that our query selects
    expected = dict.fromkeys(line.split(",")[1] for line in reply.splitlines()[2:])
    assert list(skyserver.read_properties(tmp_path / "reply.csv")["id"]) == list(expected)
