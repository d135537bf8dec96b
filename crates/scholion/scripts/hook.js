import { spawnSync } from "node:child_process";

const COMMAND = "";

/**
 * Sends one event to `av hook`, and returns its answer. A failure is an empty answer, so that the agent goes on.
 * It waits in place, since the client may exit as soon as its last event has been handed out.
 *
 * @param {string} event
 * @param {object} fields
 * @returns {{ additionalContext?: string, reason?: string }}
 */
export function hook(event, fields) {
  try {
    const input = JSON.stringify({ hook_event_name: event, ...fields });
    return JSON.parse(spawnSync("/bin/sh", ["-c", COMMAND], { input, encoding: "utf8", timeout: 10_000 }).stdout);
  } catch {
    return {};
  }
}
