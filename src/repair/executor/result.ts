// What is true after a change, in words.
import { peersOf, peersRequests } from '../../analysis/scheduling/waiting.ts';
import { UserError } from '../../base/errors.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { count, listed } from '../../base/text/phrases.ts';
import { suggestCommand } from '../../base/text/shell.ts';
import { assembleJobs } from '../../inventory/assemble.ts';
import { fatalDecodeErrors, isBlocker } from '../../inventory/decoding.ts';
import type { Context } from '../../inventory/inventory.ts';
import { allPodsOf, type Job } from '../../inventory/job.ts';
import { OwnerGraph } from '../../inventory/owner-graph.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { arePodsKnown } from '../../inventory/source.ts';
import {
  describeRef,
  finalizersOf,
  isTerminating,
  kindOf,
  nameOf,
  ownersOf,
  qualifiedName,
  uidOf,
} from '../../kube/metadata.ts';
import type { ClusterEntry } from '../../store/history.ts';
import { describeQuota } from '../effects/forecast-text.ts';
import { describeAmounts, isRunningPod } from '../effects/forecast.ts';
import { describePods } from '../effects/warnings.ts';
import { podsLeftBy } from '../live/children.ts';
import { actionOf } from '../registry.ts';
import { knowingKindOf, type Workspace } from '../workspace.ts';
import type { Result } from './executor.ts';
import { JobWriter } from './job-writer.ts';
import { watchOutcome, type Observation } from './verify.ts';

export const WATCHING = 'Watching what the controllers do';

/** A command that follows the text must stay on one line, to be pasted. */
export interface ResultLine {
  text: string;
  command?: string;
}

const facts = (...texts: string[]): ResultLine[] => texts.map((text) => ({ text }));
export const resultText = ({ text, command }: ResultLine): string => (command ? `${text} ${command}` : text);

export interface VerifiedResult {
  facts: ResultLine[];
  /** Where it differs from the preview. */
  surprises: string[];
}

