"""All that OpenGL does: from triangles to the number of the one at each pixel.

A driver does not survive a fork, as its threads stay behind. So a process forked from one that has used it,
such as a vector environment's worker, runs this file as a helper. So it imports nothing of gazeslam.
"""

import os
import struct
import subprocess
import sys
from typing import ClassVar

import moderngl
import numpy as np

_VERTEX_SHADER = """
#version 330
in vec4 position;
flat out vec4 bytes;
void main() {
    gl_Position = position;
    bytes = vec4((ivec4(gl_VertexID / 3 + 1) >> ivec4(0, 8, 16, 24)) & 255) / 255;
}
"""
_FRAGMENT_SHADER = """
#version 330
flat in vec4 bytes;
out vec4 number;
void main() { number = bytes; }
"""
_REQUEST = struct.Struct("3i")  # width, height and triangles, whose vertices follow
_DRIVER_OWNER: dict[str, int] = {}


def open_gl() -> "OwnGl | HelpedGl":
    return OwnGl() if _DRIVER_OWNER.setdefault("pid", os.getpid()) == os.getpid() else HelpedGl()


class OwnGl:
    def __init__(self) -> None:
        backend = {"backend": "egl"} if sys.platform == "linux" else {}  # EGL needs no display
        self._context = context = moderngl.create_context(330, standalone=True, **backend)  # type: ignore[arg-type]
        self.driver = f"{context.info['GL_RENDERER']}, {context.info['GL_VERSION']}"
        context.enable(moderngl.DEPTH_TEST)
        self._vertices = context.buffer(reserve=48, dynamic=True)
        program = context.program(vertex_shader=_VERTEX_SHADER, fragment_shader=_FRAGMENT_SHADER)
        self._drawing = context.vertex_array(program, [(self._vertices, "4f", "position")])
        self._target = self._new_target(1, 1)

    def numbers(self, vertices: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """`vertices` are (n, 3, 4) in clip space. Triangles count from 1, and 0 is the background."""
        numbers = np.empty(size[::-1], np.uint32)
        with self._context:
            if self._target.size != size:
                self._release_target()
                self._target = self._new_target(*size)
                self._target.use()
            self._target.clear()
            if len(vertices):
                if vertices.nbytes > self._vertices.size:
                    self._vertices.orphan(2 * vertices.nbytes)
                self._vertices.write(vertices)
                self._drawing.render(vertices=3 * len(vertices))
            self._target.read_into(numbers, components=4)
        return numbers

    def close(self) -> None:
        with self._context:
            self._release_target()
            for owned in (self._drawing.program, self._drawing, self._vertices):
                owned.release()
        self._context.release()

    def _new_target(self, width: int, height: int) -> moderngl.Framebuffer:
        context, size = self._context, (width, height)
        return context.framebuffer([context.renderbuffer(size)], context.depth_renderbuffer(size))

    def _release_target(self) -> None:
        for owned in (self._target, *self._target.color_attachments, self._target.depth_attachment):
            owned.release()


class HelpedGl:
    """The same, by a process that started afresh. It serves every renderer of this one, and ends with it."""

    _helpers: ClassVar[dict[int, tuple[subprocess.Popen[bytes], str]]] = {}  # by the process that they serve

    def __init__(self) -> None:
        if os.getpid() not in self._helpers:
            helper = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
            assert helper.stdout
            self._helpers[os.getpid()] = helper, helper.stdout.readline().decode().strip()
        self._helper, self.driver = self._helpers[os.getpid()]
        if not self.driver:
            raise RuntimeError("no context could be made")

    def numbers(self, vertices: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        requests, answers = self._helper.stdin, self._helper.stdout
        assert requests and answers
        requests.write(_REQUEST.pack(*size, len(vertices)) + vertices.tobytes())
        requests.flush()
        numbers = np.empty(size[::-1], np.uint32)
        if answers.readinto(numbers.data) != numbers.nbytes:  # type: ignore[attr-defined]
            raise RuntimeError("the process that runs OpenGL has ended")
        return numbers

    def close(self) -> None:
        pass


def _serve() -> None:
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a driver prints
    try:
        gl = OwnGl()
    except Exception:  # glcontext raises nothing narrower; the process that is served says so
        return
    answers.write(f"{gl.driver}\n".encode())
    answers.flush()
    while request := requests.read(_REQUEST.size):
        width, height, count = _REQUEST.unpack(request)
        vertices = np.frombuffer(requests.read(48 * count), np.float32).reshape(count, 3, 4)
        answers.write(gl.numbers(vertices, (width, height)).tobytes())
        answers.flush()


if __name__ == "__main__":
    _serve()
