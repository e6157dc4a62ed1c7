"""The APIs through which the agents speak to a model: how each one asks, and how it wants its answer."""

import json
import secrets
from typing import NamedTuple

TOKENS_IN, TOKENS_OUT = 900, 30


class Call(NamedTuple):
    tool: str
    arguments: dict


class Dialect:
    """One request. Each subclass reads the keys of its own API, and streams a text or a `Call` in it."""

    history_key = "messages"
    content_key = "content"

    def __init__(self, path, body):
        self.body, self.history = body, body[self.history_key]
        # Gemini's API alone names the model in the path.
        self.model = body.get("model") or path.rpartition("/")[2].partition(":")[0]

    @property
    def has_tools(self):
        """An agent leaves its tools out when it only wants a title or a summary."""
        return bool(self.body.get("tools"))

    @property
    def user_texts(self):
        """Every piece of text that was sent as the user's, oldest first. Tool results are not among them."""
        texts = []
        for entry in self.history:
            if entry.get("role") == "user":
                content = entry[self.content_key]
                pieces = [{"text": content}] if isinstance(content, str) else content
                texts += [piece["text"] for piece in pieces if "text" in piece]
        return texts

    def holds(self, text):
        """Whether `text` is anywhere in the request: its instructions, its history or a tool's result."""
        return json.dumps(text)[1:-1] in json.dumps(self.body)


class Anthropic(Dialect):
    def stream(self, answer):
        if isinstance(answer, Call):
            opening = {"type": "tool_use", "id": _fresh("toolu"), "name": answer.tool, "input": {}}
            filling = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
        else:
            opening, filling = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}
        tokens = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
        envelope = {"type": "message", "id": _fresh("msg"), "model": self.model, "role": "assistant"}
        stop = {"stop_reason": "tool_use" if isinstance(answer, Call) else "end_turn"}
        return (
            _event("message_start", message=envelope | {"content": [], "usage": tokens})
            + _event("content_block_start", index=0, content_block=opening)
            + _event("content_block_delta", index=0, delta=filling)
            + _event("content_block_stop", index=0)
            + _event("message_delta", delta=stop, usage=tokens)
            + _event("message_stop")
        )


class OpenAIResponses(Dialect):
    history_key = "input"

    def stream(self, answer):
        if isinstance(answer, Call):
            item = {"type": "function_call", "call_id": _fresh("call"), "name": answer.tool}
            item["arguments"] = json.dumps(answer.arguments)
        else:
            item = {"type": "message", "role": "assistant"}
            item["content"] = [{"type": "output_text", "text": answer}]
        name = {"id": _fresh("resp")}
        tokens = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
        tokens["total_tokens"] = sum(tokens.values())
        return (
            _event("response.created", response=name)
            + _event("response.output_item.done", output_index=0, item=item | {"id": _fresh("item")})
            + _event("response.completed", response=name | {"usage": tokens})
        )


class Gemini(Dialect):
    history_key = "contents"
    content_key = "parts"

    def stream(self, answer):
        if isinstance(answer, Call):
            part = {"functionCall": {"name": answer.tool, "args": answer.arguments}}
        else:
            part = {"text": answer}
        candidate = {"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}
        tokens = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
        tokens["totalTokenCount"] = sum(tokens.values())
        return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': tokens})}\n\n"


def dialect_at(path):
    """The dialect that is spoken at a URL's path, or `None` where an agent asks for something else."""
    last_word = path.partition("?")[0].replace(":", "/").rpartition("/")[2]
    return {"messages": Anthropic, "responses": OpenAIResponses, "streamGenerateContent": Gemini}.get(
        last_word
    )


def _event(name, **fields):
    return f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"


def _fresh(kind):
    return f"{kind}_{secrets.token_hex(10)}"
