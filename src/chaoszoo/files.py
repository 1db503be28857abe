"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import contextlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from chaoszoo.errors import InputError

StrPath = str | os.PathLike[str]


def read_text(path: StrPath, what: str, max_bytes: int) -> str:
    """A user's text file, in UTF-8 or UTF-16, with its line ends made `\\n`."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"can't read the {what} {path}: {error.strerror}. Check the path.") from None
    if len(data) > max_bytes:
        raise InputError(f"the {what} {path} is over the limit of {max_bytes:,} bytes.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"the {what} {path} is not UTF-8 text. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: StrPath, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """After a crash or a full disk, `path` holds either what it held before or all that was written."""
    target = Path(path)
    try:
        is_special = target.exists() and not target.is_file()  # a pipe or a device must not be replaced, nor a link
        with target.open("wb") if is_special else _partial(Path(os.path.realpath(target))) as file:
            yield file
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None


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
    target = Path(path)
    try:
        if target.is_dir() or (target.exists() and not target.is_file()):
            raise InputError(f"{target} is no plain file. Give a file's name for the {what}.")
        if target.exists() and not overwrite:
            raise InputError(f"{target} already exists. Give another name for the {what}, or add --overwrite.")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(f"can't write the {what} {target}: {error.strerror}. Check its folder.") from None
