"""Every tool by name, and the one way to call one."""

import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from sidecar.errors import ToolError
from sidecar.threads import in_thread
from sidecar.tools import calculator, clock, delegation, editing, execution, files, history, memory, references, search
from sidecar.tools.tool import MAX_RESULT_CHARS, AnyTool, ToolContext

TOOLS: Mapping[str, AnyTool] = {
    tool.name: tool
    for module in (files, search, references, history, clock, calculator, memory, editing, execution, delegation)
    for tool in module.TOOLS
}


async def call_tool(
    name: str, arguments: Mapping[str, Any], context: ToolContext, max_chars: int = MAX_RESULT_CHARS
) -> str:
    """Checks the arguments and runs the tool. Raises a `SidecarError` whose message is meant for the model."""
    tool = TOOLS[name]
    try:
        checked = tool.arguments.model_validate(arguments)
    except ValidationError as error:
        raise ToolError(explain(error)) from error
    is_async = inspect.iscoroutinefunction(tool.run)
    result = tool.run(checked, context) if is_async else await in_thread(tool.run, checked, context)
    return fitted(await result if inspect.isawaitable(result) else result, max_chars)


def fitted(text: str, max_chars: int) -> str:
    """Cuts a result that is too long at the end of a line, and says so."""
    if len(text) <= max_chars:
        return text or "(nothing)"
    kept = text[:max_chars].rpartition("\n")[0] or text[:max_chars]
    return f"{kept}\n[Cut: {len(text) - len(kept):,} more characters. Ask for less at a time.]"


def explain(error: ValidationError) -> str:
    """Tells a model what is wrong with the arguments of its call."""
    faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
    return f"Bad arguments. {'; '.join(faults)}."
