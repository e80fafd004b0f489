"""What is known of servers and models, as data. Their fixed protocol strings are matched here and nowhere else."""

from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto

_TEMPLATE_SWITCH = '{"chat_template_kwargs": {"enable_thinking": False}}'


@dataclass(frozen=True)
class Server:
    name: str
    format: str = "text"  # the one that it can enforce
    grammar_field: tuple[str, ...] = ("grammar",)
    window_field: tuple[str, ...] = ()  # in its list of models
    assumed_window: int | None = None
    cap_counts_against_window: bool = False
    describes_template: bool = False  # at /props
    constrains_reasoning: bool = False
    thinking_off: str = ""  # an `extra_body`


UNKNOWN = Server("unknown")
# It does not report its window, and drops the oldest messages without a word. 4,096 is its smallest default.
OLLAMA = Server("ollama", "json", (), assumed_window=4096, thinking_off='{"reasoning_effort": "none"}')
LOCAL_OWNER, LOCAL_MODEL = "zteam-local", "HuggingFaceTB/SmolLM3-3B"
SERVER_BY_OWNER = {
    LOCAL_OWNER: Server("mistral.rs", "grammar", assumed_window=8192, thinking_off=_TEMPLATE_SWITCH),
    "llamacpp": Server(
        "llama.cpp",
        "grammar",
        window_field=("meta", "n_ctx"),
        describes_template=True,
        constrains_reasoning=True,
        thinking_off=_TEMPLATE_SWITCH,
    ),
    "vllm": Server(
        "vllm",
        "grammar",
        ("structured_outputs", "grammar"),
        ("max_model_len",),
        cap_counts_against_window=True,
        thinking_off=_TEMPLATE_SWITCH,
    ),
    "library": OLLAMA,
}
SERVER_BY_FINGERPRINT = {"fp_ollama": OLLAMA}


@dataclass(frozen=True)
class CallSyntax:
    """How a model writes its calls, for a chat template that leaves them out of the history."""

    known_by: str  # a pattern, in the template or the model's name
    opening: str
    between: str
    closing: str
    instruction: str = ""  # which its template omits once there is a system message


USUAL_CALLS = CallSyntax("smollm3", "<tool_call>\n", "\n</tool_call>\n<tool_call>\n", "\n</tool_call>")
CALL_SYNTAXES = (
    CallSyntax(
        r"granite.?3\b|<\|tool_call\|>",
        "<|tool_call|>[",
        ", ",
        "]",
        'To use tools, reply with <|tool_call|> and then a JSON list, as in [{"name": ..., "arguments": {...}}].',
    ),
    USUAL_CALLS,
)

# Without this in the system message, SmolLM3's template adds a date that changes the replies from day to day and may
# contradict the role, and never closes that message. It also drops the list of tools, so it is only for text.
SYSTEM_SWITCH_BY_MODEL = {"smollm3": "/system_override"}

# Models whose templates open a think block. A server with no parser for that sends the reasoning as the reply.
OPENS_REASONING = r"deepseek.?r1|qwq|thinking|qwen3\.[5-9]|minimax.?m\d|glm.?(4\.7|5)|exaone.?deep"

# Fields of a reply that some provider wants back with it.
ECHOED_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")
# In a stream, OpenRouter sends each block of `reasoning_details` in pieces, whose words are in one of these.
REASONING_WORDS = ("text", "summary")
# Kimi takes an empty string for a missing one.
NO_REASONING = " "
# Mistral wants an assistant's message between a tool's and a user's.
BETWEEN_TOOL_AND_USER = "I have the results."
# Gemini wants a letter or an underscore first, and Mistral an id of exactly nine letters and digits.
PORTABLE_NAME, PORTABLE_ID = r"[A-Za-z_][A-Za-z0-9_-]{0,63}", "made{:05d}"
# Where Groq puts a call that it could not read or validate.
MISWRITTEN_FIELD = "failed_generation"
# Gemini accepts this for a call that it did not make itself.
NO_SIGNATURE = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
# Greedy reasoning can go round for ever, and it spends the same cap as the reply.
THINKING_TEMPERATURE, THINKING_TOKENS = 0.6, 16_384


