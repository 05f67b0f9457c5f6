// Puts ralph-cockpit's gate before each of OpenCode's tool calls. Throwing refuses the call.
// It also reports each retry, which OpenCode would sleep through without a word,
// and each step, since OpenCode prints none of a subagent.
import { spawnSync } from "node:child_process";
import { writeSync } from "node:fs";

function ask(call) {
  const [program, ...words] = JSON.parse(process.env.RALPH_COCKPIT_GATE);
  const done = spawnSync(program, words, { input: JSON.stringify(call), encoding: "utf8" });
  if (done.status !== 0) throw new Error("ralph-cockpit refused this call: the gate failed.");
  return done.stdout ? JSON.parse(done.stdout).hookSpecificOutput : {};
}

export const RalphCockpitGate = async ({ directory }) => {
  ask({ hook_event_name: "SessionStart" });
  return {
    event: async ({ event }) => {
      const part = event.type === "message.part.updated" && event.properties.part;
      if (part?.type === "step-finish") writeSync(2, `ralph-cockpit: step ${JSON.stringify(part)}\n`);
      const status = event.type === "session.status" && event.properties.status;
      if (status?.type !== "retry") return;
      const seconds = Math.max(0, Math.round((status.next - Date.now()) / 1000));
      writeSync(2, `ralph-cockpit: retry in ${seconds}s: ${String(status.message).replace(/\s+/g, " ")}\n`);
    },
    "tool.execute.before": async ({ tool }, { args }) => {
      const verdict = ask({ hook_event_name: "PreToolUse", tool_name: tool, tool_input: args, cwd: directory });
      if (verdict.permissionDecision === "deny") throw new Error(verdict.permissionDecisionReason);
    },
  };
};
