"""One run of a game, from its launch to its exit, on an X server of its own. All of this blocks."""

import contextlib
import mmap
import os
import select
import signal
import struct

import numpy as np

from rewarderd.backends.native import launch as launching
from rewarderd.backends.native.clock import SECOND, GameClock
from rewarderd.backends.native.frame_timing import FrameTiming
from rewarderd.backends.native.liveness import Liveness
from rewarderd.backends.native.stepper import Stepper
from rewarderd.backends.native.x11 import XConnection
from rewarderd.backends.native.xserver import START_SECONDS, XServer
from rewarderd.model.errors import RewarderdError
from rewarderd.model.geometry import Box
from rewarderd.model.keys import InputEvent
from rewarderd.model.spec import Launch
from rewarderd.system.child import inherited_env
from rewarderd.system.folders import removed_on_error

_XVFB_FLAGS = (
    "-r",  # no key repeat: a held key is one press
    "-dumbSched",  # the usual scheduler gives clients slices of real time
    *("-dpi", "96"),  # as on Xvnc, so that fonts have the same size
)
# These keep the game away from what follows the real clock, or differs between machines. `launch.env` wins.
ISOLATION = {
    "SDL_AUDIODRIVER": "dummy",
    "ALSOFT_DRIVERS": "null",
    "PULSE_SERVER": "unix:/nonexistent",
    "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    "SESSION_MANAGER": "",
    "NO_AT_BRIDGE": "1",
    "XMODIFIERS": "@im=none",
    "TZ": "UTC",
    "LP_NUM_THREADS": "0",  # Mesa draws in the game's own thread
    "MESA_SHADER_CACHE_DISABLE": "true",
    "SDL_FRAMEBUFFER_ACCELERATION": "0",  # the same pixels, without a detour through software OpenGL
    "OPENBLAS_NUM_THREADS": "1",
    "QT_NO_CPU_FEATURE": "rdrnd rdseed",  # or Qt takes its random numbers from the processor
}
# Xvfb's framebuffer is an XWD file.
_XWD_HEADER = struct.Struct(">I44xI24xI")  # its size, the bytes in a row, and the colours that follow it
_XWD_COLOUR_BYTES = 12


class Run:
    def __init__(self, launch: Launch, size: tuple[int, int], seed: int) -> None:
        """Raises OSError or RewarderdError, and then leaves nothing behind."""
        server = self._server = XServer()
        with removed_on_error(server.folder):
            self._clock = clock = GameClock(server.folder, seed)
        clock.page.shortest_frame = round(SECOND / launch.max_fps) if launch.max_fps else 0
        screen = "{}x{}x24".format(*size)
        command = ["Xvfb", "-screen", "0", screen, "-fbdir", str(server.folder), *_XVFB_FLAGS]
        with contextlib.ExitStack() as undo:
            env = clock.imposed_on(inherited_env() | ISOLATION | {"REWARDERD_X_SERVER": "1"})
            started = server.start(command, env)
            if not started or not server.child.group:
                raise RewarderdError(f"cannot start a display: {server.child.finish()}")
            undo.callback(server.child.finish)
            self._x = XConnection(server.display, server.cookie, START_SECONDS)
            self._x.watch_drawing()
            self.screen = self._map_screen(size)  # BGRX, and changed in place whenever the game runs
            self._game = launching.start(
                launch, seed, launching.new_home(), server.client_env | ISOLATION, clock
            )
            undo.pop_all()
        self._game.read()
        self._server_pid = server.child.group
        self.stepper = Stepper(self._game.supervisor_pid, clock, [self._server_pid])
        self.stepper.tree.scan()
        self._timing = FrameTiming()
        self._liveness: Liveness | None = None
        self._check_at = 0

    @property
    def frames_a_second(self) -> float | None:
        """The game's own rate, if it draws at a steady one."""
        return self._timing.period and SECOND / self._timing.period

    @property
    def has_ended(self) -> bool:
        alive = self.stepper.tree.is_alive
        return not (self._game.group and alive(self._game.group) and alive(self._server_pid))

    @property
    def status(self) -> int | None:
        """The game's, after `close`; negative for a signal."""
        return self._game.status

    def watch_liveness(self) -> None:
        """Call it once the game has started all its programs."""
        self._liveness = Liveness(self._game.group) if self._game.group else None

    def trouble(self) -> str | None:
        """What is wrong with a game whose launched program is still there."""
        now = self._clock.page.now
        if (
            self._liveness is None or now < self._check_at or self.stepper.was_never_idle
        ):  # we stop such a game
            return None
        self._check_at = now + SECOND
        return self._liveness.check(now / SECOND)

    def send(self, event: InputEvent) -> bool:
        """The game handles each X event before it gets the next. Returns whether it drew."""
        drew = False
        for request in self._x.requests_for(event):
            with contextlib.suppress(OSError):  # `has_ended` tells of a server that is gone
                self._x.socket.sendall(request)
            drew |= self.stepper.run_until(self._clock.page.now, self._x.socket.fileno())
        return drew

    def run_frame(self, fps: float) -> tuple[float, bool]:
        """Returns the seconds of the game's time that passed, and whether it drew."""
        page, timing, drew = self._clock.page, self._timing, False
        page.frame_length = round(SECOND / fps)
        began = page.now
        end, ends_on_draw = timing.plan(began, page.frame_length)
        while self.stepper.run_until(end, self._x.socket.fileno()):
            drew = True
            if page.now > began:
                timing.drew(page.now)
                if ends_on_draw:
                    break
        return (page.now - began) / SECOND, drew

    def windows(self) -> list[Box]:
        # On a connection of its own, since the stepper takes all that arrives on the other for drawing.
        asking = XConnection(self._server.display, self._server.cookie, START_SECONDS)
        with asking.socket:
            return asking.windows()

    def likely_race(self) -> str:
        tree = self.stepper.tree
        if tree.uses_network():
            return "the game has a network socket open, and its peers follow the real clock"
        if (threads := tree.thread_count) > 1:
            return f"the game has {threads} threads, which may race; try turning its sound off"
        return "the game reads the processor's timer or random numbers, or a file outside its HOME"

    def close(self, kill: bool = False) -> str:
        """End the game and its display, and say how the game ended."""
        display_died = not self.stepper.tree.is_alive(self._server_pid)
        if kill and not self.has_ended and self._game.group:
            with contextlib.suppress(OSError):
                os.killpg(self._game.group, signal.SIGKILL)
        self._game.ask_to_stop()
        waiting = select.poll()
        waiting.register(self._game, select.POLLIN)
        self.stepper.run_until_gone(lambda seconds: bool(waiting.poll(seconds * 1000)))
        self._x.socket.close()
        game, display = self._game.finish(), self._server.child.finish()
        # As a CleanExit, the display's end would pass for the game's own ending.
        return str(display) if display_died else game

    def _map_screen(self, size: tuple[int, int]) -> "np.typing.NDArray[np.uint8]":
        with (self._server.folder / "Xvfb_screen0").open("rb") as file:
            memory = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        header, row, colours = _XWD_HEADER.unpack_from(memory)
        width, height = size
        rows = np.frombuffer(memory, np.uint8, row * height, header + colours * _XWD_COLOUR_BYTES)
        return rows.reshape(height, -1, 4)[:, :width]
