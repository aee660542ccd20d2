"""Takes a small model file apart as docs/model-format.md describes it, and puts it together."""

import hashlib
import json
import math
import struct

import numpy as np
import pyarrow as pa

MAGIC = b"\x89BCM\r\n\x1a\n"
NODE = np.dtype("<i4, <i4, <i4, <u2, u1, u1, <i8, <f8, <f8, <f8")
NODE.names = (
    "table",
    "left",
    "levels",
    "last",
    "missing",
    "zero",
    "rows",
    "hessian",
    "gain",
    "value",
)


def take_apart(content):
    magic, version, length = struct.unpack_from("<8sIQ", content)
    header, offset, arrays = json.loads(content[20 : 20 + length]), 20 + length, []
    listed = [*zip(["<i8", NODE, "<u2", "<u2", "<f8"], header["lengths"], strict=True)]
    for dtype, count in listed + [("<f8", math.prod(own)) for own in header["results"].values()]:
        size, planes = count * np.dtype(dtype).itemsize, b""
        if count:
            (stored,) = struct.unpack_from("<I", content, offset)
            planes, offset = content[offset + 4 : offset + 4 + stored], offset + 4 + stored
            planes = planes if stored == size else pa.decompress(planes, size, "zstd")
        by_byte = np.frombuffer(planes, np.uint8).reshape(np.dtype(dtype).itemsize, count)
        arrays.append(np.frombuffer(by_byte.T.tobytes(), dtype).copy())
    assert (magic, version) == (MAGIC, 1)
    assert content == with_checksum(content[:offset])
    return header, arrays


def with_checksum(body):
    return body + hashlib.sha256(body).digest()


def put_together(header, arrays, version=1):
    text = json.dumps(header).encode()
    body = struct.pack("<8sIQ", MAGIC, version, len(text)) + text
    for array in filter(len, arrays):
        planes = array.view(np.uint8).reshape(len(array), -1).T.tobytes()
        body += struct.pack("<I", len(planes)) + planes
    return with_checksum(body)
