from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.io import savemat

import gazeslam
from gazeslam.attention.images import write_image
from gazeslam.saliency.fixations import metrics
from gazeslam.saliency.tuning.evolution import evolve

QUICK = ("--model", "spectral", "--population", 6, "--generations", 3)


def test_scores_equal_pysaliencys():
    """The figures are what pysaliency 0.2.22 gives for these arrays."""
    random = np.random.default_rng(0)
    density = random.random((20, 30)) ** 3
    values = density + random.random((20, 30))
    rows, columns = np.divmod(random.choice(600, 25, replace=False, p=density.ravel() / density.sum()), 30)
    ours = [
        metrics.auc_judd(values, rows, columns),
        metrics.auc(values[rows, columns], values[3]),
        metrics.nss(values, values[rows, columns]),
        *(score(values, density) for score in (metrics.cc, metrics.sim, metrics.kl)),
    ]
    np.testing.assert_allclose(ours, [0.688104, 0.512667, 0.657102, 0.699784, 0.680954, 0.337308], atol=1e-6)


def test_a_flat_map_scores_chance():
    flat, places = np.zeros((60, 80)), np.arange(60)
    assert metrics.auc_judd(flat, places, places) == pytest.approx(0.5, abs=0.01)
    assert metrics.auc(flat[0], flat[1]) == 0.5
    assert metrics.nss(flat, flat[0]) == metrics.cc(flat, np.eye(60, 80)) == 0


def write_maps(viewings, images, name_map, name_points=None):
    masks = np.empty((1, len(viewings)), object)
    for number, (image, places) in enumerate(viewings, 1):
        mask = masks[0, number - 1] = np.zeros(image.shape[:2], np.uint8)
        mask[places[:, 1], places[:, 0]] = 255
        density = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 4.8)
        write_image(Path(images) / f"{number}.png", image)
        write_image(Path(name_map.format(number)), cv2.convertScaleAbs(density, alpha=255 / density.max()))
        if name_points:
            write_image(Path(name_points.format(number)), mask)
    return masks


def test_the_published_layouts_score_as_a_table_of_the_same_fixations(cli, dataset, viewings):
    write_maps(
        viewings, "mit/ALLSTIMULI", "mit/ALLFIXATIONMAPS/{}_fixMap.jpg", "mit/ALLFIXATIONMAPS/{}_fixPts.jpg"
    )
    toronto = "toronto/eyetrackingdata/fixdens"
    masks = write_maps(
        viewings, f"{toronto}/Original Image Set", toronto + "/Density Maps produced from raw data/d{}.jpg"
    )
    expected = cli("fixations", dataset, "--json").json
    assert expected["nss"] > 3 > expected["centre"]["nss"]
    without_points = cli("fixations", "toronto", "--json").json
    assert (without_points["nss"], without_points["cc"]) == (None, pytest.approx(expected["cc"], abs=0.01))
    assert "--objective cc" in cli("tune", "toronto").err
    savemat(f"{toronto}/origfixdata.mat", {"white": masks})
    for name in ("mit", "toronto"):
        scores = cli("fixations", name, "--json").json
        for key in ("images", "auc_judd", "shuffled_auc", "nss", "cc"):
            assert scores[key] == pytest.approx(expected[key], abs=0.01)


def test_faults_in_a_table_are_named_by_line(cli, dataset):
    table = dataset / "fixations.csv"
    table.write_text("image;x;y\n1.png;80;60\n1.png;900;60\n2;80;60\n")
    done = cli("fixations", dataset, "--json", "--out", "each.csv")
    assert done.json["images"] == len(Path("each.csv").read_text().splitlines()) - 1 == 2
    assert "line 3: left out 1" in done.err
    table.write_text("image,x,y\n1.png,80,60\n77.png,80,60\n")
    assert "line 3" in cli("fixations", dataset).err


def test_the_shipped_defaults_hold_their_scores_on_images_not_tuned_on(shared_data):
    blend, statistical = (
        gazeslam.score_fixations(shared_data("osie"), model, first="1126")
        for model in ("blend", "statistical")
    )
    assert blend["nss"] >= 2.15
    assert blend["shuffled_auc"] >= 0.77
    assert statistical["nss"] >= 1.45


def test_blend_holds_its_score_on_a_second_set(shared_data, tmp_path):
    gazeslam.score_fixations(shared_data("mit1003"), "blend", out=tmp_path / "each.csv")
    nss = np.genfromtxt(tmp_path / "each.csv", delimiter=",", names=True)["nss"]
    assert nss[2::3].mean() >= 1.7  # the pictures that training never saw


def test_evolution_finds_a_summit_and_never_loses_its_best():
    summit = np.linspace(0.1, 0.9, 6)
    history = list(evolve(lambda genes: -np.square(genes - summit).sum(axis=1), np.full(6, 0.5), 30, 40, 0))
    assert (np.diff([generation.best_fitness for generation in history]) >= 0).all()
    np.testing.assert_allclose(history[-1].best_genes, summit, atol=0.03)


def test_tuning_writes_settings_that_other_commands_use(cli, dataset):
    start = ("--set", "attention.spectral.fixation_blur=0.1", "--set", "attention.spectral.centre_sigma=0.3")
    alone, together = (
        cli("tune", dataset, *QUICK, *start, "--hold", "centre_sigma", "--jobs", jobs, "--json").json
        for jobs in (1, 2)
    )
    assert alone["settings"] == together["settings"]
    assert alone["settings"]["attention.spectral.centre_sigma"] == 0.3
    assert (alone["training"]["images"], alone["validation"]["images"]) == (5, 1)
    assert len({alone["out"], together["out"], alone["plot"], together["plot"]}) == 4
    assert Path(alone["plot"]).exists()
    before = cli("fixations", dataset, "--model", "spectral", *start, "--json").json
    after = cli("fixations", dataset, "--settings", alone["out"], "--json").json
    assert after["model"] == "spectral"
    assert after["nss"] > before["nss"] + 0.2
    assert gazeslam.load_scenario("room", gazeslam.read_settings(alone["out"])).attention.model == "spectral"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--model", "corners"), "no settings to tune"),
        (("--hold", "edgs"), "did you mean 'edges'"),
        (("--validation", 1), "validation share"),
        (("--first", "9"), "they run from 1 to 6"),
    ],
)
def test_bad_tuning_options_are_explained(cli, dataset, arguments, message):
    done = cli("tune", dataset, *arguments)
    assert (done.status, message in done.err) == (2, True)
