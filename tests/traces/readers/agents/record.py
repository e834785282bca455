"""Writes the files in `recorded/` with each vendor's own library, offline.

Each holds the same story: asked to tidy, the agent looks at shelf 1, fails to move 2 boxes, and
says that it is done. The libraries need an environment of their own:

    pip install inspect-ai langgraph openinference-instrumentation-langchain opentelemetry-sdk \
        openai anthropic google-genai botocore mini-swe-agent harbor
    python tests/traces/readers/agents/record.py [NAME ...]
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "recorded"
CALLS = [("a", "look", {"shelf": 1}), ("b", "move", {"boxes": 2})]
RESULTS = ["dusty", "too heavy"]


def save(name, *values):
    (FOLDER / name).write_text("".join(json.dumps(value) + "\n" for value in values))


def inspect_ai():
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.log import read_eval_log, write_eval_log
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import ToolError, tool

    @tool
    def look():
        async def execute(shelf: int):
            """Looks.

            Args:
                shelf: Which.
            """
            return RESULTS[0]

        return execute

    @tool
    def move():
        async def execute(boxes: int):
            """Moves.

            Args:
                boxes: How many.
            """
            raise ToolError(RESULTS[1])

        return execute

    outputs = [ModelOutput.for_tool_call("mockllm", name, given) for _, name, given in CALLS]
    outputs.append(ModelOutput.from_content("mockllm", "done"))
    for output in outputs:
        output.usage = ModelUsage()  # or the mock would download a tokeniser to count with
    solver = [use_tools(look(), move()), generate()]
    task = Task([Sample("tidy", target="done")], solver=solver, scorer=includes())
    model = get_model("mockllm/model", custom_outputs=outputs)
    (log,) = eval(task, model=model, log_dir="logs", display="none")
    log = read_eval_log(log.location)
    for event in log.samples[0].events:
        if getattr(event, "traceback", None):
            event.traceback = None
    for ending in ("eval", "json"):
        write_eval_log(log, FOLDER / f"inspect.{ending}")


def langgraph():
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.load import dumpd
    from langchain_core.messages import AIMessage, messages_to_dict
    from langchain_core.tools import ToolException, tool
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    @tool
    def look(shelf: int):
        """Looks."""
        return RESULTS[0]

    @tool
    def move(boxes: int):
        """Moves."""
        raise ToolException(RESULTS[1])

    def graph():
        replies = [AIMessage("", tool_calls=[{"id": i, "name": n, "args": a}]) for i, n, a in CALLS]
        model = GenericFakeChatModel(messages=iter([*replies, "done"]))
        built = StateGraph(MessagesState)
        built.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
        built.add_node("tools", ToolNode([look, move], handle_tool_errors=RESULTS[1]))
        built.add_edge(START, "agent").add_edge("tools", "agent")
        return built.add_conditional_edges("agent", tools_condition).compile()

    prompt = {"messages": [("user", "tidy")]}
    state = graph().invoke(prompt)
    save("langchain-to-dict.json", messages_to_dict(state["messages"]))
    save("langchain-model-dump.json", [message.model_dump() for message in state["messages"]])
    save("langgraph-state.json", dumpd(state))
    for mode in ("values", "updates"):
        save(f"langgraph-{mode}.jsonl", *map(dumpd, graph().stream(prompt, stream_mode=mode)))

    provider, exporter = TracerProvider(resource=Resource({})), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    LangChainInstrumentor().instrument(tracer_provider=provider)
    graph().invoke(prompt)
    spans = [json.loads(span.to_json()) for span in exporter.get_finished_spans()]
    for span in spans:  # without the tracebacks, which name this machine's folders
        span["events"] = []
        span["status"].pop("description", None)
    save("openinference.jsonl", *spans)


def dumped(kind, values, **options):
    """The values as the SDK's own model of them writes them, which also checks their shape."""
    from pydantic import TypeAdapter

    adapter = TypeAdapter(kind)
    return [adapter.validate_python(v).model_dump(mode="json", **options) for v in values]


