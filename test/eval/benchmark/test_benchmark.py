import csv
import shutil

import cv2
import PIL.Image
import pytest
from commands import ROOT, assert_same, config_file, episodes, finished, refuse, succeed

from ballplate_control.controllers.policy import SHIPPED
from ballplate_eval.benchmark.plan import make_plan
from ballplate_eval.benchmark.request import Request
from ballplate_eval.config import load_config, write_config
from ballplate_sim.domains import DOMAINS, SUITES

CONTROLLERS = ("--controllers", "pid,residual,mpc")


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return config_file(tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="module")
def run(config):
    out = config.parent / "run"
    domains = ("--domains", "lab,full_dr", "--episodes", 12)
    succeed("benchmark", "--out", out, "--config", config, *CONTROLLERS, *domains, "--threads", 2)
    return out


@pytest.mark.parametrize("lanes", [1, 2])
def test_results_do_not_depend_on_lanes_threads_or_other_cells(tmp_path, config, run, lanes):
    part = (
        "--domains",
        "full_dr,lab",
        "--seed",
        4,
        "--episodes",
        3,
        "--lanes",
        lanes,
        "--threads",
        1,
    )
    succeed("benchmark", "--out", tmp_path, "--config", config, *CONTROLLERS, *part)
    assert_same(episodes(tmp_path), episodes(run))


def test_a_run_holds_its_files_and_a_moved_one_rebuilds_its_report(tmp_path, run):
    assert finished(run)
    names = ("settled_rmse_m", "drop_rate", "rmse_m", "episode", "square", "training")
    assert {path.name for path in (run / "figures").iterdir()} == {
        f"{name}.{kind}" for name in names for kind in ("png", "pdf")
    }
    moved = shutil.copytree(
        run, tmp_path / "moved", ignore=shutil.ignore_patterns("summary.csv", "*.html", "figures")
    )
    succeed("report", moved)
    assert (moved / "summary.csv").read_bytes() == (run / "summary.csv").read_bytes()
    page = (moved / "report.html").read_text()
    assert page.count("data:image/png") == 6
    assert page.index("Over 2 domains") < page.index("all domains") < page.index("data:image")
    assert 'href="#full_dr__mpc"' in page
    assert 'id="full_dr__mpc"' in page
    assert "http" not in page.replace("http-equiv", "").split("data:image")[0]


def test_an_existing_folder_is_never_overwritten(run):
    before = (run / "episodes.csv").read_bytes()
    assert "already exists" in refuse("benchmark", "--out", run)
    assert (run / "episodes.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--domains moon", "unknown domain 'moon'; valid: standard, slippery"),
        ("--suite smooth", "valid: published, rough, all"),
        ("--suite rough --domains lab", "give one of them"),
        ("--controllers lqr", "valid: pid, pid_robust, residual, mpc"),
        ("--controllers nowhere:Thing", "'nowhere:Thing' cannot be loaded"),
        ("--reference star", "valid: circle, square, figure8, hold"),
        ("--reference gone.csv", "gone.csv: No such file"),
        ("--episodes 0", "episodes: should be greater"),
        ("--episodes 1000000000", "episodes: should be less"),
        ("--sensing sonar", "'position' or 'camera'"),
        ("--policy gone.npz", "gone.npz: No such file"),
        ("--controllers node", "goes with --node"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_is_written(tmp_path, arguments, message):
    assert message in refuse("benchmark", "--out", tmp_path / "run", *arguments.split())
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "domains: {lab: {dealy_s: 0.1}}",
            "domains.lab: unknown key 'dealy_s'; valid: gravity_scale",
        ),
        (
            "domains: {lab: {lag_s: [0.2, 0.1]}}",
            "domains.lab.lag_s: the range [0.2, 0.1] is reversed",
        ),
        ("domains: {lab: {delay_s: 100}}", "domains.lab.delay_s: 100 is outside the limits"),
        ("domains: {lab: {noise_m: .nan}}", "domains.lab.noise_m"),
        ("domains: {lab: {noise_m: [0,001, 0,002]}}", "a point for decimals"),
        ("domains: [lab]", "domains"),
        ("pid: {kp: 1}", "trained for pid.kp = 0.7"),
    ],
)
def test_a_bad_config_is_refused(tmp_path, text, message):
    assert message in refuse(
        "benchmark", "--out", tmp_path / "run", "--config", config_file(tmp_path, text)
    )


def test_domains_build_on_standard_and_a_written_config_reads_back(tmp_path):
    text = "domains: {standard: {lag_s: 0.1}, lab: {delay_s: 1e-1}, sticky: {noise_m: 0}, same: {}}\nmpc: {final: 7}"
    config = load_config(config_file(tmp_path, text))
    assert (config.domains["lab"].lag_s, config.domains["lab"].delay_s) == ((0.1, 0.1), (0.1, 0.1))
    assert (config.domains["sticky"].friction, config.domains["sticky"].noise_m) == (
        (0.9, 0.9),
        (0, 0),
    )
    write_config(tmp_path / "again.yaml", config)
    assert load_config(tmp_path / "again.yaml") == config


