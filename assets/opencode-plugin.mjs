// @ts-check
// loopui loads this into opencode for one turn. It passes tool calls to `loopui hook`, and also
// what opencode's event stream leaves out: retries, the usage of subagents, and which messages
// are summaries of the context.
import { spawnSync } from "node:child_process";

/**
 * Returns why the hook refused, if it did not plainly agree.
 * @param {object} input
 * @returns {string | undefined}
 */
function hook(input) {
  const command = process.env.LOOPUI_HOOK ?? "exit 2";
  const run = spawnSync("/bin/sh", ["-c", command], { input: JSON.stringify(input), encoding: "utf8" });
  return run.status === 0 ? undefined : run.stderr || "loopui cannot judge this call";
}

/** @typedef {{id: string, summary?: unknown}} Message */
/** @typedef {{properties: {info?: Message, part?: {type: string}, status?: {type: string}}}} Event */

/** The ids of the messages in which it compacts its context. */
const summaries = new Set();

/** @param {{directory: string}} context */
export const Loopui = async ({ directory }) => ({
  /**
   * @param {{tool: string}} call
   * @param {{args: object}} input
   */
  "tool.execute.before": async ({ tool }, { args }) => {
    const refusal = hook({ hook_event_name: "PreToolUse", cwd: directory, tool_name: tool, tool_input: args });
    if (refusal) throw new Error(refusal);
  },
  /**
   * @param {{messageID: string}} part
   * @param {{text: string}} content
   */
  "experimental.text.complete": async ({ messageID }, { text }) => {
    if (summaries.has(messageID)) hook({ hook_event_name: "Compacted", text });
  },
  /** @param {{event: Event}} input */
  event: async ({ event: { properties } }) => {
    const { info, part, status } = properties;
    if (info?.summary === true) summaries.add(info.id);
    if (part?.type === "step-finish") hook({ hook_event_name: "Spent", part });
    if (status?.type === "retry") hook({ hook_event_name: "Retry", status });
  },
});
