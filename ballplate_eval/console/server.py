"""The page, and its socket. Every request needs the token, and must come from the page itself."""

import asyncio
import json
import math
import secrets
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from typing import Any

from aiohttp import WSMsgType, web
from pydantic import ValidationError

from ballplate_control.errors import UserError, explained
from ballplate_eval.console.commands import COMMAND
from ballplate_eval.console.operating import Operator
from ballplate_eval.console.watching import Watch
from ballplate_eval.console.wording import plainer

#: The time between looks at the status.
STATUS_S = 0.15
MAX_MESSAGE_BYTES, MAX_PENDING = 1 << 20, 32
_SCRIPTS = ("link.js", "plate.js", "charts.js", "controls.js")
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Server:
    """One rig's console."""

    def __init__(self, watch: Watch, operator: Operator) -> None:
        self._watch, self._operator, self._token = watch, operator, secrets.token_urlsafe(24)
        self._pending: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def serving(self, host: str, port: int) -> AsyncIterator[str]:
        """Listen. Gives the address to open, with its token."""
        application = web.Application(middlewares=[self._guard])
        application.router.add_get("/", self._page)
        application.router.add_get("/socket", self._socket)
        application.router.add_get("/report/{name}", self._report)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            raise UserError(f"the console cannot listen on {host}, port {port}: {error}") from None
        await web.SockSite(runner, listener).start()
        shown = (
            socket.gethostname()
            if host in ("0.0.0.0", "::")
            else f"[{host}]"
            if ":" in host
            else host
        )
        try:
            yield f"http://{shown}:{listener.getsockname()[1]}/?token={self._token}"
        finally:
            await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        token = request.query.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(token, self._token.encode()):
            raise web.HTTPForbidden(
                text="Open the address that the console printed, with its token."
            )
        origin = request.headers.get("Origin")
        if origin is not None and origin not in (
            f"http://{request.host}",
            f"https://{request.host}",
        ):
            raise web.HTTPForbidden(text="Requests from another origin are refused.")
        return await handler(request)

    async def _page(self, request: web.Request) -> web.Response:
        folder, nonce = files(__package__) / "page", secrets.token_urlsafe(12)
        page, style, *scripts = (
            (folder / name).read_text("utf-8") for name in ("page.html", "page.css", *_SCRIPTS)
        )
        script = f'<script type="module" nonce="{nonce}">{"".join(scripts)}</script>'
        page = page.replace("<!-- style -->", f"<style>{style}</style>").replace(
            "<!-- script -->", script
        )
        return _html(page, f"{_POLICY}; script-src 'nonce-{nonce}'; connect-src 'self'")

    async def _report(self, request: web.Request) -> web.Response:
        report = self._watch.trial.reports.get(request.match_info["name"])
        if not (report and report.is_file()):
            raise web.HTTPNotFound(text="This console has no such report.")
        return _html(report.read_text("utf-8"), _POLICY)

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(heartbeat=5, max_msg_size=MAX_MESSAGE_BYTES, compress=False)
        await page.prepare(request)
        self._watch.pages += 1
        self._watch.refresh()
        stream = asyncio.create_task(self._stream(page))
        try:
            async for message in page:
                if message.type is WSMsgType.TEXT:
                    # Each is a task of its own, so that Stop waits for no other.
                    self._pending.add(task := asyncio.create_task(self._answer(page, message.data)))
                    task.add_done_callback(self._pending.discard)
        finally:
            self._watch.pages -= 1
            stream.cancel()
        return page

    async def _answer(self, page: web.WebSocketResponse, text: str) -> None:
        try:
            command = COMMAND.validate_json(text)
            if len(self._pending) > MAX_PENDING and command.do != "stop":
                raise UserError("too many requests at once")
            reply = await self._operator.carry_out(command) | {"done": command.do}
        except ValidationError as error:
            problem = error.errors()[0]
            reply = {
                "error": plainer(f"{' '.join(map(str, problem['loc'][1:]))}: {problem['msg']}")
            }
        except (UserError, OSError) as error:
            reply = {"error": plainer(explained(error))}
        with suppress(ConnectionError):
            await page.send_json(reply)

    async def _stream(self, page: web.WebSocketResponse) -> None:
        """A page that is slow holds up only itself, and then gets what is newest."""
        watch, sent = self._watch, dict[str, Any]()
        sample_s, status_s, jpeg = -math.inf, -math.inf, b""
        with suppress(ConnectionError):
            await page.send_json({"constants": watch.constants()})
            while True:
                now, samples = time.monotonic(), watch.link.history.since(sample_s)
                sample_s = samples[-1].time_s if samples else sample_s
                rows = [[None if math.isnan(x) else round(x, 5) for x in each] for each in samples]
                message: dict[str, Any] = {"now": now, "samples": rows}
                if now - status_s > STATUS_S:
                    status_s, status = now, watch.status()
                    texts = {key: json.dumps(value) for key, value in status.items()}
                    message["status"] = {k: status[k] for k in texts if texts[k] != sent.get(k)}
                    sent = texts
                await page.send_json(message)
                if watch.jpeg is not jpeg:
                    await page.send_bytes(jpeg := watch.jpeg)
                await watch.next_frame()


def _html(text: str, policy: str) -> web.Response:
    headers = _HEADERS | {"Content-Security-Policy": policy}
    return web.Response(text=text, content_type="text/html", headers=headers)
