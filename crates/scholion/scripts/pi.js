// `av init` wrote this file, and writes it again. It sends Pi's events to Scholion; `av uninstall` removes it.
import { hook } from "./hook.js";

/**
 * @typedef {{ cwd: string, sessionManager: { getSessionId(): string, getSessionFile(): string | undefined } }} Context
 * @typedef {{ type: string, text?: string }} Block
 * @typedef {{
 *   reason?: string, prompt?: string, toolName: string, input: object, content: Block[], isError: boolean,
 *   messages: { stopReason?: string }[],
 * }} Event
 * @typedef {{
 *   on(name: string, handler: (event: Event, context: Context) => object | void): void,
 *   sendUserMessage(text: string, options: { deliverAs: string }): void,
 * }} Pi
 */

/** @type {(event: string, context: Context, fields?: object) => ReturnType<typeof hook>} */
const send = (event, { cwd, sessionManager }, fields) =>
  hook(event, { session_id: sessionManager.getSessionId(), transcript_path: sessionManager.getSessionFile(), cwd, ...fields });

/** @param {Pi} pi */
export default function scholion(pi) {
  /** @type {string | undefined} The model hears nothing as a session starts, so the first pack waits here. */
  let waiting;

  /** @param {string | undefined} text */
  const withWaiting = (text) => {
    const all = [waiting, text].filter(Boolean).join("\n");
    waiting = undefined;
    return all;
  };

  pi.on("session_start", ({ reason }, context) => {
    const source = reason === "resume" || reason === "reload" ? "resume" : "startup";
    waiting = send("SessionStart", context, { source }).additionalContext;
  });

  pi.on("session_compact", (_event, context) => {
    waiting = send("SessionStart", context, { source: "compact" }).additionalContext;
  });

  pi.on("before_agent_start", ({ prompt }, context) => {
    const content = withWaiting(send("UserPromptSubmit", context, { prompt }).additionalContext);
    return content ? { message: { customType: "scholion", content, display: false } } : undefined;
  });

  pi.on("tool_call", ({ toolName, input }, context) => {
    if (!["edit", "write", "bash"].includes(toolName)) return undefined;
    const { reason } = send("PreToolUse", context, { tool_name: toolName, tool_input: input });
    return reason ? { block: true, reason } : undefined;
  });

  pi.on("tool_result", ({ toolName, input, content, isError }, context) => {
    if (!["read", "edit", "write", "bash"].includes(toolName)) return undefined;
    const stdout = toolName === "bash" ? content.map((block) => block.text ?? "").join("\n") : "";
    const call = { tool_name: toolName, tool_input: input, tool_response: { stdout } };
    const text = withWaiting(send(isError ? "PostToolUseFailure" : "PostToolUse", context, call).additionalContext);
    return text ? { content: [...content, { type: "text", text }] } : undefined;
  });

  pi.on("agent_end", ({ messages }, context) => {
    // A turn that the person has cut short must not be started again.
    const { reason } = send("Stop", context, { stop_hook_active: messages.at(-1)?.stopReason !== "stop" });
    if (reason) pi.sendUserMessage(reason, { deliverAs: "followUp" });
  });

  pi.on("session_shutdown", (_event, context) => void send("SessionEnd", context));
}
