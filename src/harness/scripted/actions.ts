import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { commandOn, type ScriptedSetUp, type ToolUse } from '../../model/agents/preset.js';
import { fullNameOf, type OfferedTool, type ScriptedCall } from '../../model/model-side.js';
import { statOf } from '../../os/paths.js';
import { attempt } from '../../text/errors.js';
import { parseJson, stringifyJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { AgentError } from '../agent-error.js';
import type { ListedServer } from '../recorded-servers.js';
import { findTools } from './find-tool.js';
import type { Action, CallStep, ModelScript } from './script.js';

/** Stands for the workspace in a command, or in the arguments of a call, which a server may want as an absolute path. */
export const WORKSPACE_REFERENCE = `\${TAPS_WORKSPACE}`;

/** What it takes to turn a step into a call of this agent's tools. */
export interface Stage {
  /** An agent with no preset has no set-up. */
  setUp: ScriptedSetUp | undefined;
  workspace: string;
  servers(): ListedServer[];
  /** Every tool that the agent has offered in this run. */
  everOffered(): OfferedTool[];
  /** Makes a subagent's script ready, and returns the prompt that starts it. */
  delegate(script: ModelScript, label: string): string;
}

/** The tools in the agent's latest request, and those that it has declared in the result of a search. */
export interface Offer {
  tools: OfferedTool[];
  searched: OfferedTool[];
}

export interface PlannedCall extends ToolUse, Pick<OfferedTool, 'namespace'>, Pick<ScriptedCall, 'meant'> {}

/** What the model must call before it can take a step: a search for the tool, a read of the file, or a new folder. */
export function preparationOf(action: Action, offer: Offer, stage: Stage): PlannedCall | undefined {
  const use = 'call' in action ? searchFor(action, offer, stage) : wayToChange(action, offer, stage);
  return use && ifOffered(use, offer);
}

function searchFor(step: CallStep, offer: Offer, stage: Stage): ToolUse | undefined {
  return candidatesOf(step, offer, stage).length > 0 ? undefined : stage.setUp?.search?.find(step.call);
}

function wayToChange(action: Action, { tools }: Offer, { setUp, workspace }: Stage): ToolUse | undefined {
  if (!('edit' in action || 'write' in action)) return undefined;
  const path = resolve(workspace, 'edit' in action ? action.edit : action.write);
  if (setUp?.readsBeforeChanging && statOf(path)) return setUp.read(path, namesOf(tools));
  const lacksFolder = setUp?.needsFolder && 'write' in action && !statOf(dirname(path));
  return lacksFolder ? setUp.shell(commandOn('mkdir -p', dirname(path))) : undefined;
}

/** Throws if the agent cannot take the step. */
export function callOf(action: Action, label: string, offer: Offer, stage: Stage): PlannedCall {
  if ('call' in action) return namedCall(action, label, offer, stage);
  const { setUp } = stage;
  if (!setUp) {
    const advice = `Name its preset, or use a call step with one of its tools: ${list(namesOf(offer.tools))}.`;
    throw cannotTake(label, `the agent has no preset, so its own tools are not known. ${advice}`);
  }
  const use = builtInUse(action, label, offer, { ...stage, setUp });
  const call = ifOffered(use, offer);
  if (call) return call;
  throw cannotTake(label, notOffered(use.name, offer));
}

function builtInUse(
  action: Exclude<Action, CallStep>,
  label: string,
  { tools }: Offer,
  { setUp, workspace, delegate }: Stage & { setUp: ScriptedSetUp },
): ToolUse {
  if ('shell' in action) return setUp.shell(action.shell.replaceAll(WORKSPACE_REFERENCE, () => workspace));
  if ('read' in action) return setUp.read(resolve(workspace, action.read), namesOf(tools));
  if ('write' in action) return setUp.write(resolve(workspace, action.write), action.content);
  if ('delegate' in action) return setUp.delegate(delegate(action.delegate, label));
  const path = resolve(workspace, action.edit);
  // Opening a pipe would wait for ever.
  const content = statOf(path)?.isFile() ? attempt(() => readFileSync(path, 'utf8')) : undefined;
  return setUp.edit({ path, old: action.old, replacement: action.new, content });
}

function namedCall(step: CallStep, label: string, offer: Offer, stage: Stage): PlannedCall {
  const candidates = candidatesOf(step, offer, stage);
  const [found, rival] = candidates;
  if (!found) {
    const listings = stage.servers().map(({ names: [name], tools }) => {
      return `\n  The server ${excerpt(name)} ${tools.length > 0 ? `listed: ${list(tools)}` : 'listed no tool'}.`;
    });
    const wanted = step.server === undefined ? step.call : `${step.call} of ${step.server}`;
    // An agent may take back the tools of a server that has died.
    const isWithdrawn = candidatesOf(step, { tools: stage.everOffered(), searched: [] }, stage).length > 0;
    throw cannotTake(label, notOffered(wanted, offer, isWithdrawn) + listings.join(''));
  }
  if (rival) {
    const names = list(candidates.map(({ tool }) => fullNameOf(tool)));
    throw cannotTake(
      label,
      `${excerpt(step.call)} may be any of ${names}. Give the step a server, or one of these names.`,
    );
  }
  const { tool, server } = found;
  const workspace = stringifyJson(stage.workspace).slice(1, -1);
  const given = parseJson(
    stringifyJson(step.arguments ?? {}).replaceAll(WORKSPACE_REFERENCE, () => workspace),
  ) as object;
  const meant = { offeredAs: fullNameOf(tool), tool: step.call, server: server ?? null, arguments: given };
  const indirect = offer.tools.includes(tool) ? undefined : stage.setUp?.search?.call?.(tool.name, given);
  return { ...(indirect ?? { name: tool.name, namespace: tool.namespace, arguments: given }), meant };
}

function candidatesOf(step: CallStep, offer: Offer, { servers }: Stage): ReturnType<typeof findTools> {
  const names = servers().map(({ names: [name] }) => name);
  return findTools(step, allOf(offer), names);
}

export function ifOffered(use: ToolUse, { tools }: Offer): PlannedCall | undefined {
  const tool = tools.find(({ name }) => name === use.name);
  return tool && { ...use, namespace: tool.namespace };
}

function allOf({ tools, searched }: Offer): OfferedTool[] {
  return [...new Map([...searched, ...tools].map((tool) => [fullNameOf(tool), tool])).values()];
}

function notOffered(tool: string, offer: Offer, isWithdrawn = false): string {
  const problem = `the agent ${isWithdrawn ? 'no longer offers' : 'never offered'} the tool ${excerpt(tool)} to its model.`;
  return `${problem}\n  It offered: ${list(namesOf(allOf(offer)))}.`;
}

export function cannotTake(label: string, cause: string): AgentError {
  return new AgentError('SCRIPT_FAILED', `Cannot take ${label} of the script: ${cause}`, { isExplained: true });
}

function namesOf(tools: OfferedTool[]): string[] {
  return tools.map(fullNameOf);
}

function list(names: string[]): string {
  return excerpt([...new Set(names)].join(', '), 2000);
}
