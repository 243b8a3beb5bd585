"""Controllers by name, with parameters."""

import re

import numpy as np
import pytest
from analytic import RIG, closed_loop, tick_at
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control import Balancer, UserError
from ballplate_control.controllers.factory import blueprint, make_controller
from ballplate_control.controllers.switch import Switch
from ballplate_control.graphs.graph import check_controller_name
from ballplate_control.rig import load_rig


def rig_with(tmp_path, entries):
    (tmp_path / "rig.yaml").write_text(f"controllers: {{{entries}}}")
    return load_rig(tmp_path / "rig.yaml")


@pytest.mark.parametrize(
    ("use", "key"), [("pid_robust", "kp"), ("mpc", "final"), ("residual", "scale")]
)
def test_a_name_is_the_built_in_with_that_setting(tmp_path, use, key):
    named = rig_with(tmp_path, f"a: {{use: {use}, {key}: 0.9}}, b: {{use: a, {key}: 5e-1}}")
    _, found = closed_loop(make_controller("b", named, 2).step, range(2), 40)
    changed = make_controller(use, RIG.changed({use: {key: 0.5}}), 2)
    assert (found == closed_loop(changed.step, range(2), 40)[1]).all()


def test_a_class_gets_its_keywords_with_their_types(tmp_path):
    rig = rig_with(tmp_path, 'a: {use: "own_classes:Pd", kp: 1e-1, wait: 1}')
    assert blueprint("a", rig).parameters == {"kp": 0.1, "kd": 0.45, "wait": 1, "label": "pd"}
    balancer = Balancer("a", tmp_path / "rig.yaml")
    commands = [balancer.step([0.1, 0], [0, 0], [0, 0])[0, 0] for _ in range(2)]
    assert commands == pytest.approx([0, -0.0101])


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("a: {use: pid, kpp: 1}", "controllers.a: unknown parameter 'kpp'; valid: kp, ki"),
        ("a: {use: pid, kp: -1}", "kp: should be greater"),
        ("a: {use: pid, base: mpc}", "unknown parameter 'base'"),
        ("pid: {use: mpc}", "clashes with the built-in 'pid'"),
        ("a: {use: pid}, a: {use: mpc}", "duplicate key 'a'"),
        ("a: {kp: 1}", "it needs 'use:'"),
        ("a: pid", "controllers.a: expected 'key: value' entries"),
        ("a: {use: pdi}", "unknown controller 'pdi'; valid: a, pid"),
        ("a: {use: b}, b: {use: a}", "uses itself"),
        ("a: {use: residual, base: a}", "its own base"),
        ("a: {use: residual, base: mpc}", "trained on a PID, not on mpc"),
        ("a: {use: residual, policy: gone.npz}", "gone.npz: No such file"),
        ("'a,b': {use: pid}", "none of , : @ ="),
        (
            "a: {use: 'own_classes:Pd', wiat: 1}",
            "controller 'a': unknown parameter 'wiat'; valid: kp, kd, wait",
        ),
        ("a: {use: 'own_classes:Needy'}", "'gain' has no default"),
        ("a: {use: 'own_classes:effort'}", "takes (rig, lanes)"),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(tmp_path, entries, message):
    with pytest.raises(UserError, match=re.escape(message)):
        blueprint("a", rig_with(tmp_path, entries))


def test_a_launch_knows_the_names_in_the_rig_file(tmp_path):
    rig_with(tmp_path, "soft: {use: pid}")
    check_controller_name("soft", str(tmp_path / "rig.yaml"))
    with pytest.raises(UserError, match="unknown controller 'sfot'; valid: soft, pid"):
        check_controller_name("sfot", str(tmp_path / "rig.yaml"))


@pytest.mark.parametrize(("live_scale", "most"), [(0, 0), (0.2, 0.009), (1, 0.0225)])
def test_on_a_rig_a_named_residual_keeps_below_the_live_scale_and_its_own(
    tmp_path, live_scale, most
):
    rig = rig_with(tmp_path, "half: {use: residual, scale: 0.5}")
    switch, pid = Switch(rig, 1, live=True, base="pid"), make_controller("pid", rig, 1)
    switch.select(blueprint("half", rig))
    switch.scale, tick = live_scale, tick_at((0.05, 0))
    gaps = [np.abs(switch.step(tick) - pid.step(tick)).max() for _ in range(40)]
    assert max(gaps) == pytest.approx(most)


@pytest.mark.parametrize("name", ["own", "mpc"])
@given(st.lists(st.lists(st.booleans(), min_size=3, max_size=3), max_size=8))
def test_a_bases_restarted_lane_is_as_a_new_controller(name, restarts):
    rig = RIG.changed({"controllers": {"own": {"use": "own_classes:Pd", "wait": 2}}})
    chosen, tick = blueprint(name, rig), tick_at((0.03, -0.02))
    together, apart = chosen.make_base(rig, 3), [chosen.make(rig, 1) for _ in range(3)]
    for mask in restarts:
        together.reset(np.flatnonzero(mask))
        apart = [chosen.make(rig, 1) if new else old for new, old in zip(mask, apart, strict=True)]
        expected = [each.step(tick)[0] for each in apart]
        assert together.step(tick.of(np.zeros(3, int))) == pytest.approx(
            np.array(expected), abs=1e-12
        )


def test_the_source_is_the_module_and_what_it_imports_of_the_users(tmp_path, monkeypatch):
    files = {
        "lab/law.py": "import numpy\nimport ballplate_control\nfrom . import gains\nclass C:\n def __init__(s, rig, lanes):\n  import later",
        "lab/gains.py": "",
        "later.py": "",
        "unrelated.py": "",
    }
    (tmp_path / "lab").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    del files["unrelated.py"]
    assert blueprint("lab/law.py:C", RIG).sources == {k: v.encode() for k, v in files.items()}
