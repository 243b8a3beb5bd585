import own_classes
import pytest

from ballplate_eval import run_benchmark
from ballplate_eval.benchmark import run, spreading


@pytest.mark.parametrize(("sensing", "episodes", "ticks"), [("position", 5, 60), ("camera", 1, 8)])
def test_workers_give_the_same_files_and_a_users_class_stays_here(
    tmp_path, monkeypatch, sensing, episodes, ticks
):
    here, simulate = set(), run.simulate
    monkeypatch.setattr(run, "simulate", lambda *a: here.add(a[0].controller) or simulate(*a))
    monkeypatch.setattr(spreading, "WORTHWHILE_TICKS", {sensing: 0})
    monkeypatch.setattr(spreading, "LANES", 3)
    monkeypatch.setattr(spreading, "available_cores", lambda: 2)
    controllers = {
        "plain": {"use": "pid"},
        "own": {"use": own_classes.Pd},
        "plan": {"use": "mpc"},
        "net": {"use": "residual"},
    }
    files = []
    for threads, expected in ((0, {"own"}), (1, set(controllers))):
        out, config = tmp_path / str(threads), {"episode": {"ticks": ticks}}
        options = {"out": out, "config": config, "sensing": sensing, "threads": threads}
        run_benchmark(controllers, "full_dr,lab", episodes, **options)
        assert here == expected
        kept = [out / "episodes.csv", *out.glob("signals/*"), *out.glob("traces/*")]
        files.append({each.relative_to(out): each.read_bytes() for each in kept})
    assert len(files[0]) == 1 + 8 + 12 and files[0] == files[1]
