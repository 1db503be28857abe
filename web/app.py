"""The routes. They are private to the page, and may change in any release."""

from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from chaoszoo.errors import InputError
from chaoszoo.web.guard import HEADERS, LocalOnly, read_object, reply
from chaoszoo.web.limits import MAX_SEARCHES
from chaoszoo.web.messages import Message
from chaoszoo.web.service import Service

Handler = Callable[[Message], Message]

_STATIC = Path(__file__).with_name("static")
# Not `mimetypes`, which on Windows reads the registry and can get ".js" wrong.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def make_app(service: Service) -> Starlette:
    searches: set[object] = set()

    async def ask(handler: Handler, request: Request) -> Response:
        return reply(await run_in_threadpool(handler, await read_object(request)))

    async def ask_in_turn(handler: Handler, request: Request) -> Response:
        """Searches may not take all the threads, or the board would stop answering."""
        if len(searches) >= MAX_SEARCHES:
            raise HTTPException(429, f"the server is busy with {MAX_SEARCHES} searches. Try again in a moment.")
        searches.add(ticket := object())
        try:
            return await ask(handler, request)
        finally:
            searches.remove(ticket)

    def post(handler: Handler, *, searching: bool = False) -> Route:
        async def endpoint(request: Request) -> Response:
            return await (ask_in_turn if searching else ask)(handler, request)

        return Route(f"/api/{handler.__name__}", endpoint, methods=["POST"])

    routes = [
        Route("/api/setup", reply(service.setup), methods=["GET"]),
        *(post(handler) for handler in (service.position, service.save, service.load)),
        *(post(handler, searching=True) for handler in (service.move, service.assessment, service.solution)),
        *_file_routes("/", _STATIC, skipping="games"),
        *(route for name, folder in service.pages.items() for route in _file_routes(f"/games/{name}/", folder)),
    ]
    refusals = dict.fromkeys([HTTPException, InputError, ClientDisconnect], _refuse)
    return Starlette(routes=routes, middleware=[Middleware(LocalOnly)], exception_handlers=refusals)


def _file_routes(prefix: str, folder: Path, skipping: str = "") -> list[Route]:
    """A route for each of a folder's files, read now. No part of a request ever becomes a path."""
    return [
        Route(
            prefix + path.relative_to(folder).as_posix().removesuffix("index.html"),
            Response(path.read_bytes(), 200, HEADERS, _MEDIA_TYPES[path.suffix]),
            methods=["GET"],
        )
        for path in folder.rglob("*")
        if path.suffix in _MEDIA_TYPES and path.relative_to(folder).parts[0] != skipping
    ]


async def _refuse(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return reply({"error": error.detail}, error.status_code)
    return reply({"error": str(error)}, 422)
