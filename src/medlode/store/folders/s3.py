"""A folder on Amazon S3, or on a service that speaks its protocol (set AWS_ENDPOINT_URL)."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import boto3
import tenacity
from botocore import exceptions
from botocore.config import Config

from medlode.store.folders.base import IO_THREADS, Conflict, Data, Entry
from medlode.store.folders.remote import ObjectFolder

_DELETE_LIMIT = 1000  # keys in one DeleteObjects request
_BROKEN_BODY = (
    exceptions.ResponseStreamingError,
    exceptions.IncompleteReadError,
    exceptions.ReadTimeoutError,
)


def _retry_on(*errors: type[Exception]) -> Any:
    return tenacity.retry(
        retry=tenacity.retry_if_exception_type(errors),
        stop=tenacity.stop_after_attempt(5),
        wait=tenacity.wait_random_exponential(0.2),
        reraise=True,
    )


class _Race(OSError):
    """A 409: two conditional writes met, and S3 asks for another try."""


def _condition(version: str | None) -> dict[str, str]:
    return {"IfNoneMatch": "*"} if version is None else {"IfMatch": version}


class S3Folder(ObjectFolder):
    def __init__(self, address: str) -> None:
        super().__init__(address)
        # The standard mode retries throttling, 5xx and lost connections with back-off.
        config = Config(retries={"mode": "standard", "max_attempts": 5}, max_pool_connections=4 * IO_THREADS)
        with self._errors(""):
            self.client = boto3.Session().client("s3", config=config)

    @contextmanager
    def _errors(self, key: str) -> Iterator[None]:
        where = f"{self.address}/{key}"
        try:
            yield
        except exceptions.ClientError as error:
            code, status = error.response["Error"].get("Code"), error.response["ResponseMetadata"]
            if code == "NoSuchBucket":
                raise OSError(f"The bucket s3://{self.bucket} does not exist; create it first.") from None
            if status.get("HTTPStatusCode") == 404:
                raise FileNotFoundError(f"{where} does not exist.") from None
            if status.get("HTTPStatusCode") == 412:
                raise Conflict(key) from None
            kind = _Race if code == "ConditionalRequestConflict" else OSError
            raise kind(f"S3 refused a request for {where} ({code}); check the access to it.") from None
        except exceptions.BotoCoreError as error:
            raise OSError(f"Cannot reach {where} ({error}); check the credentials and endpoint.") from None

    def _object(self, key: str) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.root + key}

    @_retry_on(*_BROKEN_BODY)  # botocore retries a request, but not the reading of its body
    def _get(self, key: str, **options: str) -> tuple[bytes, dict[str, Any]]:
        response = self.client.get_object(**self._object(key), **options)
        return response["Body"].read(), response

    def read(self, key: str) -> bytes:
        with self._errors(key):
            return self._get(key)[0]

    def read_tail(self, key: str, size: int) -> tuple[bytes, int, str]:
        with self._errors(key):
            data, response = self._get(key, Range=f"bytes=-{size}")
        total = response.get("ContentRange", f"/{len(data)}").rpartition("/")[2]
        return data, int(total), response["ETag"]

    def read_range(self, key: str, start: int, end: int, version: str) -> bytes:
        try:
            with self._errors(key):
                return self._get(key, Range=f"bytes={start}-{end - 1}", IfMatch=version)[0]
        except Conflict:
            raise FileNotFoundError(f"{self.address}/{key} was replaced while it was read.") from None

    def download(self, key: str, file: BinaryIO) -> None:
        with self._errors(key):
            self.client.download_fileobj(self.bucket, self.root + key, file)

    def entry(self, key: str) -> Entry | None:
        try:
            with self._errors(key):
                head = self.client.head_object(**self._object(key))
        except FileNotFoundError:
            return None
        return Entry(head["ContentLength"], head["ETag"], head["LastModified"].timestamp())

    def list(self, prefix: str) -> dict[str, Entry]:
        start = self.root + (f"{prefix}/" if prefix else "")
        with self._errors(prefix):
            pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=start)
            return {
                item["Key"][len(self.root) :]: Entry(
                    item["Size"], item["ETag"], item["LastModified"].timestamp()
                )
                for page in pages
                for item in page.get("Contents", ())
                if not item["Key"].endswith("/")  # the console's marker of a folder
            }

    def write(self, key: str, data: Data) -> None:
        with self._errors(key):
            self.client.put_object(**self._object(key), Body=bytes(data))

    @_retry_on(_Race)
    def put_if(self, key: str, data: bytes, version: str | None) -> str:
        try:
            with self._errors(key):
                return self.client.put_object(**self._object(key), Body=data, **_condition(version))["ETag"]
        except FileNotFoundError:  # the answer to If-Match on an object that is gone
            raise Conflict(key) from None

    @_retry_on(_Race)
    def promote(self, source: str, target: str, version: str | None) -> None:
        with self._errors(target):
            self.client.copy_object(
                **self._object(target), CopySource=self._object(source), **_condition(version)
            )

    def delete(self, keys: Iterable[str]) -> None:
        objects = [{"Key": self.root + key} for key in keys]
        for start in range(0, len(objects), _DELETE_LIMIT):
            request = {"Objects": objects[start : start + _DELETE_LIMIT], "Quiet": True}
            with self._errors(""):
                refused = self.client.delete_objects(Bucket=self.bucket, Delete=request).get("Errors")
            if refused:  # these come inside a 200
                key, code = refused[0]["Key"], refused[0]["Code"]
                raise OSError(f"S3 refused to delete {key} ({code}); allow s3:DeleteObject on the dataset.")
