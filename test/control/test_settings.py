import pytest

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig, load_rig


def load(tmp_path, content):
    path = tmp_path / "rig.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_rig(path)


@pytest.mark.parametrize(
    "content",
    [
        "pid:\n  kp: 2\nkalman:\n  noise_m: 3e-3\n",
        "\ufeffpid:\r\n  kp: 2.0\r\n\r\nkalman: {noise_m: 0.003}\r\n",
        "---\n# notes\npid: {kp: '2'}\nball:\nkalman:\n  noise_m: .003  # m\ndomains: {a: {}}",
        "pid: {kp: 2}\nkalman: {noise_m: 3E-3}".encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it_changes_only_what_it_names(tmp_path, content):
    assert load(tmp_path, content) == Rig().changed(
        {"pid": {"kp": 2}, "kalman": {"noise_m": 0.003}}
    )


def test_a_section_keeps_its_own_defaults(tmp_path):
    assert load(tmp_path, "pid_robust: {ki: 0}").pid_robust.kp == 0.35
    assert load(tmp_path, "") == Rig()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("pid: {kpp: 1}", "pid: unknown key 'kpp'; valid: kp, ki"),
        ("pdi: {kp: 1}", "unknown key 'pdi'; valid: plate"),
        ("pid:\n  kp: 1\n  kp: 2", "line 3: duplicate key 'kp'"),
        ("pid: {kp: fast}", "pid.kp: should be a valid number"),
        ("pid:\n  kp: 0,7", "pid.kp: should be a valid number"),
        ("pid: {kp: .nan}", "pid.kp: should be a finite number"),
        ("pid: {kp: yes}", "kp cannot be yes or no"),
        ("pid: {kp: -1}", "pid.kp: should be greater than or equal to 0"),
        ("pid: 3", "pid: expected 'key: value' entries"),
        ("pid:\n\tkp: 1", "line 2"),
        ("[1, 2]", "expected lines of 'key: value'"),
        ("arm: {model: custom}", "six rows in dh"),
        ("arm: {home_deg: [0, -90, 0, -90, 0, 0]}", "off level"),
        ("driver: {controller: /real/controller}", "driver.controller"),
        (b"\xff\x00\xc3", "not YAML text"),
        pytest.param("#" * 1_000_001, "larger than the limit", id="huge"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=r"rig\.yaml") as error:
        load(tmp_path, content)
    assert message in str(error.value)
