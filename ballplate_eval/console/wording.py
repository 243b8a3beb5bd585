"""The arm's state in plain words, from the nodes' diagnostics."""

from collections.abc import Mapping

#: The nodes speak of services and topics. The page has buttons.
_PLAINER = {
    "running? Call": "running?. Call",  # the question becomes a statement
    "no fresh tilt/command of this epoch; is a controller running?": "no controller answers",
    "Call arm/enable to go on": "Press Enable to go on",
    "call arm/enable": "press Enable",
    "call arm/home": "press Home",
    "call arm/disable": "press Stop",
}
_MOVING = {
    "active": "Balancing.",
    "starting": "Starting: the arm closes the last gap to home.",
    "homing": "Moving slowly to the home pose.",
    "stopping": "Levelling the plate.",
}

Reports = Mapping[str, tuple[bool, str] | None]


def plainer(text: str) -> str:
    """A node's words as a sentence for the page."""
    for theirs, ours in _PLAINER.items():
        text = text.replace(theirs, ours)
    first = text.partition(" ")[0]
    text = text if "_" in first or "/" in first or "." in first else text[:1].upper() + text[1:]
    return text + "." * (text[-1:] not in ".?")


def arm_state(reports: Reports) -> tuple[str, str]:
    """A word for the page's logic, and why the arm does what it does."""
    silent = [name for name, report in reports.items() if report is None]
    gone = f" Not heard any more: {', '.join(silent)}." if silent else ""
    if not (report := reports.get("arm_node")):
        return "unknown", f"arm_node is not heard; is the rig launched in this namespace?{gone}"
    text, estimator = report[1].partition("; ignored a ")[0], reports.get("estimator_node")
    cause = estimator[1].removeprefix("ball lost: ") if estimator and not estimator[0] else ""
    why = f": {cause}" if cause else ""
    text = text.replace("; estimator_node's diagnostics say why", why)
    if text in _MOVING:
        return text, _MOVING[text] + gone
    if text.startswith("levelling: "):
        return "levelling", plainer(f"holding the plate level: {text.partition(': ')[2]}") + gone
    if text.startswith("stopped: "):
        return "stopped", plainer(text.replace("stopped: ", "stopped by itself: ", 1)) + gone
    if text == "disabled; waiting for arm/enable":
        return "ready", f"Ready. Press Enable.{gone}"
    reason = text.removeprefix("disabled; waiting: ").removeprefix(
        "disabled; waiting for arm/enable, but "
    )
    return "waiting", plainer(f"not ready: {reason}") + gone
