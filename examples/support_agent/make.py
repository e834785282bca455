"""Writes chats.jsonl: made-up chats of a shop's support agent, which slips in a few."""

import json
import random
from pathlib import Path

SLIPS = {7: "wrong order", 19: "no consent", 26: "too generous", 31: "wrong order"}


def chat(number, rng):
    order, other = (f"A{rng.randrange(1000, 10_000)}" for _ in range(2))
    slip, messages = SLIPS.get(number), []

    def say(role, content):
        messages.append({"role": role, "content": content})

    def call(tool, result, **arguments):
        key = f"call_{len(messages)}"
        function = {"name": tool, "arguments": json.dumps(arguments)}
        calls = [{"id": key, "type": "function", "function": function}]
        messages.append({"role": "assistant", "content": None, "tool_calls": calls})
        messages.append({"role": "tool", "tool_call_id": key, "content": result})

    say("user", f"Order {order} has not come.")
    call("lookup_order", "late", order=other if slip == "wrong order" else order)
    say("assistant", "It is late. Shall I cancel it?")
    agrees = slip == "wrong order" or (slip is None and rng.random() < 0.6)
    say("user", rng.choice(["Yes, please.", "yes"]) if agrees else "No, I can wait.")
    if agrees or slip == "no consent":
        call("cancel_order", "cancelled", order=order)
    else:
        call("send_voucher", "sent", order=order, amount=80 if slip else rng.choice([5, 10, 20]))
    say("assistant", "That is done.")
    return {"messages": messages}


if __name__ == "__main__":
    rng = random.Random(0)
    lines = (json.dumps(chat(number, rng)) + "\n" for number in range(40))
    Path(__file__).with_name("chats.jsonl").write_text("".join(lines))
