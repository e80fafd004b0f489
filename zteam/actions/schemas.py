"""JSON Schemas without references, which prompts, grammars and every server can use."""

from itertools import count
from typing import Any

_MOST_PARTS = 300
_ADMIT_OTHER_KEYS = ("allOf", "anyOf", "oneOf", "patternProperties", "additionalProperties")
# Not `pattern`: servers support little of regular expressions, and some fail on the rest.
_KEPT = {"type", "enum", "const", "format", "description", "required", "default"}
_KEPT |= {f"{bound}{what}" for bound in ("min", "max") for what in ("imum", "Length", "Items")}


def inlined(part: Any, root: Any = None) -> dict[str, Any]:
    """It admits all that `part` does. What is recursive, too large or of a rare kind is left free."""
    parts = count()

    def inline(schema: Any, open_references: tuple[str, ...]) -> dict[str, Any]:
        if not isinstance(schema, dict) or next(parts) > _MOST_PARTS:
            return {}
        plain = {name: value for name, value in schema.items() if name in _KEPT}
        match schema:
            case {"$ref": str(reference)} if reference not in open_references:
                return inline(referred_to(reference, root or part), (*open_references, reference)) | plain
            case {"allOf": [only]}:
                return inline(only, open_references) | plain
            case {"properties": dict(properties)}:
                plain["properties"] = {name: inline(each, open_references) for name, each in properties.items()}
                if any(map(schema.get, _ADMIT_OTHER_KEYS)):
                    plain["additionalProperties"] = True
            case {"anyOf": list(options)} | {"oneOf": list(options)}:
                plain["anyOf"] = [inline(each, open_references) for each in options]
            case {"type": list(kinds)}:
                return inline({"anyOf": [{**schema, "type": kind} for kind in kinds]}, open_references)
            case {"type": "array"}:
                plain["items"] = inline(None if "prefixItems" in schema else schema.get("items"), open_references)
        return plain

    return inline(part, ())


def referred_to(reference: str, root: Any) -> Any:
    for name in reference.split("/")[1:] if reference.startswith("#") else [""]:
        root = root.get(name.replace("~1", "/").replace("~0", "~")) if isinstance(root, dict) else None
    return root


def as_one_object(root: dict[str, Any]) -> dict[str, Any]:
    """With the properties of its alternatives and parts as its own. It admits all that `root` does."""
    properties: dict[str, Any] = {}
    required: list[str] = []
    pending, is_open, is_described = [(root, True)], False, False
    for _, (schema, applies) in zip(range(_MOST_PARTS), pending, strict=False):
        if isinstance(schema, dict):
            for name, part in (schema.get("properties") or {}).items():
                is_known = properties.get(name, part) == part
                properties[name] = part if is_known else {"anyOf": [properties[name], part]}
            required += (schema.get("required") or ()) if applies else ()
            is_open |= schema.get("additionalProperties", False) is not False or "patternProperties" in schema
            is_described |= "properties" in schema or "additionalProperties" in schema
            pending += [(referred_to(schema["$ref"], root), applies)] if isinstance(schema.get("$ref"), str) else []
            pending += [
                (each, applies and key == "allOf")
                for key in ("allOf", "anyOf", "oneOf")
                for each in schema.get(key, ())
            ]
    merged = {"properties": properties, "required": required, "additionalProperties": is_open or not is_described}
    return {name: value for name, value in root.items() if name != "$ref"} | merged
