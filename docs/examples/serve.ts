// A whole loop over `tagrun serve`, with a tool of its own and a model that calls tools in JSON.
// A script stands in for the model. Run it with: npx tsx serve.ts

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

type Event = {
  kind: string;
  id?: number;
  call_id?: string;
  attrs?: Record<string, string>;
  text?: string;
  message?: string;
  tools?: { name: string; description: string; parameters: object }[];
};
type ToolCall = { id: string; name: string; arguments: object };
type Message = { role: string; content: string; tool_calls?: ToolCall[]; tool_call_id?: string };

const tagrun = spawn("tagrun", ["serve", "--dialect", "native"], { stdio: ["pipe", "pipe", "inherit"] });
const lines = createInterface({ input: tagrun.stdout })[Symbol.asyncIterator]();

function send(request: object): void {
  tagrun.stdin.write(JSON.stringify(request) + "\n");
}

/** Answers calls to our own tool until an event of the given kind comes. */
async function until(kind: string): Promise<Event> {
  for (let line = await lines.next(); !line.done; line = await lines.next()) {
    const event: Event = JSON.parse(line.value);
    if (event.kind === kind) return event;
    if (event.kind === "request") send({ op: "answer", id: event.id, text: `${event.attrs?.item} costs 7` });
    if (event.kind === "error") throw new Error(event.message);
  }
  throw new Error("tagrun has exited");
}

/** Put your provider's call here, and give it the tools. */
function model(history: Message[], _tools: Event["tools"]): Message {
  const calls: ToolCall[] = [
    { id: "a", name: "price", arguments: { item: "tea" } },
    { id: "b", name: "execute_command", arguments: { command: "echo $((6 * 7))", timeout_seconds: 5 } },
  ];
  const next = calls[history.filter((message) => message.role === "tool").length];
  return next ? { role: "assistant", content: "", tool_calls: [next] } : { role: "assistant", content: "The order costs 42." };
}

async function main(): Promise<void> {
  send({ op: "define", tool: "price", doc: "Gives an item's price.", params: [{ name: "item", required: true }] });
  send({ op: "tools" });
  const { text: prompt = "", tools } = await until("tools");
  const history: Message[] = [
    { role: "system", content: prompt },
    { role: "user", content: "What do six teas cost?" },
  ];
  for (let done = false; !done; ) {
    const reply = model(history, tools);
    history.push(reply);
    for (const call of reply.tool_calls ?? []) {
      send({ op: "call", tool: call.name, arguments: call.arguments, call_id: call.id });
      const result = await until("result");
      history.push({ role: "tool", tool_call_id: result.call_id, content: result.text ?? "" });
    }
    send({ op: "end_turn" });
    await until("turn_end");
    console.log(history.at(-1)?.content);
    done = !reply.tool_calls;
  }
  tagrun.stdin.end();
}

main();
