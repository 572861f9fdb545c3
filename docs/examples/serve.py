"""Drives `tagrun serve`: streams a reply in, and reads its results back."""

import json
import subprocess
from collections.abc import Iterable


class Session:
    def __init__(self, *flags: str) -> None:
        self.process = subprocess.Popen(
            ["tagrun", "serve", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def send(self, **request: object) -> None:
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def turn(self, reply: Iterable[str]) -> str:
        """Returns the model's next message, or "" if the reply had no call."""
        for piece in reply:
            self.send(op="feed", text=piece)
        self.send(op="end_turn")
        for line in self.process.stdout or ():
            event = json.loads(line)
            if event["kind"] == "approval":
                self.send(op="approve", id=event["id"], allow="sudo" not in event["body"])
            elif event["kind"] == "turn_end":
                return str(event["text"])
        raise EOFError("tagrun has exited")

    def close(self) -> None:
        self.process.communicate()


if __name__ == "__main__":
    session = Session("--approve")
    print(session.turn(["Let me check. <execute_comm", "and>echo $((6 * 7))</execute_command>"]), end="")
    session.close()
