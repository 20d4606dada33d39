// What the commands that change things have in common: preview, ask, run, report.
import * as Flags from '@oclif/core/flags';
import { EXIT, UserError } from '../../base/errors.ts';
import { printable } from '../../base/text/printable.ts';
import { suggestCommand } from '../../base/text/shell.ts';
import type { Query } from '../../inventory/inventory.ts';
import type { Target } from '../../inventory/selection.ts';
import { splitApiVersion, type ObjectRef } from '../../kube/metadata.ts';
import { paragraph } from '../../output/layout.ts';
import { planLines } from '../../output/plan-text.ts';
import { execute, prepare, type Result } from '../../repair/executor/executor.ts';
import { verifyResult, resultText, WATCHING, type VerifiedResult } from '../../repair/executor/result.ts';
import type { Plan, Planner } from '../../repair/plan.ts';
import { planTitle, previewOf } from '../../repair/preview.ts';
import { actionOf } from '../../repair/registry.ts';
import type { Workspace } from '../../repair/workspace.ts';
import { identify } from '../../store/cluster-identity.ts';
import { History } from '../../store/history.ts';
import { confirm } from '../prompt.ts';
import { queryFor, withCluster, type Invocation } from '../session.ts';
import type { Terminal } from '../terminal.ts';

export const changeFlags = {
  'dry-run': Flags.boolean({ description: 'Show the plan, and try it as a server dry-run only' }),
  yes: Flags.boolean({ char: 'y', description: 'Do not ask before making the change' }),
};

export const setFlag = {
  set: Flags.string({
    multiple: true,
    helpValue: 'POINTER=JSON',
    description: 'Give a field this value; null removes it',
  }),
};

export const forceFlag = {
  force: Flags.boolean({
    description:
      'Proceed even if running pods would be lost, finished work would run again, or the cluster cannot be identified',
  }),
};

export interface ChangeInvocation<OwnFlags = object> extends Invocation {
  flags: Invocation['flags'] & { 'dry-run'?: boolean; yes?: boolean } & OwnFlags;
}

const DEFAULT_WATCH_SECONDS = 2;
const MAX_WATCH_SECONDS = 600;

function watchTime({ MLJOB_WATCH_SECONDS: given }: NodeJS.ProcessEnv): number {
  const seconds = given ? Number(given) : DEFAULT_WATCH_SECONDS;
  if (seconds >= 0 && seconds <= MAX_WATCH_SECONDS) return seconds * 1000;
  throw new UserError(`MLJOB_WATCH_SECONDS must be a number from 0 to ${MAX_WATCH_SECONDS}, not "${given ?? ''}"`);
}

export function withWorkspace(
  invocation: Invocation,
  use: (workspace: Workspace, query: Query) => Promise<number>,
): Promise<number> {
  return withCluster(invocation, async (cluster) => {
    const query = await queryFor(invocation, cluster);
    await cluster.discovery.groupNames();
    const { registry, reader, manifests } = query;
    const workspace = {
      cluster,
      identity: await identify(cluster),
      history: new History(invocation.terminal.env),
      registry,
      sourceFlags: reader.sourceFlags,
      manifests,
      watchMs: watchTime(invocation.terminal.env),
      disclosure: invocation.terminal.style.disclosure,
    };
    return use(workspace, query);
  });
}

export function isTarget({ kinds, name }: Target, namespace: string | undefined, ref: ObjectRef): boolean {
  const { group } = splitApiVersion(ref.apiVersion);
  const isKind = kinds.some((kind) => kind.kind === ref.kind && kind.group === group);
  return isKind && ref.name === name && (namespace === undefined || (ref.namespace ?? namespace) === namespace);
}

/** The exit status if the change may not go ahead, else undefined. */
export async function confirmChange(
  { flags, terminal }: ChangeInvocation,
  question: string,
): Promise<number | undefined> {
  if (flags['dry-run']) {
    terminal.print(['Dry run: nothing was changed.']);
    return EXIT.ok;
  }
  if (flags.yes) return undefined;
  if (!terminal.interactive)
    throw new UserError('there is no terminal to confirm in, so nothing was changed', ['Add --yes to go ahead.']);
  if (await confirm(question, terminal)) return undefined;
  terminal.notice(['Nothing was changed.']);
  return EXIT.problems;
}

/** May reject a plan once the plan is known, with the reason. */
export type Veto = (plan: Plan) => UserError | undefined;

export async function applyPlan(
  planner: Planner,
  workspace: Workspace,
  invocation: ChangeInvocation,
  veto?: Veto,
): Promise<number> {
  const { terminal } = invocation;
  const plan = await terminal.withProgress(() => 'Planning...', prepare(planner, workspace));
  const status = await propose(plan, workspace, invocation, veto);
  if (status !== undefined) return status;

  let step = '';
  const result = await terminal.withProgress(
    () => `${step}...`,
    execute(plan, planner, workspace, (label) => (step = label)),
  );
  const verified = await terminal.withProgress(() => `${WATCHING}...`, verifyResult(workspace, result));
  return reportResult(result, verified, workspace, terminal);
}

/** Shows the plan, and asks. The exit status if it is not to be run, else undefined. */
export async function propose(
  plan: Plan,
  workspace: Workspace,
  invocation: ChangeInvocation,
  veto?: Veto,
): Promise<number | undefined> {
  const { terminal } = invocation;
  const { style } = terminal;
  const objection = veto?.(plan);
  if (objection) throw objection;
  if (plan.upToDate) {
    terminal.print([plan.upToDate]);
    return reportConfirmation(plan, workspace, terminal);
  }
  const { context, server } = workspace.identity;
  terminal.print([
    `${style.bold(planTitle(plan))} in ${printable(context ? `context ${context}` : server)}`,
    ...planLines(previewOf(plan), style),
  ]);
  return confirmChange(invocation, 'Go ahead?');
}

export async function reportResult(
  result: Result,
  { facts, surprises }: VerifiedResult,
  workspace: Workspace,
  terminal: Terminal,
): Promise<number> {
  const { style } = terminal;
  const lead = (index: number): string =>
    index > 0 ? '      ' : surprises.length > 0 ? 'Now:  ' : `${style.green('Done:')} `;
  terminal.print([
    ...(surprises.length > 0 ? [style.red('The change was made, but its result differs from the preview:')] : []),
    ...surprises.flatMap((surprise) => paragraph(surprise, '      ', style)),
    ...facts.flatMap((fact, index) =>
      paragraph(resultText(fact), lead(index), fact.command ? { width: Infinity } : style),
    ),
    `      To undo: ${printable(suggestCommand(workspace, 'undo', result.entry.id))}`,
  ]);
  return surprises.length > 0 ? EXIT.problems : reportConfirmation(result.entry.plan, workspace, terminal);
}

async function reportConfirmation(plan: Plan, workspace: Workspace, terminal: Terminal): Promise<number> {
  let status = '';
  const waiting = actionOf(plan)?.confirm?.(workspace, plan, (text) => (status = text));
  const confirmation = waiting && (await terminal.withProgress(() => `${status}...`, waiting));
  if (!confirmation) return EXIT.ok;
  const { text, isComplete } = confirmation;
  if (isComplete) terminal.print(paragraph(text, '', terminal.style));
  else terminal.notice(paragraph(text, `${terminal.noticeStyle.yellow('Warning:')} `, terminal.noticeStyle));
  return isComplete === false ? EXIT.problems : EXIT.ok;
}
