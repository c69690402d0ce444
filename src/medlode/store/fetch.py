"""Reading files and listings at any address, with retries and back-off."""

import errno
import ftplib
import html
import io
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, BinaryIO, TypeVar
from urllib.parse import quote, unquote, urljoin, urlsplit

from medlode.errors import InputError
from medlode.store.addresses import OBJECT_STORES, join, resolve, scheme_of, shown
from medlode.store.folders import Entry, open_folder

Result = TypeVar("Result")

ATTEMPTS = 5
FIRST_WAIT_SECONDS = 1.0  # doubled after each attempt
TIMEOUT_SECONDS = 60

_PASSING_STATUSES = (408, 425, 429)  # and every 5xx
_LINK = re.compile(r"""href\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)
_UNENCODED = {"Accept-Encoding": "identity"}  # checksums are of the file's own bytes


class Missing(InputError):
    """Nothing is at the address."""


class Transient(InputError):
    """A failure that another attempt may not meet."""


def with_retries(attempt: Callable[[], Result]) -> Result:
    import tenacity

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(Transient),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS),
        reraise=True,
    )(attempt)


@contextmanager
def _server_errors(address: str) -> Iterator[None]:
    """Say what went wrong in our own words: the libraries' messages repeat the URL with its secrets."""
    import requests
    import urllib3

    where = shown(address)
    try:
        yield
    except requests.HTTPError as error:
        status = error.response.status_code if error.response is not None else 500
        if status in (404, 410):
            raise Missing(f"{where} does not exist (HTTP {status}); check the address.") from None
        if status >= 500 or status in _PASSING_STATUSES:
            raise Transient(f"{where} keeps answering HTTP {status}; try again later.") from None
        raise InputError(f"{where} was refused (HTTP {status}); check the address and access.") from None
    except ftplib.error_perm as error:
        kind = Missing if str(error).startswith("550") else InputError
        raise kind(f"{where} was refused (FTP {str(error)[:3]}); check the address and access.") from None
    except requests.exceptions.SSLError:
        raise InputError(f"The certificate of {where} is not trusted; set REQUESTS_CA_BUNDLE.") from None
    except ValueError:
        raise InputError(f"{where} is not a valid address; correct it.") from None
    except (OSError, EOFError, ftplib.Error, urllib3.exceptions.HTTPError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:  # the disk that we write to is full
            raise
        raise Transient(
            f"The connection to {where} failed ({type(error).__name__}); check the network and try again."
        ) from None


@contextmanager
def _ftp(address: str) -> Iterator[tuple[ftplib.FTP, str]]:
    parts = urlsplit(address)
    with closing(ftplib.FTP(timeout=TIMEOUT_SECONDS)) as server:
        server.connect(parts.hostname or "", parts.port or 21)
        server.login(unquote(parts.username or ""), unquote(parts.password or ""))
        yield server, unquote(parts.path) or "/"


def _http(address: str) -> Any:
    import requests

    response = requests.get(address, headers=_UNENCODED, timeout=TIMEOUT_SECONDS, stream=True)
    response.raise_for_status()
    return response


def download_once(address: str, file: BinaryIO) -> None:
    """Replace the contents of `file` with those at the address."""
    scheme = scheme_of(address)
    file.seek(0)
    file.truncate()
    if scheme == "ftp":
        with _server_errors(address), _ftp(address) as (server, path):
            server.retrbinary(f"RETR {path}", file.write, 1 << 20)
    elif scheme in ("http", "https"):
        import smart_open

        options = {"timeout": TIMEOUT_SECONDS, "headers": _UNENCODED}
        with (
            _server_errors(address),
            smart_open.open(address, "rb", compression="disable", transport_params=options) as source,
        ):
            shutil.copyfileobj(source, file, 1 << 20)
    else:
        parent, _, name = address.rpartition("/")
        try:
            open_folder(parent or "/").download(name, file)
        except FileNotFoundError:
            raise Missing(f"{address} does not exist; check the address.") from None


def download(address: str, file: BinaryIO) -> None:
    """`download_once`, retried. Raises InputError."""
    attempt = partial(download_once, resolve(address), file)
    with_retries(attempt) if scheme_of(address) else attempt()


def read_bytes(address: str) -> bytes:
    buffer = io.BytesIO()
    download(address, buffer)
    return buffer.getvalue()


def _probe_http(address: str) -> Entry | None:
    with _http(address) as response:  # only the headers are read; signed URLs refuse HEAD
        headers = response.headers
        if urlsplit(response.url).path.endswith("/") and "html" in headers.get("Content-Type", ""):
            return None
    return Entry(int(headers.get("Content-Length", 0)), headers.get("ETag", ""), 0)


def _probe_ftp(address: str) -> Entry | None:
    with _ftp(address) as (server, path):
        try:
            server.cwd(path)
        except ftplib.error_perm:
            server.voidcmd("TYPE I")
            return Entry(server.size(path) or 0, "", 0)
    return None


def probe(address: str) -> Entry | None:
    """A remote file's size and version, where the server tells them. None for a folder."""
    scheme = scheme_of(address)
    if scheme in OBJECT_STORES:
        parent, _, name = address.rpartition("/")
        return open_folder(parent).entry(name) if name and address.count("/") > 2 else None

    def attempt() -> Entry | None:
        with _server_errors(address):
            return _probe_ftp(address) if scheme == "ftp" else _probe_http(address)

    return with_retries(attempt)


def _names_on_page(address: str) -> set[str]:
    """The files that an index page links to within its own folder."""
    with _http(join(address, "")) as response:
        base = urlsplit(response.url)
        links = (
            urlsplit(urljoin(response.url, html.unescape(link))) for link in _LINK.findall(response.text)
        )
        paths = {link.path for link in links if link.netloc == base.netloc and not link.query}
    inside = {unquote(path[len(base.path) :]) for path in paths if path.startswith(base.path)}
    return {name for name in inside if name and "/" not in name}


def _names_on_ftp(address: str) -> set[str]:
    with _ftp(address) as (server, path):
        server.cwd(path)
        return {name.rpartition("/")[2] for name in server.nlst()}


def list_remote(address: str) -> dict[str, Entry]:
    """The files in a remote folder, by address: at any depth in a bucket, the top level on a server."""
    if scheme_of(address) in OBJECT_STORES:
        return {join(address, key): entry for key, entry in open_folder(address).list("").items()}

    def attempt() -> set[str]:
        with _server_errors(address):
            return _names_on_ftp(address) if scheme_of(address) == "ftp" else _names_on_page(address)

    return {join(address, quote(name)): Entry(0, "", 0) for name in with_retries(attempt)}
