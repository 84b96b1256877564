"""What replies carry."""

from fastapi import Response
from pydantic_core import to_json


def measured(values: object) -> Response:
    """JSON for values that may hold arrays, and NaN for what is unknown, which becomes null."""
    body = to_json(values, inf_nan_mode="null", fallback=lambda array: array.tolist())
    return Response(body, media_type="application/json")
