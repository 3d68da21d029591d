"""The engine as the HTTP process sees it: a child process behind an async iterator."""

import asyncio
import itertools
import socket
import subprocess
import sys
from collections.abc import AsyncGenerator, Callable, Sequence

from nextok.engine.messages import Commands, Output, Report, Request, Startup, Stats
from nextok.engine.wire import Inbox, Message, frame
from nextok_model.errors import LoadError
from nextok_model.options import ModelInfo, ModelOptions

# -P keeps the working directory, where a checkpoint's files may lie, off the import path.
ENGINE_COMMAND = (sys.executable, "-P", "-m", "nextok.engine.process")


class EngineClient:
    """Constructing one starts the process, so that its imports overlap the caller's own start-up."""

    def __init__(self, command: Sequence[str] = ENGINE_COMMAND) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            descriptor = theirs.fileno()
            self.process = subprocess.Popen(
                [*command, str(descriptor)], pass_fds=[descriptor], stdin=subprocess.DEVNULL
            )
        self.stats = Stats()
        self._inbox = Inbox()
        self._ids = itertools.count()
        self._open: dict[int, asyncio.Queue[Output]] = {}
        self._unsent: Commands | None = None
        self._listener: asyncio.Task[None] | None = None

    @property
    def alive(self) -> bool:
        return self._listener is not None and not self._listener.done()

    async def start(self, options: ModelOptions, note: Callable[[str], None]) -> ModelInfo:
        """Load the model, passing on what the engine says that it is doing."""
        self._reader, self._writer = await asyncio.open_connection(sock=self._socket)
        self._writer.write(frame(options))
        while startup := await self._receive(Startup):
            if startup.note:
                note(startup.note)
            if startup.error:
                raise LoadError(startup.error)
            if startup.info:
                self._listener = asyncio.create_task(self._listen())
                return startup.info
        raise LoadError(f"the engine process ended with status {self.process.wait()} while loading the model")

    async def generate(self, request: Request) -> AsyncGenerator[Output]:
        """The request's outputs, of which exactly the last has `finish`. Closing the iterator aborts it."""
        id = next(self._ids)
        if not self.alive:
            yield _lost(id)
            return
        outputs = self._open[id] = asyncio.Queue()
        self._commands().add[id] = request
        try:
            while (output := await outputs.get()).finish is None:
                yield output
            yield output
        finally:
            if self._open.pop(id, None):
                self._commands().abort.append(id)

    async def close(self) -> None:
        self.process.kill()
        self.process.wait()
        if self._listener:
            await self._listener
        if hasattr(self, "_writer"):
            self._writer.close()
        else:
            self._socket.close()

    def _commands(self) -> Commands:
        """Commands given in one turn of the event loop travel together, and so join the same step."""
        if self._unsent is None:
            self._unsent = Commands()
            asyncio.get_running_loop().call_soon(self._flush)
        return self._unsent

    def _flush(self) -> None:
        if self.alive:
            self._writer.write(frame(self._unsent))
        self._unsent = None

    async def _receive(self, kind: type[Message]) -> Message | None:
        while (message := self._inbox.take(kind)) is None:
            try:
                data = await self._reader.read(1 << 20)
            except ConnectionError:
                return None
            if not data:
                return None
            self._inbox.feed(data)
        return message

    async def _listen(self) -> None:
        while report := await self._receive(Report):
            self.stats = report.stats
            for output in report.outputs:
                self._deliver(output)
        for id in list(self._open):
            self._deliver(_lost(id))

    def _deliver(self, output: Output) -> None:
        if outputs := self._open.get(output.id):
            outputs.put_nowait(output)
            if output.finish:
                del self._open[output.id]


def _lost(id: int) -> Output:
    return Output(id, finish="error", error="the engine has stopped")