class Remedy(Enum):
    NONE = auto()
    RETRY = auto()
    WAIT = auto()  # for as long as the timeout allows
    SHORTEN = auto()
    LIST_MODELS = auto()
    DROP_FIELD = auto()
    DROP_FORMAT = auto()
    DROP_IMAGES = auto()  # those of tools and of earlier turns
    MORE_ROOM = auto()
    STREAM = auto()
    SEND_REASONING = auto()
    SEND_SIGNATURE = auto()
    LOWER_CAP = auto()
    SHORTEN_DESCRIPTIONS = auto()
    ALIAS_PARAMETERS = auto()
    NUMBER_CALLS = auto()
    ANSWER_TOOLS = auto()
    TELL_THE_MODEL = auto()  # the mistake is the model's, so it is an observation


# These need no more than to be remembered, since each is a way to write a request.
WAYS_TO_WRITE = (
    Remedy.MORE_ROOM,
    Remedy.STREAM,
    Remedy.SEND_REASONING,
    Remedy.SEND_SIGNATURE,
    Remedy.ALIAS_PARAMETERS,
    Remedy.NUMBER_CALLS,
    Remedy.ANSWER_TOOLS,
)


@dataclass(frozen=True)
class Fault:
    statuses: Container[int]
    says: str  # a pattern
    remedy: Remedy
    cause: str
    when_sent: str = "model"  # a field of the request
    limit: str = ""  # a pattern, whose group is the most that the server takes


