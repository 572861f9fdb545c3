"""A whole loop over `tagrun serve`, with a tool of its own. A script stands in for the model."""

import json
import subprocess
from collections.abc import Callable, Iterable
from typing import Any

Message = dict[str, str]
Tool = Callable[[dict[str, str]], str]


class Session:
    def __init__(self, *flags: str) -> None:
        self.tools: dict[str, Tool] = {}
        self.process = subprocess.Popen(
            ["tagrun", "serve", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def send(self, **request: object) -> None:
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def until(self, kind: str) -> dict[str, Any]:
        """Answers tagrun's questions until an event of the given kind comes."""
        for line in self.process.stdout or ():
            event: dict[str, Any] = json.loads(line)
            if event["kind"] == kind:
                return event
            if event["kind"] == "request":
                self.send(op="answer", id=event["id"], text=self.tools[event["tool"]](event["attrs"]))
            elif event["kind"] == "approval":
                self.send(op="approve", id=event["id"], allow=False, reason="keep the user's work")
            elif event["kind"] == "error":
                raise ValueError(event["message"])
        raise EOFError("tagrun has exited")

    def define(self, name: str, doc: str, params: list[str], run: Tool) -> None:
        self.tools[name] = run
        self.send(op="define", tool=name, doc=doc, params=[{"name": param, "required": True} for param in params])

    def prompt(self) -> str:
        self.send(op="tools")
        return str(self.until("tools")["text"])

    def turn(self, reply: Iterable[str]) -> tuple[str, str]:
        """Returns the reply's text and its results, which are "" if it had no call."""
        text = ""
        for piece in reply:
            text += piece
            self.send(op="feed", text=piece)
        self.send(op="end_turn")
        return text, self.until("turn_end")["text"]

    def close(self) -> None:
        self.process.communicate()


def model(history: list[Message]) -> Iterable[str]:
    """Put your provider's streaming call here."""
    last = history[-1]["content"]
    if "execute_command" in last:
        return ["The order costs 42."]
    if "price" in last:
        return ["<execute_comm", "and>echo $((6 * 7))</execute_command>"]
    return ['Let me look it up. <price item="tea"/>']


def main() -> None:
    session = Session("--ask", "discards")
    session.define("price", "Gives an item's price.", ["item"], lambda attrs: f"{attrs['item']} costs 7")
    history = [{"role": "system", "content": session.prompt()}, {"role": "user", "content": "What do six teas cost?"}]
    while True:
        text, results = session.turn(model(history))
        print(text, results, sep="\n")
        if not results:
            break
        history += [{"role": "assistant", "content": text}, {"role": "user", "content": results}]
    session.close()


if __name__ == "__main__":
    main()