/** Gives the controllers a moment, reads the cluster again, and says what is now true. */
export async function verifyResult(
  given: Workspace,
  { entry, notes, surprises, endedAt }: Result,
): Promise<VerifiedResult> {
  const workspace = knowingKindOf(entry.plan, given);
  try {
    const own =
      actionOf(entry.plan)?.result?.(entry.plan) ?? (entry.plan.plain && [await plainState(workspace, entry)]);
    if (own) return { facts: facts(...notes, ...own), surprises };
    const observed = await watchOutcome(workspace, entry, endedAt);
    const [state, ...next] = ownState(workspace, entry, observed);
    const wasAboutDecoding = isUndecodable(entry.plan.before, workspace) || (observed.job && isBlocker(observed.job));
    const blockers = wasAboutDecoding ? await otherBlockers(workspace, entry, observed.context) : [];
    return {
      facts: [
        state,
        ...facts(...podState(entry, observed), ...holdingsState(entry, observed), ...notes),
        ...next,
        ...blockers,
      ],
      surprises: [...surprises, ...observed.surprises],
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const unseen = `The change was made, but the cluster could not be read again, so its effect is unknown: ${error.message}`;
    return { facts: facts(...notes, unseen), surprises };
  }
}

async function plainState({ cluster }: Workspace, { plan, createdUid }: ClusterEntry): Promise<string> {
  const name = describeRef(plan.object);
  const live = await new JobWriter(cluster, plan).read();
  if (!live || uidOf(live) !== (createdUid ?? plan.object.uid)) return `${name} is gone.`;
  const finalizers = listed(finalizersOf(live));
  if (isTerminating(live)) return `${name} is terminating${finalizers && `, held by ${finalizers}`}.`;
  const owners = listed(ownersOf(live).map((owner) => `${owner.kind} ${owner.name}`));
  return `${name} ${owners ? `is owned by ${owners}` : 'has no owner'}.`;
}

function ownState(
  workspace: Workspace,
  { plan }: ClusterEntry,
  { job, context: { inventory } }: Observation,
): [ResultLine, ...ResultLine[]] {
  const name = describeRef(plan.forecast?.job ?? plan.object);
  if (job && !isTerminating(job.raw)) {
    const pods = allPodsOf(job).filter(isRunningPod);
    const state =
      isUndecodable(plan.before, workspace) || fatalDecodeErrors(job).length > 0 ? decodingOf(job) : `is ${job.state}`;
    const running = pods.length > 0 ? describePods(pods) : 'no running pods';
    const command = suggestCommand(workspace, 'describe', ...jobArguments(job.ref));
    return [
      { text: `${name} ${state}${job.podsKnown && !job.kind.makes ? `, and has ${running}` : ''}.` },
      ...(plan.forecast?.start ? [{ text: 'To check on it:', command }] : []),
    ];
  }
  const pods = plan.outcome === 'copied' ? [] : podsLeftBy(plan.object, inventory.graph);
  const left = pods.length > 0 ? facts(`The job left ${describePods(pods)} running.`) : [];
  const flags = isUndecodable(plan.before, workspace) ? ['--fix'] : [];
  const restore = suggestCommand(workspace, 'restore', ...jobArguments(plan.object), ...flags);
  const next = plan.outcome === 'quarantined' ? [{ text: 'To restore the job:', command: restore }] : [];
  const text = job
    ? `${name} is terminating, held by ${listed(finalizersOf(job.raw))}. The job ${decodingOf(job)}.`
    : `${name} is ${plan.outcome === 'quarantined' ? 'in quarantine' : 'gone'}.`;
  return [{ text }, ...left, ...next];
}

function podState({ plan }: ClusterEntry, { job, podsLost, podsStarted, context }: Observation): string[] {
  const before = plan.forecast?.pods.uids?.length ?? 0;
  if (before === 0 || !arePodsKnown(context.inventory.source) || (!job && podsLost === 0)) return [];
  const started = podsStarted > 0 ? `, and ${count(podsStarted, 'new one was', 'new ones were')} created` : '';
  const its = `${podsLost > 0 && podsLost < before ? `${podsLost} of the job's` : "The job's"} ${count(before, 'pod')}`;
  return [`${its} ${(podsLost || before) === 1 ? 'was' : 'were'} ${podsLost > 0 ? 'deleted' : 'kept'}${started}.`];
}

function holdingsState({ plan }: ClusterEntry, { reservations, claimsLost }: Observation): string[] {
  const active = reservations.filter(({ state }) => state !== 'idle');
  const quota = active.map((reservation) => {
    const { raw, state, queue } = reservation;
    const status =
      state === 'held'
        ? `holds ${describeQuota({ amounts: describeAmounts(reservation), queue })}`
        : `waits in ${queue}`;
    return `${kindOf(raw)} ${nameOf(raw)} ${status}.`;
  });
  return [
    ...(active.length === 0 && plan.forecast?.quota.length ? ['The job holds no quota, and waits for none.'] : quota),
    ...(claimsLost.length > 0 ? [`PersistentVolumeClaim ${listed(claimsLost, Infinity)} was deleted.`] : []),
  ];
}

const isUndecodable = (raw: JsonObject, { registry }: Workspace): boolean =>
  assembleJobs(new OwnerGraph([raw]), { registry, podsKnown: false }).some((job) => fatalDecodeErrors(job).length > 0);

function decodingOf(job: Job): string {
  const faults = fatalDecodeErrors(job).length;
  if (faults === 0) return 'decodes';
  return `has ${count(faults, 'undecodable value')}${isBlocker(job) ? ', so it blocks its operator' : ''}`;
}

async function otherBlockers(workspace: Workspace, { plan }: ClusterEntry, context: Context): Promise<ResultLine[]> {
  const kind = workspace.registry.find(plan.endpoint);
  if (!kind || kind.isBuiltIn) return [];
  await context.evidence.collect(() => peersRequests(kind, context.inventory, true));
  const peers = peersOf(kind, context);
  const others = peers.jobs.filter((job) => isBlocker(job) && !context.inventory.selected.includes(job));
  if (others.length === 0) {
    return facts(
      `No other ${kind.displayName ?? kind.kind} ${peers.complete ? '' : `in ${plan.object.namespace ?? ''}, the only namespace that you can read, `}blocks the operator.`,
    );
  }
  const names = others.map(({ ref }) => qualifiedName(ref));
  const command = suggestCommand(workspace, 'doctor', '-A');
  return [{ text: `The operator is still blocked by ${listed(names, 5)}. See:`, command }];
}