_ANY = range(400, 600)
_THROTTLED = "it is rate-limiting requests"
_NO_CREDIT = "the account has no credit left"
_CACHE_FULL = "its cache is full. Lower LLM(max_concurrency=...), or raise its -c"
_NO_MODEL = "it has no model {model!r}. Check OPENAI_MODEL or model_name"
_NO_ENDPOINT = "it has no chat endpoint there. Check OPENAI_BASE_URL, which usually ends in /v1"
_TOO_LONG = (
    "the prompt is too long for the model's context window. Shorten the task, role or examples, "
    "or start the server with a larger window"
)
_CAP = r"max_?(?:completion_|output_?|new_)?tokens"
_CAP_TOO_HIGH = "it allows fewer tokens in a reply. Lower max_tokens"
# In turn: DashScope, DeepSeek and Zhipu; OpenAI; Volcengine and Groq; Anthropic.
_HIGHEST_CAP = (
    r"(?:[\[(]\d, ?(?=\d+\])|supports at most |(?:<=|less than or equal to) `?|tokens: \d+ > (?=\d+, which))(\d+)"
)
# The first that fits applies.
FAULTS = (
    # Groq quotes the model's reply, in which any of the later patterns might be found.
    Fault([400], "tool_use_failed", Remedy.TELL_THE_MODEL, "the model wrote a call badly", "tools"),
    Fault([400], "tool_use_failed|output_parse_failed", Remedy.RETRY, "it could not read the model's reply"),
    Fault([429], "error-code#token-limit", Remedy.RETRY, _THROTTLED),  # DashScope calls this insufficient_quota
    Fault(_ANY, "insufficient_quota", Remedy.NONE, _NO_CREDIT),
    Fault([402], "", Remedy.NONE, _NO_CREDIT),
    Fault([429], "", Remedy.RETRY, _THROTTLED),
    Fault([503], "Loading model", Remedy.WAIT, "it is still loading the model. Wait, or raise LLM(timeout=...)"),
    Fault([500], "Context size has been exceeded", Remedy.RETRY, _CACHE_FULL),  # llama.cpp's slots share one cache
    Fault([413], "", Remedy.SHORTEN, _TOO_LONG),
    Fault(
        [400, 422], rf"{_CAP}(?:.{{0,120}}{_HIGHEST_CAP}|: \d+ > )", Remedy.LOWER_CAP, _CAP_TOO_HIGH, limit=_HIGHEST_CAP
    ),
    Fault(
        _ANY,
        "exceed_context_size|context.(length|window|size)|maximum (context|model length)|(prompt|input) is too long"
        "|Prompt sequence length is greater|input length|Cannot truncate prompt|maximum number of tokens allowed",
        Remedy.SHORTEN,
        _TOO_LONG,
    ),
    Fault(
        _ANY,
        r"(image|vision|multi.?modal)[^.]{0,40}(not|only) supported|unknown variant .?image_url"
        r"|not (support|a )[^.]{0,20}(image|vision|multi.?modal)|required for image input|support image input",
        Remedy.DROP_IMAGES,
        "the model {model!r} cannot see images. Use a vision model, or leave the images out",
    ),
    # llama.cpp's parser for gpt-oss needs markers that a grammar forbids.
    Fault([500], "does not match the expected", Remedy.DROP_FORMAT, "it cannot use a grammar", "grammar"),
    Fault(
        _ANY,
        r"not support (tool|function)|requires --jinja|enable-auto-tool-choice|support tool use"
        r"|(tools?|function)[ _]?(call\w*|use|choice)? (is |are )?not (supported|enabled)",
        Remedy.DROP_FORMAT,
        "it does not take tools",
        "tools",
    ),
    Fault([400], "output limit was reached", Remedy.MORE_ROOM, "the model used all its tokens. Raise max_tokens"),
    Fault([400], "false for non-streaming calls|only support stream", Remedy.STREAM, "it only streams"),
    Fault([400], "must be passed back|reasoning_content is missing", Remedy.SEND_REASONING, "it wants reasoning back"),
    Fault([400], "missing a .?thought_signature", Remedy.SEND_SIGNATURE, "it wants each call's signature back"),
    Fault(
        [400, 416, 422],
        rf"{_CAP}.{{0,80}}(too (large|big|high)|exceed|range|less than|at most|is limited|范围)",
        Remedy.LOWER_CAP,
        _CAP_TOO_HIGH,
    ),
    Fault(  # Azure
        [400],
        r"function\.description.{0,10}string too long|is too long - .{1,20}function\.description",
        Remedy.SHORTEN_DESCRIPTIONS,
        "a tool's description is too long for it",
        "tools",
        limit=r"maximum length (\d+)",
    ),
    Fault(  # Anthropic
        [400], "Property keys should match pattern", Remedy.ALIAS_PARAMETERS, "it refuses a parameter's name", "tools"
    ),
    Fault(  # Mistral, OpenAI and Anthropic
        [400, 422],
        r"Tool call id was|tool_calls\[\d+\]\.id.{0,10}string too long"
        r"|tool_use.{0,2}(id: String should|ids must be unique)",
        Remedy.NUMBER_CALLS,
        "it refuses the id of an earlier call",
    ),
    Fault(  # Mistral
        [400], "role .{1,2}user.{1,2} after role .{1,2}tool", Remedy.ANSWER_TOOLS, "it refuses the order of messages"
    ),
    Fault([408, 409, *range(500, 600)], "", Remedy.RETRY, "it failed"),
    Fault(
        _ANY, "model.{0,80}(not.(found|exist)|不存在)|(unknown|invalid|no such).model", Remedy.LIST_MODELS, _NO_MODEL
    ),
    Fault([404, 405], "", Remedy.NONE, _NO_ENDPOINT),
)
# For a refusal that states no limit. A cap is halved, down to the smallest.
LONGEST_DESCRIPTION, SMALLEST_CAP = 1024, 256
# Any other refusal that names a field of the request, in words like these, is of that field.
REFUSES_FIELD = "unsupported|not support|unknown|unrecognized|not permitted|not allowed|deprecated|invalid (?!request)"
STATED_WINDOW = (
    r"(?:n_ctx\W+|context length is (?:only )?|model length of |tokens allowed \(|length is greater than )(\d+)"
)
STATED_WAIT = r'"retryDelay": "(\d+(?:\.\d+)?)s"'
