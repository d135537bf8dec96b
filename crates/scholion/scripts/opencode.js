// `av init` wrote this file, and writes it again. It sends OpenCode's events to Scholion; `av uninstall` removes it.
import { hook } from "./hook.js";

/**
 * @typedef {{ id: string, type: string, text?: string, synthetic?: boolean }} Part
 * @typedef {{ sessionID: string, tool: string, args?: object }} Call
 * @typedef {{ type: string, properties: { sessionID: string, info: { id: string, parentID?: string } } }} Event
 */

/** @param {{ directory: string }} project */
export async function Scholion({ directory }) {
  /** @type {Map<string, string>} A subagent's session has the session of the person who started it here. */
  const parents = new Map();
  /** @type {Set<string>} */
  const started = new Set();
  /** @type {Map<string, string>} OpenCode cannot be kept from stopping, so what was said then waits here. */
  const waiting = new Map();

  /** @type {(event: string, id: string, fields?: object) => ReturnType<typeof hook>} */
  const send = (event, id, fields) => {
    const parent = parents.get(id);
    return hook(event, { session_id: parent ?? id, agent_id: parent && id, cwd: directory, ...fields });
  };

  /** @type {(id: string, ...texts: (string | undefined)[]) => string} */
  const withWaiting = (id, ...texts) => {
    const all = [waiting.get(id), ...texts].filter(Boolean).join("\n");
    waiting.delete(id);
    return all;
  };

  /** @type {(id: string, source: string) => string | undefined} */
  const start = (id, source) => {
    started.add(id);
    return send(parents.has(id) ? "SubagentStart" : "SessionStart", id, { source }).additionalContext;
  };

  process.once("exit", () => started.forEach((id) => parents.has(id) || send("SessionEnd", id)));

  return {
    /** @param {{ event: Event }} input */
    async event({ event: { type, properties } }) {
      const id = properties?.sessionID;
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, parents.get(properties.info.parentID) ?? properties.info.parentID);
      } else if (type === "session.compacted") {
        send("PreCompact", id);
        waiting.set(id, withWaiting(id, start(id, "compact")));
      } else if (type === "session.idle" && !parents.has(id)) {
        waiting.set(id, withWaiting(id, send("Stop", id).reason));
      }
    },

    /** @type {(input: { sessionID: string }, output: { parts: Part[] }) => Promise<void>} */
    "chat.message": async ({ sessionID: id }, { parts }) => {
      const last = parts.at(-1);
      if (!last) return;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      const first = started.has(id) ? undefined : start(id, "startup");
      const text = withWaiting(id, first, send("UserPromptSubmit", id, { prompt: typed.join("\n") }).additionalContext);
      const { messageID } = /** @type {{ messageID?: string }} */ (last);
      const own = { id: `${last.id}0`, sessionID: id, messageID, type: "text", text, synthetic: true };
      if (text) parts.push(own);
    },

    /** @type {(call: Call, output: { args: object }) => Promise<void>} */
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      if (!["edit", "write", "apply_patch", "bash"].includes(tool)) return;
      const { reason } = send("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (reason) throw new Error(reason);
    },

    /** @type {(call: Call, result: { output: string, metadata?: { exit?: number } }) => Promise<void>} */
    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!["read", "edit", "write", "apply_patch", "bash"].includes(tool)) return;
      const response = tool === "bash" ? { output: result.output, exit_code: result.metadata?.exit } : {};
      const answer = send("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_response: response });
      const text = withWaiting(sessionID, answer.additionalContext);
      if (text) result.output += `\n\n${text}`;
    },

    /** @type {(input: { sessionID?: string }, output: { env: Record<string, string> }) => Promise<void>} */
    "shell.env": async ({ sessionID }, { env }) => {
      if (!sessionID) return;
      env.OPENCODE_SESSION_ID = parents.get(sessionID) ?? sessionID;
      env.OPENCODE_SUBAGENT_ID = parents.has(sessionID) ? sessionID : "";
    },
  };
}