def test_odd_domain_names_stay_text(tmp_path):
    names = ["<b>", "=1+1", "../x", "$\\frac$", "[red]", "'a"]
    text = "episode: {ticks: 20}\ndomains:\n" + "".join(
        f'  "{name}": {{}}\n'.replace("\\", "\\\\") for name in names
    )
    out, config = tmp_path / "deep" / "run", config_file(tmp_path, text)
    chosen = ("--domains", ",".join(names), "--episodes", 1, "--controllers", "pid")
    assert "[red]" in succeed("benchmark", "--out", out, "--config", config, *chosen)
    assert [path.name for path in out.parent.iterdir()] == ["run"]
    assert len(list((out / "traces").iterdir())) == len(names) + 1
    assert [domain for domain, _, _ in episodes(out)] == names
    assert "'=1+1" in [row[0] for row in csv.reader((out / "summary.csv").read_text().splitlines())]
    assert "&lt;b&gt;" in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Raises", "raised ZeroDivisionError"),
        ("Nan", "returned NaN"),
        ("Flat", "returned shape (3,)"),
    ],
)
def test_a_failing_controller_is_named_and_the_others_are_kept(tmp_path, config, name, message):
    chosen = ("--controllers", f"faulty:{name},pid", "--domains", "standard", "--episodes", 2)
    assert f"'faulty:{name}' {message}" in refuse(
        "benchmark", "--out", tmp_path, "--config", config, *chosen
    )
    assert set(episodes(tmp_path)) == {("standard", "pid", 0), ("standard", "pid", 1)}
    assert message in (tmp_path / "report.html").read_text()
    assert not finished(tmp_path)


def test_the_examples_run_with_several_policies_waypoints_and_pushes(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    copy = shutil.copy(SHIPPED, tmp_path / "mine.npz")
    succeed(
        *(
            "benchmark",
            "--out",
            tmp_path / "run",
            "--config",
            "examples/my_lab.yaml",
            "--episodes",
            1,
        ),
        *(
            "--controllers",
            "residual,examples.my_controller:MyController,faulty:Level",
            "--domains",
            "pushed",
        ),
        *("--policy", "shipped", "--policy", copy, "--reference", "examples/triangle.csv"),
    )
    shipped, mine, own, level = episodes(tmp_path / "run").values()
    assert (shipped["controller"], mine["controller"]) == ("residual@shipped", "residual@mine")
    assert shipped["rmse_m"] == mine["rmse_m"] < own["rmse_m"] < 0.04 < level["rmse_m"]
    assert 0 < shipped["recovery_s"] < 4


def test_pixels_in_the_loop_track_as_well_as_positions(tmp_path):
    config = config_file(tmp_path, "episode: {ticks: 210}")
    common = (
        "--config",
        config,
        "--controllers",
        "residual",
        "--domains",
        "lab",
        "--episodes",
        1,
    )
    for sensing in ("camera", "position"):
        succeed("benchmark", "--out", tmp_path / sensing, "--sensing", sensing, *common)
    (camera,), (position,) = (episodes(tmp_path / name).values() for name in ("camera", "position"))
    assert 0 < abs(camera["settled_rmse_m"] / position["settled_rmse_m"] - 1) < 0.2


def test_replay_renders_the_controllers_side_by_side(tmp_path, run):
    succeed(
        "replay",
        run,
        "--domain",
        "full_dr",
        "--seed",
        3,
        "--seconds",
        0.4,
        "--out",
        tmp_path / "a.gif",
    )
    with PIL.Image.open(tmp_path / "a.gif") as image:
        assert (image.size, image.n_frames) == ((3 * 440, 362), 6)
    succeed("replay", "--controllers", "pid", "--seconds", 0.2, "--out", tmp_path / "a.mp4")
    video = cv2.VideoCapture(str(tmp_path / "a.mp4"))
    assert int(video.get(cv2.CAP_PROP_FOURCC)).to_bytes(4, "little") in (b"avc1", b"h264")
    frames = list(iter(lambda: (picture := video.read()[1]) is not None and [picture], False))
    succeed("replay", "--controllers", "pid", "--seconds", 5 / 30, "--out", tmp_path / "a.png")
    still = cv2.imread(str(tmp_path / "a.png"))
    assert (len(frames), still.shape) == (6, (528, 640, 3))
    assert cv2.absdiff(frames[5][0], still).mean() < 3
    assert ".mp4" in refuse("replay", run, "--out", tmp_path / "a.webp")
    assert "seeds 0 to 11" in refuse("replay", run, "--seed", 12, "--out", tmp_path / "b.gif")
    assert "already exists" in refuse("replay", run, "--out", tmp_path / "a.gif")


@pytest.mark.parametrize(
    ("suite", "expected"),
    [("", [*SUITES["published"], "mine"]), ("rough", SUITES["rough"]), ("all", [*DOMAINS, "mine"])],
)
def test_a_suite_picks_the_domains(tmp_path, suite, expected):
    config = str(config_file(tmp_path, "domains: {mine: {}, standard: {noise_m: 0}}"))
    assert make_plan(Request.of(suite=suite, config=config))[0].domains == expected
