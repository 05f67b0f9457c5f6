// Puts ralph-cockpit's gate before each of OpenCode's tool calls. Throwing refuses the call.
import { spawnSync } from "node:child_process";

function ask(call) {
  const [program, ...words] = JSON.parse(process.env.RALPH_COCKPIT_GATE);
  const done = spawnSync(program, words, { input: JSON.stringify(call), encoding: "utf8" });
  if (done.status !== 0) throw new Error("ralph-cockpit refused this call: the gate failed.");
  return done.stdout ? JSON.parse(done.stdout).hookSpecificOutput : {};
}

export const RalphCockpitGate = async ({ directory }) => {
  ask({ hook_event_name: "SessionStart" });
  return {
    "tool.execute.before": async ({ tool }, { args }) => {
      const verdict = ask({ hook_event_name: "PreToolUse", tool_name: tool, tool_input: args, cwd: directory });
      if (verdict.permissionDecision === "deny") throw new Error(verdict.permissionDecisionReason);
    },
  };
};
