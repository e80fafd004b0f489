"""The Hugging Face hub's settings, and one sentence on why a model could not be fetched from it."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from zteam.commons.errors import ZteamError
from zteam.commons.keys import describe_error, without_secrets
from zteam.commons.settings import read_dotenv

_SETTINGS = ("HF_HOME", "HF_ENDPOINT", "HF_HUB_OFFLINE")


def read_hub_settings() -> None:
    """Before its package is imported, which reads only the environment."""
    found = {name: value for name, value in read_dotenv().items() if name in _SETTINGS and name not in os.environ}
    if "HF_ENDPOINT" in found:  # a token that was set elsewhere was not meant for this address
        found["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"
    os.environ.update(found)


@contextmanager
def explaining_the_hub(model: str, kind: type[ZteamError], needs: str = "") -> Iterator[None]:
    try:
        yield
    except ZteamError:
        raise
    except Exception as error:
        raise kind(without_secrets(_why(model, error, needs).strip())) from None


def not_downloaded(model: str) -> str:
    return f"{model} has not been wholly downloaded yet, and HF_HUB_OFFLINE is set."


def _why(model: str, error: BaseException, needs: str) -> str:
    from huggingface_hub import constants, errors

    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.ENOTDIR):
        return f"Cannot store {model} in {constants.HF_HOME} ({error.strerror}). Set HF_HOME to another folder."
    if isinstance(error, errors.HFValidationError):
        return f"{model} is not a file or folder here, nor a hub id such as publisher/name."
    if isinstance(error, errors.GatedRepoError):
        return f"{model} is gated: accept its terms on the hub, and export HF_TOKEN."
    if constants.HF_HUB_OFFLINE:
        return not_downloaded(model)
    if getattr(response, "status_code", None) in (401, 403, 404):
        return f"{model} is no folder here, and the hub does not offer it: check its name, or export HF_TOKEN. {needs}"
    cause = describe_error(error.__cause__ or error).partition("\n")[0][:200]
    return (
        f"Cannot fetch {model} from {constants.ENDPOINT}: check the network, or set HF_ENDPOINT to a mirror ({cause})."
    )
