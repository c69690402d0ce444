"""A folder on Google Cloud Storage. An object's generation is its version."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from google.api_core import exceptions
from google.auth.exceptions import GoogleAuthError
from google.cloud.storage import Client

from medlode.store.folders.base import Conflict, Data, Entry, in_threads
from medlode.store.folders.remote import ObjectFolder


def _entry(blob: Any) -> Entry:
    return Entry(blob.size or 0, str(blob.generation), blob.updated.timestamp())


class GcsFolder(ObjectFolder):
    """The client retries with back-off: reads, uploads and deletions always, a copy if it is conditional."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        with self._errors(""):
            self.client = Client(project=None)  # objects belong to no project
        self.objects = self.client.bucket(self.bucket)

    @contextmanager
    def _errors(self, key: str) -> Iterator[None]:
        where = f"{self.address}/{key}"
        try:
            yield
        except exceptions.NotFound:
            raise FileNotFoundError(f"{where} does not exist; check the bucket's name.") from None
        except exceptions.PreconditionFailed:
            raise Conflict(key) from None
        except exceptions.GoogleAPIError as error:
            cause = type(error).__name__
            raise OSError(f"GCS failed a request for {where} ({cause}); check the access to it.") from None
        except GoogleAuthError:
            raise OSError(
                f"There are no valid credentials for {where}; run `gcloud auth application-default login`."
            ) from None

    def _blob(self, key: str, version: str | None = None) -> Any:
        return self.objects.blob(self.root + key, generation=int(version) if version else None)

    def read(self, key: str) -> bytes:
        with self._errors(key):
            return self._blob(key).download_as_bytes(raw_download=True)

    def read_tail(self, key: str, size: int) -> tuple[bytes, int, str]:
        if not (entry := self.entry(key)):
            raise FileNotFoundError(f"{self.address}/{key} does not exist.")
        return self.read_range(key, max(0, entry.size - size), entry.size, entry.version), *entry[:2]

    def read_range(self, key: str, start: int, end: int, version: str) -> bytes:
        if start == end:
            return b""
        with self._errors(key):
            return self._blob(key, version).download_as_bytes(start=start, end=end - 1, checksum=None)

    def download(self, key: str, file: BinaryIO) -> None:
        with self._errors(key):
            self._blob(key).download_to_file(file, raw_download=True)

    def entry(self, key: str) -> Entry | None:
        with self._errors(key):
            blob = self.objects.get_blob(self.root + key)
        return _entry(blob) if blob else None

    def list(self, prefix: str) -> dict[str, Entry]:
        with self._errors(prefix):
            blobs = self.client.list_blobs(self.objects, prefix=self.root + (f"{prefix}/" if prefix else ""))
            return {blob.name[len(self.root) :]: _entry(blob) for blob in blobs if blob.name[-1] != "/"}

    def write(self, key: str, data: Data) -> None:
        with self._errors(key):
            self._blob(key).upload_from_string(bytes(data), "application/octet-stream")

    def put_if(self, key: str, data: bytes, version: str | None) -> str:
        blob = self._blob(key)
        with self._errors(key):  # generation 0 stands for an absent object
            blob.upload_from_string(data, "application/json", if_generation_match=int(version or 0))
        return str(blob.generation)

    def promote(self, source: str, target: str, version: str | None) -> None:
        with self._errors(target):
            self.objects.copy_blob(
                self._blob(source), self.objects, self.root + target, if_generation_match=int(version or 0)
            )

    def delete(self, keys: Iterable[str]) -> None:
        def remove(key: str) -> None:
            with suppress(FileNotFoundError), self._errors(key):
                self._blob(key).delete()

        in_threads(remove, keys)
