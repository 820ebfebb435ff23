"""Sorts a provider's failures by what to do about them."""

import re
from collections.abc import Mapping

from factpipe.util.errors import FactpipeError, InputError
from factpipe.util.http import CallError, status_error

_NO_MONEY = re.compile(
    r"insufficient[_ ](?:quota|balance|credits|funds)|credit[_ ]balance|billing_(?:hard_limit|error|not_active)"
    r"|spend(?:ing)?[_ -]limit|usage limits?\b",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"api[_ ]key[_ ](?:not valid|invalid)|(?:invalid|incorrect)[_ ]api[_ ]key", re.IGNORECASE)
POLICY = re.compile(
    r"invalid_prompt|content[_ ](?:filter|policy|management policy|exists risk|violates)|bio_policy|policy_?violation"
    r"|moderation|data_?inspection_?failed|(?:inappropriate|prohibited|sensitive)[_ ]content|considered high risk"
    r"|safety_check_type|不安全或敏感",
    re.IGNORECASE,
)
_NO_SCHEMA = re.compile(r"response_format|json_schema|text\.format|output_config\.format")
_MUST_THINK = re.compile(r"thinking.{0,40}disabled|(?:reasoning|thinking).{0,40}(?:mandatory|cannot be disabled)", re.I)


class EmptyAccountError(FactpipeError):
    stops_every_language = True


class NotFoundError(InputError):
    pass


class PolicyError(CallError):
    """The provider refuses this content, and would again."""


def fault_from(model: str, key_variable: str | None, status: int, body: str, headers: Mapping[str, str]) -> Exception:
    """Return the error for a failed reply: a `CallError` fails that call, and any other ends the task."""
    cause = f"HTTP {status}: {' '.join(body.split())[:400]}"
    if status == 402 or (status in (400, 403, 429) and _NO_MONEY.search(body)):
        return EmptyAccountError(f'The account behind "{model}" is out of money or at its spend limit. {cause}')
    # A refusal is stored for good, so a proxy's block page must not pass for one.
    if (
        status in (400, 403, 422, 451)
        and body.lstrip().startswith(("{", "[", "Content violates"))
        and POLICY.search(body)
    ):
        return PolicyError(cause)
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        advice = f"Check {key_variable}." if key_variable else f"Name its key's variable in models.{model}.api_key_env."
        return InputError(f'The provider of "{model}" refused the API key. {advice} {cause}')
    if status == 404 or 300 <= status < 400:
        return NotFoundError(f"models.{model}: the provider knows no such model or address. {cause}")
    if status == 400 and _MUST_THINK.search(body):
        return InputError(f'"{model}" cannot switch its thinking off. Set effort = "low" in place of "none". {cause}')
    if status in (400, 422) and _NO_SCHEMA.search(body):
        return CallError(
            f"if the server takes no JSON schema, set structured_output = false in [models.{model}]. {cause}"
        )
    return status_error(status, headers, body)
