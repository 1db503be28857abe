"""Reading text as people save it, writing files whole or not at all, and keeping other writers out."""

import codecs
import contextlib
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from chaoszoo.checks import printable, quoted, truth
from chaoszoo.errors import InputError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

StrPath = str | os.PathLike[str]


def checked_path(path: object, what: str) -> Path:
    try:
        name = os.fspath(path)  # type: ignore[call-overload]
        if isinstance(name, str) and b"\0" not in os.fsencode(name):
            return Path(name)
    except (TypeError, UnicodeError):
        pass
    raise InputError(f"the {what} must be a path, not {quoted(path)}.")


def read_text(path: StrPath, what: str, max_bytes: int) -> str:
    """A user's text file, with its line ends made `\\n`."""
    try:
        with checked_path(path, what).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"can't read the {what} {path}: {error.strerror}. Check the path.") from None
    if len(data) > max_bytes:
        raise InputError(f"the {what} {path} is over the limit of {max_bytes:,} bytes.")
    return _decoded(data, f"the {what} {path}")


def _decoded(data: bytes, source: str) -> str:
    """UTF-8, UTF-16, or else what Windows saves in the West."""
    try:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            text = data.decode("utf-16")
        else:
            text = "".join(map(_decoded_line, data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)))
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        pass
    raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8.")


def _decoded_line(line: bytes) -> str:
    """Each by itself, since files of both kinds may have been joined."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252")


def visible(paths: Iterable[Path]) -> list[Path]:
    """In order, and without hidden files, such as the `._` twins that macOS leaves on other disks."""
    return sorted(path for path in paths if not path.name.startswith("."))


def write_atomically(path: StrPath, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """After a crash or a full disk, `path` holds either what it held before or all that was written."""
    target = checked_path(path, "file")
    with naming(target):
        is_special = target.exists() and not target.is_file()  # a pipe or a device must not be replaced, nor a link
        with target.open("wb") if is_special else _partial(Path(os.path.realpath(target))) as file:
            yield file


def append_whole(path: StrPath, pieces: Iterable[bytes]) -> None:
    """If the disk fills up, the file ends with the last piece that fitted whole."""
    with naming(path), Path(path).open("ab", buffering=0) as file:
        for piece in pieces:
            end = file.seek(0, os.SEEK_END)
            try:
                while piece:
                    piece = piece[file.write(piece) :]
            except BaseException:
                file.truncate(end)
                raise


@contextlib.contextmanager
def naming(path: StrPath) -> Iterator[None]:
    """A failed write doesn't say which file it was for."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextlib.contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """The system frees the lock however the process ends, so the file alone means nothing."""
    with path.open("ab") as file:
        try:
            if sys.platform == "win32":
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                fcntl.flock(file.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(refusal) from None
        except OSError as error:
            note = (
                f"files in {path.parent} can't be locked ({error.strerror}). Run only one such command there at once."
            )
            print(f"chaoszoo: {printable(note)}", file=sys.stderr)
        try:
            yield
        finally:
            if sys.platform != "win32":
                with contextlib.suppress(OSError):
                    fcntl.flock(file.fileno(), fcntl.LOCK_UN)  # a forked child would go on holding it


@contextlib.contextmanager
def _partial(target: Path) -> Iterator[BinaryIO]:
    partial = target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            with contextlib.suppress(OSError):  # there may be no old file, or no permissions on this disk
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def check_output(path: StrPath, what: str, overwrite: bool) -> None:
    """Refuse a path before the work is done, rather than lose it afterwards."""
    target = checked_path(path, what)
    try:
        if target.is_dir() or (target.exists() and not target.is_file()):
            raise InputError(f"{target} is no plain file. Give a file's name for the {what}.")
        if target.exists() and not truth("overwrite", overwrite):
            raise InputError(f"{target} already exists. Give another name for the {what}, or add --overwrite.")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(f"can't write the {what} {target}: {error.strerror}. Check its folder.") from None
