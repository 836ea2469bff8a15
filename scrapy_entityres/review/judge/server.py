"""This module asks a server that speaks OpenAI's chat completions protocol, and words what can go wrong."""

import os
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from scrapy_entityres.errors import EntityResError, MissingExtra, SettingError
from scrapy_entityres.review.judge.prompt import SCHEMA, Answer, Message, one_line, read_answer

_KEY = "OPENAI_API_KEY"
_RESPONSE_FORMAT = {"type": "json_schema", "json_schema": {"name": "verdict", "schema": SCHEMA, "strict": True}}
# A shorter key is a placeholder for a local server, and hiding it would garble ordinary words.
_SHORTEST_SECRET = 4


class JudgeError(EntityResError):
    """The server can't be asked any more."""


class Reply(NamedTuple):
    """This is what came back for one question: an answer, or else a clause that says what is wrong with it."""

    answer: Answer | None
    fault: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0


def request_body(model: str, messages: list[Message]) -> dict[str, Any]:
    """It sets no temperature and no limit on tokens, since reasoning models refuse the one and exceed the other."""
    return {"model": model, "messages": messages, "response_format": _RESPONSE_FORMAT}


def base_url(url: str) -> str:
    """Check an address, and take off the path of the request if the user has given that too."""
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise SettingError("--url must be a web address, such as http://localhost:11434/v1.")
    if parts.username or parts.query:
        raise SettingError(f"--url can't have a password or a query. Put a key in {_KEY}.")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


class Server:
    """Several threads may ask it at once. Nothing that it returns or raises holds the key."""

    def __init__(self, url: str, model: str, timeout: float) -> None:
        try:
            import openai
        except ImportError:
            raise MissingExtra("entityres judge", "judge") from None
        self._openai = openai
        self._url = base_url(url)
        self._model = model
        self._timeout = timeout
        self._key = os.environ.get(_KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise SettingError(f"{_KEY} has a character that no key has. Copy the key again.")
        self._client = openai.OpenAI(base_url=self._url, api_key=self._key or "none", timeout=timeout)
        self._takes_schema = True

    def close(self) -> None:
        self._client.close()

    def ask(self, messages: list[Message]) -> Reply:
        openai = self._openai
        try:
            return self._reply(self._post(messages))
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            # This may be about the one pair, as when a content filter refuses a title.
            return Reply(None, f"was a refusal of the request: {self._said(error)}")
        except openai.APIStatusError as error:
            raise JudgeError(f"{self._url}: {self._advice(error.status_code)} It said: {self._said(error)}") from None
        except openai.APITimeoutError:
            advice = "If the model is slow, raise --timeout."
            raise JudgeError(f"{self._url}: timed out, with no reply in {self._timeout:g} seconds. {advice}") from None
        except openai.APIConnectionError as error:
            cause = self._safe(str(error.__cause__ or error))
            raise JudgeError(f"{self._url}: can't connect: {cause}. Check --url, and that the server runs.") from None

    def _post(self, messages: list[Message]) -> Any:
        """Give the HTTP response. A server that can't enforce a schema is asked without one from then on."""
        body = request_body(self._model, messages)
        create = self._client.chat.completions.with_raw_response.create
        if self._takes_schema:
            try:
                return create(**body).http_response
            except (self._openai.BadRequestError, self._openai.UnprocessableEntityError) as error:
                if not any(word in error.message.lower() for word in ("format", "schema")):
                    raise
                self._takes_schema = False
        del body["response_format"]
        return create(**body).http_response

    def _reply(self, response: Any) -> Reply:
        try:
            completion = response.json()
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            text = self._hidden(str(choice["message"].get("content") or ""))
            tokens = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
        except (ValueError, LookupError, TypeError, AttributeError):
            return Reply(None, f"was not the JSON of a chat completion: {self._safe(response.text)[:100]}")
        if choice.get("finish_reason") == "length":
            return Reply(None, "was cut off at the server's limit on tokens", *tokens)
        if answer := read_answer(text):
            return Reply(answer, "", *tokens)
        return Reply(None, f'was not JSON with a verdict: "{one_line(text)[:100]}"', *tokens)

    def _advice(self, status: int) -> str:
        if status in (401, 403):
            return f"the server refused the key in {_KEY}." if self._key else f"the server needs a key in {_KEY}."
        if status == 404:
            return f'the server has no model "{self._model}", or --url is wrong. That usually ends in /v1.'
        if status == 429:
            return "a rate limit or a quota was reached, and waiting didn't help. Try again later."
        return f"the server failed with HTTP status {status}."

    def _said(self, error: Any) -> str:
        said = error.body.get("message") if isinstance(error.body, dict) else None
        return self._safe(str(said or error.message))

    def _safe(self, text: str) -> str:
        return one_line(self._hidden(text))

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "***") if len(self._key) >= _SHORTEST_SECRET else text
