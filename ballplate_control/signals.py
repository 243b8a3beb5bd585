"""The signals that ask a process to end."""

import signal


def termination_signals() -> list[signal.Signals]:
    """SIGTERM, and the SIGHUP of a closed terminal, unless ``nohup`` has switched that off."""
    ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGTERM] if ignored else [signal.SIGTERM, signal.SIGHUP]
