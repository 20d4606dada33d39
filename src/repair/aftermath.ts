import { UserError } from '../errors.ts';
import { assembleJobs } from '../inventory/assemble.ts';
import { fatalFaults, isBlocker } from '../inventory/decoding.ts';
import { suggestCommand } from '../inventory/inventory.ts';
import type { Job } from '../inventory/job.ts';
import { OwnerGraph } from '../inventory/owner-graph.ts';
import { jobArguments } from '../inventory/selection.ts';
import { peersOf, peersRequests, type Context } from '../inventory/waiting.ts';
import type { JsonObject } from '../json/value.ts';
import { findKind } from '../kinds/registry.ts';
import { describeRef, finalizersOf, isTerminating, ownersOf, qualifiedName, uidOf } from '../objects/metadata.ts';
import { JobWriter } from './job-writer.ts';

import { count, listed } from '../text/phrases.ts';
import { describePods, livePodsOf } from './effects.ts';
import type { ClusterEntry } from './history.ts';
import { podsLeftBy } from './quarantine-summary.ts';
import { readAround, type Workspace } from './workspace.ts';

/** Reads the cluster again and says what is now true. */
export async function describeAftermath(workspace: Workspace, entry: ClusterEntry): Promise<string[]> {
  try {
    if (entry.plan.plain) return [await plainState(workspace, entry)];
    const context = await readAround(workspace, entry.plan.object);
    return [...ownState(workspace, entry, context), ...(await otherBlockers(workspace, entry, context))];
  } catch (error) {
    if (error instanceof UserError)
      return [`The change was made, but the cluster could not be read again: ${error.message}`];
    throw error;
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

function ownState(workspace: Workspace, { plan, createdUid }: ClusterEntry, { inventory }: Context): string[] {
  const name = describeRef(plan.object);
  const job = inventory.selected.find(({ raw }) => uidOf(raw) === (createdUid ?? plan.object.uid));
  if (job && !isTerminating(job.raw))
    return [`${name} ${decodingOf(job)}${job.podsKnown ? `, and has ${describePods(livePodsOf(job))}` : ''}.`];
  const pods = podsLeftBy(plan.object, inventory.graph);
  const left = pods.length > 0 ? [`It left ${describePods(pods)} running.`] : [];
  const restore = suggestCommand(
    workspace,
    'restore',
    ...jobArguments(plan.object),
    ...(isFaulty(plan.before) ? ['--fix'] : []),
  );
  const next = plan.outcome === 'quarantined' ? [`To bring it back: ${restore}`] : [];
  if (job)
    return [
      `${name} is terminating, held by ${listed(finalizersOf(job.raw))}. It ${decodingOf(job)}.`,
      ...left,
      ...next,
    ];
  return [`${name} is ${plan.outcome === 'quarantined' ? 'in quarantine' : 'gone'}.`, ...left, ...next];
}

const isFaulty = (raw: JsonObject): boolean =>
  assembleJobs(new OwnerGraph([raw]), { podsKnown: false }).some((job) => fatalFaults(job).length > 0);

function decodingOf(job: Job): string {
  const faults = fatalFaults(job).length;
  if (faults === 0) return 'decodes';
  return `has ${count(faults, 'undecodable value')}${isBlocker(job) ? ', so it blocks its operator' : ''}`;
}

async function otherBlockers(workspace: Workspace, { plan }: ClusterEntry, context: Context): Promise<string[]> {
  const kind = findKind(plan.endpoint.group, plan.endpoint.kind);
  if (!kind || kind.profiles[0].decoding === 'server') return [];
  await context.evidence.collect(() => peersRequests(kind, context.inventory, true));
  const peers = peersOf(kind, context);
  const others = peers.jobs.filter((job) => isBlocker(job) && !context.inventory.selected.includes(job));
  if (others.length === 0) {
    return [
      `No other ${kind.displayName ?? kind.kind} ${peers.complete ? '' : `in ${plan.object.namespace ?? ''}, the only namespace that you can read, `}blocks the operator.`,
    ];
  }
  return [
    `The operator is still blocked by ${listed(
      others.map(({ ref }) => qualifiedName(ref)),
      5,
    )}. See: ${suggestCommand(workspace, 'doctor', '-A')}`,
  ];
}
