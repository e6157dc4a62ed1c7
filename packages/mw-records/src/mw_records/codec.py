"""Turn a named tuple or a dataclass into JSON's types and back. Its fields are the keys.

Text that is not UTF-8, as a path or an argument may be, is stored as the list of its bytes.
"""

import contextlib
import dataclasses
import functools
from enum import Enum
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from .decoding import Json

_Value = TypeVar("_Value")


class ShapeError(ValueError):
    """What is stored does not fit the value's annotations."""


def decode(kind: type[_Value], stored: object) -> _Value:
    """A key that is absent or null has its field's default, and a key that is no field is ignored."""
    try:
        value: _Value = _decoded(kind, stored)
    except (TypeError, ValueError) as error:
        raise ShapeError(f"this is no {kind.__name__}: {error}") from None
    return value


def decode_leniently(kind: type[_Value], stored: object) -> _Value:
    """The same, where a key of the wrong shape has its field's default too. Every field must have one."""
    values, fields = {}, _fields(cast(type, kind))
    for name, each in stored.items() if isinstance(stored, dict) else ():
        if name in fields:
            with contextlib.suppress(TypeError, ValueError):
                values[name] = _decoded(fields[name], each)
    return kind(**values)


def encode(value: Any, *, over: object = None) -> Json:
    """`over` is what was stored before. Its keys that are no fields are a later release's, and are kept.

    A list is replaced whole, because nothing says which of its new members stands for which old one.
    """
    stored = over if isinstance(over, dict) else {}
    return stored | {
        name: _encoded(getattr(value, name), stored.get(name)) for name in _fields(value.__class__)
    }


def encode_sparsely(value: object, *, over: object = None) -> Json:
    """The same, without the fields that have their defaults. Every field must have one."""
    defaults = encode(type(value)()).items()
    return dict(item for item in encode(value, over=over).items() if item not in defaults)


@functools.cache
def _fields(kind: type) -> dict[str, Any]:
    """The type of each field. It is empty for a class that is neither a named tuple nor a dataclass."""
    return get_type_hints(kind) if hasattr(kind, "_fields") or dataclasses.is_dataclass(kind) else {}


def _encoded(value: Any, stored: object) -> object:
    match value:
        case str() if value.encode(errors="replace").decode() != value:
            return list(value.encode(errors="surrogateescape"))
        case _ if _fields(value.__class__):
            return encode(value, over=stored)
        case dict():
            earlier = stored if isinstance(stored, dict) else {}
            return {key: _encoded(each, earlier.get(key)) for key, each in value.items()}
        case list() | tuple():
            return [_encoded(each, None) for each in value]
    return value


def _decoded(kind: Any, stored: Any) -> Any:
    if type(stored) is kind:
        return stored
    origin, arguments = get_origin(kind), get_args(kind)
    match stored:
        case _ if origin is UnionType:
            (inner,) = set(arguments) - {NoneType}
            return _decoded(inner, stored)
        case dict() if origin is dict:
            return {key: _decoded(arguments[1], each) for key, each in stored.items()}
        case dict() if fields := _fields(kind):
            known = (name for name in fields if stored.get(name) is not None)
            return kind(**{name: _decoded(fields[name], stored[name]) for name in known})
        case list() if origin in (list, tuple):
            return origin(_decoded(arguments[0], each) for each in stored)
        case [_, *_] if kind is str:
            return bytes(stored).decode(errors="surrogateescape")
        case str() if issubclass(kind, Enum):
            return kind(stored)
        case int() if kind is float:
            return stored
    raise TypeError(f"{type(stored).__name__} stands where {kind} belongs")
