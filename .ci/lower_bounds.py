"""Prints the installed ballplate's base requirements, each pinned to its lower bound."""

from importlib.metadata import requires

for requirement in requires("ballplate"):
    if requirement.startswith("opencv"):
        # Ubuntu 24.04's release. Only this wheel of it holds the ArUco module, as Ubuntu's does.
        print("opencv-contrib-python-headless==4.6.0.66")
    elif "extra" not in requirement:
        print(requirement.replace(">=", "=="))