def openai():
    from openai.types.chat import ChatCompletionMessage
    from openai.types.responses import ResponseInputItem

    (first, look, shelf), (second, move, boxes) = CALLS
    calls = [
        {
            "id": first,
            "type": "function",
            "function": {"name": look, "arguments": json.dumps(shelf)},
        },
        {"id": second, "type": "custom", "custom": {"name": move, "input": json.dumps(boxes)}},
    ]
    replies = [{"role": "assistant", "tool_calls": calls}, {"role": "assistant", "content": "done"}]
    asks, closes = dumped(ChatCompletionMessage, replies)
    answers = [
        {"role": "tool", "tool_call_id": first, "content": RESULTS[0]},
        {"role": "tool", "tool_call_id": second, "content": f"Error: {RESULTS[1]}"},
    ]
    save("openai-chat.json", [{"role": "user", "content": "tidy"}, asks, *answers, closes])

    def item(kind, key, status="completed", **fields):
        return {"type": kind, "id": key, "call_id": key, "status": status, **fields}

    def hosted(kind, status="completed", **fields):
        return {"type": kind, "id": kind, "status": status, **fields}

    ended = {"stdout": "", "stderr": "no", "outcome": {"type": "exit", "exit_code": 1}}
    logs, thought = {"type": "logs", "logs": "2"}, {"type": "summary_text", "text": "hm"}
    mcp = {"name": "refund", "server_label": "shop", "arguments": '{"order": 7}'}
    items = [
        {"role": "user", "content": "tidy"},
        hosted("reasoning", summary=[thought]),
        item("function_call", "1", name="look", arguments='{"shelf": 1}'),
        item("function_call_output", "1", output=[{"type": "input_text", "text": "dusty"}]),
        {"type": "custom_tool_call", "call_id": "2", "name": "sql", "input": "select 1"},
        {"type": "custom_tool_call_output", "call_id": "2", "output": "1"},
        hosted("web_search_call", "failed", action={"type": "search", "query": "shelves"}),
        hosted("file_search_call", queries=["boxes"], results=[{"text": "found"}]),
        hosted("code_interpreter_call", code="1 + 1", container_id="c", outputs=[logs]),
        hosted("image_generation_call", result="AAAA"),
        item("computer_call", "3", action={"type": "screenshot"}, pending_safety_checks=[]),
        item("computer_call_output", "3", output={"type": "computer_screenshot", "file_id": "f"}),
        item("local_shell_call", "4", action={"type": "exec", "command": ["ls"], "env": {}}),
        {"type": "local_shell_call_output", "id": "4", "output": "a.py"},
        item("shell_call", "5", action={"commands": ["rm a.py"]}),
        item("shell_call_output", "5", output=[ended]),
        item("apply_patch_call", "6", operation={"type": "delete_file", "path": "a.py"}),
        item("apply_patch_call_output", "6", "failed", output="no such file"),
        item("tool_search_call", "7", arguments={"query": "refund"}),
        item("tool_search_output", "7", tools=[]),
        {"type": "mcp_list_tools", "id": "8", "server_label": "shop", "tools": []},
        {"type": "mcp_approval_request", "id": "9", **mcp},
        {"type": "mcp_approval_response", "approval_request_id": "9", "approve": True},
        hosted("mcp_call", output="refunded", **mcp),
    ]
    save("kinds/openai-responses.json", dumped(ResponseInputItem, items))


def anthropic():
    from anthropic.types import ContentBlock
    from anthropic.types.beta import BetaContentBlock

    uses = [{"type": "tool_use", "id": i, "name": name, "input": given} for i, name, given in CALLS]
    results = [
        {"type": "tool_result", "tool_use_id": i, "content": text, "is_error": i == "b"}
        for (i, _, _), text in zip(CALLS, RESULTS, strict=True)
    ]
    closing = dumped(ContentBlock, [{"type": "text", "text": "done"}])
    contents = ["tidy", dumped(ContentBlock, uses), results, closing]
    roles = ["user", "assistant"] * 2
    save(
        "anthropic.json", [{"role": r, "content": c} for r, c in zip(roles, contents, strict=True)]
    )

    def served(tool, content):
        use = {"type": "server_tool_use", "id": tool, "name": tool, "input": {}}
        return [use, {"type": f"{tool}_tool_result", "tool_use_id": tool, "content": content}]

    ran = {"content": [], "stdout": "2", "stderr": ""}
    page = {"type": "web_search_result", "url": "u", "title": "Shelves", "encrypted_content": "x"}
    blocks = [
        {"type": "thinking", "thinking": "hm", "signature": "x"},
        {"type": "redacted_thinking", "data": "x"},
        *served("web_search", [page]),
        *served("web_fetch", {"type": "web_fetch_tool_result_error", "error_code": "unavailable"}),
        *served("code_execution", {"type": "code_execution_result", "return_code": 0, **ran}),
        *served(
            "bash_code_execution", {"type": "bash_code_execution_result", "return_code": 1, **ran}
        ),
        {"type": "mcp_tool_use", "id": "m", "name": "refund", "server_name": "shop", "input": {}},
        {"type": "mcp_tool_result", "tool_use_id": "m", "content": "refunded", "is_error": False},
    ]
    save(
        "kinds/anthropic.json", [{"role": "assistant", "content": dumped(BetaContentBlock, blocks)}]
    )


def gemini():
    from google.genai.types import Content, Part

    responses = [{"output": RESULTS[0]}, {"error": RESULTS[1]}]
    answers = [
        Part.from_function_response(name=name, response=response)
        for (_, name, _), response in zip(CALLS, responses, strict=True)
    ]
    contents = [
        Content(role="user", parts=[Part(text="tidy")]),
        Content(role="model", parts=[Part.from_function_call(name=n, args=a) for _, n, a in CALLS]),
        Content(role="user", parts=answers),
        Content(role="model", parts=[Part(text="hm", thought=True), Part(text="done")]),
    ]
    save("gemini-sdk.json", dumped(Content, contents))
    save(
        "gemini-rest.json",
        {"contents": dumped(Content, contents, by_alias=True, exclude_none=True)},
    )


def bedrock():
    from botocore.serialize import create_serializer
    from botocore.session import Session

    uses = [{"toolUse": {"toolUseId": i, "name": name, "input": given}} for i, name, given in CALLS]
    results = [
        {"toolUseId": "a", "content": [{"json": {"state": RESULTS[0]}}]},
        {"toolUseId": "b", "content": [{"text": RESULTS[1]}], "status": "error"},
    ]
    thought = {"reasoningContent": {"reasoningText": {"text": "hm"}}}
    messages = [
        {"role": "user", "content": [{"text": "tidy"}, {"cachePoint": {"type": "default"}}]},
        {"role": "assistant", "content": [thought, *uses]},
        {"role": "user", "content": [{"toolResult": result} for result in results]},
        {"role": "assistant", "content": [{"text": "done"}]},
    ]
    converse = Session().get_service_model("bedrock-runtime").operation_model("Converse")
    request = {"modelId": "mock", "messages": messages}
    body = create_serializer("rest-json").serialize_to_request(request, converse)["body"]
    save("bedrock.json", json.loads(body))


def atif():
    from harbor.models.trajectories import Agent, Step, Trajectory

    calls = [{"tool_call_id": i, "function_name": n, "arguments": a} for i, n, a in CALLS]
    results = [
        {"source_call_id": "b", "content": f"Error: {RESULTS[1]}"},
        {"source_call_id": "a", "content": RESULTS[0]},
    ]
    acts = {"tool_calls": calls, "observation": {"results": results}}
    steps = [
        Step(step_id=1, source="user", message="tidy"),
        Step(step_id=2, source="agent", message="", metrics={"prompt_tokens": 9}, **acts),
        Step(step_id=3, source="agent", message="done"),
    ]
    agent = Agent(name="mock", version="1")
    save("atif.json", Trajectory(session_id="s", agent=agent, steps=steps).to_json_dict())


def mini_swe_agent():
    os.environ["MSWEA_GLOBAL_CONFIG_DIR"] = "config"
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.models import test_models as mocks

    commands = ["echo dusty", "exit 2", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    actions = [{"command": text, "tool_call_id": str(i)} for i, text in enumerate(commands)]

    def with_call(action):
        function = {"name": "bash", "arguments": json.dumps({"command": action["command"]})}
        call = {"id": action["tool_call_id"], "type": "function", "function": function}
        return mocks.make_toolcall_output(None, [call], [action])

    styles = {
        "text": (mocks.DeterministicModel, lambda action: mocks.make_output("Next.", [action])),
        "calls": (mocks.DeterministicToolcallModel, with_call),
        "responses": (
            mocks.DeterministicResponseAPIToolcallModel,
            lambda action: mocks.make_response_api_output(None, [action]),
        ),
    }
    for style, (model, reply) in styles.items():
        prompts = {"system_template": "Help.", "instance_template": "{{task}}", "cost_limit": 9}
        agent = DefaultAgent(model(outputs=[*map(reply, actions)]), LocalEnvironment(), **prompts)
        agent.run("tidy")
        save(f"kinds/mini-{style}.traj.json", agent.serialize())


if __name__ == "__main__":
    writers = (inspect_ai, langgraph, openai, anthropic, gemini, bedrock, atif, mini_swe_agent)
    (FOLDER / "kinds").mkdir(parents=True, exist_ok=True)
    os.chdir(scratch := tempfile.mkdtemp())
    for writer in writers:
        if writer.__name__ in sys.argv[1:] or not sys.argv[1:]:
            writer()
    shutil.rmtree(scratch)
