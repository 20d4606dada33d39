import { RejectedError } from '../../base/errors.ts';
import { changesBetween, withValue } from '../../base/json/changes.ts';
import { toDotted } from '../../base/json/path.ts';
import { at, type JsonObject } from '../../base/json/value.ts';
import { count, listed } from '../../base/text/phrases.ts';
import { shellCommand, suggestCommand } from '../../base/text/shell.ts';
import { ifRequestFails } from '../../cluster/errors.ts';
import { allPodsOf, isFinished, type Job } from '../../inventory/job.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { suspensionOf } from '../../kinds/editing.ts';
import { JOB_QUEUE } from '../../kinds/queue-registry.ts';
import type { Reservation } from '../../kinds/queue.ts';
import {
  annotationOf,
  describeRef,
  isTerminating,
  labelOf,
  nameOf,
  ownersOf,
  refOf,
  type ObjectRef,
} from '../../kube/metadata.ts';
import { NODES } from '../../kube/resources.ts';
import type { ClusterEntry } from '../../store/history.ts';
import type { Start } from '../../store/stored-forecast.ts';
import type { Action, Decisions } from '../action.ts';
import { describeQuota } from '../effects/forecast-text.ts';
import { describeAmounts, isRunningPod, podForecast } from '../effects/forecast.ts';
import { startSentence, unqueuedStartOf } from '../effects/start.ts';
import { describePods, gitOpsToolsOf } from '../effects/warnings.ts';
import { readCopy } from '../executor/steps/copy.ts';
import { readHoldings, reservationsOf } from '../live/holdings.ts';
import { readSettledSubject } from '../live/settled.ts';
import type { Plan, Reversal } from '../plan.ts';
import { avoidingNodes } from '../planning/avoid-nodes.ts';
import { basisOf, wouldDecode } from '../planning/basis.ts';
import {
  cleanCopyOf,
  named,
  nameForCopy,
  referencesToOriginal,
  requireFreeName,
  RESUBMITTED_FROM,
} from '../planning/clean-copy.ts';
import { admissionOfCopy, inQueue } from '../planning/copy-queue.ts';
import {
  ChoiceNeeded,
  diagnoseJob,
  fixableFindings,
  resolveEdits,
  scopeFor,
  settingFlags,
  withCredentialsHidden,
} from '../planning/edits.ts';
import { workloadAmong } from '../planning/queueing.ts';
import { newProblems, requireWholeJob } from '../planning/whole-job.ts';
import { inWrittenVersion } from '../planning/written-version.ts';
import type { Subject, Workspace } from '../workspace.ts';
import { deleteAction } from './delete.ts';

export interface ResubmitOptions extends Pick<Decisions, 'settings'> {
  name?: string;
  queue?: string;
  avoidNodes?: readonly string[];
}

export const resubmitAction: Action<ObjectRef, ResubmitOptions> = {
  name: 'resubmit',
  plan: planResubmit,
  shortcut: { key: 'R', help: 'Resubmit: run a clean copy, off any bad node', isRare: true, forJob: planOffBadNodes },
  isResumable: async ({ cluster }, entry) => !!(await readCopy(cluster, entry)),
  undo: planDeleteCopy,
};

/** All but `--set`. */
export const resubmitFlags = ({ name, queue, avoidNodes = [] }: ResubmitOptions): string[] => [
  ...(name === undefined ? [] : ['--name', name]),
  ...(queue === undefined ? [] : ['--queue', queue]),
  ...avoidNodes.flatMap((node) => ['--avoid-node', node]),
];

async function planResubmit(workspace: Workspace, ref: ObjectRef, options: ResubmitOptions): Promise<Plan> {
  const subject = await readSettledSubject(workspace, ref);
  const { job, context } = subject;
  requireWholeJob(workspace, job, 'resubmit');
  requireRun(workspace, job);
  const name = chooseName(workspace, subject, options.name);
  const holdings = await readHoldings(workspace.cluster, ref.namespace, context.inventory.graph);
  const workload = workloadAmong(reservationsOf(holdings, [ref]));
  const avoidNodes = [...new Set(options.avoidNodes)];

  const clean = named(cleanCopyOf(job, workload), name);
  const { edited, flags, notes } = await withSettings(workspace, subject, clean, options);
  const queued = options.queue === undefined ? edited : await inQueue(workspace, job, edited, options.queue);
  const desired = avoidingNodes(job, queued, avoidNodes);
  requireValid(job, desired);
  const object = withValue(desired, ['metadata', 'annotations', RESUBMITTED_FROM], ref.uid);
  const { isQueued, queue } = await admissionOfCopy(workspace, subject, object);
  const start = startOfCopy({ ...job, raw: object, roles: job.operator.profile.pods.roles(object) }, isQueued);
  const references = referencesToOriginal(job, desired).map(toDotted);
  const completions = job.operator.profile.editing.progress?.completions(job.raw) ?? 0;

  const effects = [
    start ? startSentence(job, start, 'the copy', queue) : 'The copy is created suspended.',
    avoidNodes.length > 0 && `No pod of the copy is scheduled to ${listed(avoidNodes, 8, 'or')}.`,
    completions > 0 &&
      `The copy starts from the beginning, and repeats the original's ${count(completions, 'completion')}.`,
    `The original stays as it is.`,
  ];
  const warnings = [
    ...notes,
    ...originalWarnings(job, workload),
    references.length > 0 &&
      `${listed(references)} still ${references.length === 1 ? 'names' : 'name'} the original, so the copy's pods may look for the original's. Change that with --set.`,
    queue &&
      !isQueued &&
      start &&
      job.operator.profile.editing.suspend &&
      `${JOB_QUEUE.name} does not suspend the copy, which so runs outside the quota of queue ${queue}.`,
    ...(await unknownNodes(workspace, avoidNodes)).map(
      (node) => `The cluster has no node named ${node}: it has been removed, or the name is mistyped.`,
    ),
  ];
  return {
    ...basisOf(subject),
    action: 'resubmit',
    outcome: 'copied',
    changes: changesBetween(clean, desired),
    steps: [{ do: 'create-copy', object: await inWrittenVersion(workspace, subject, object) }],
    forecast: { pods: podForecast([], 'kept'), quota: [], claims: { kept: [], lost: [] }, job: refOf(object), start },
    effects: effects.filter((effect) => typeof effect === 'string'),
    warnings: warnings.filter((warning) => typeof warning === 'string'),
    command: ['resubmit', ...jobArguments(ref), ...resubmitFlags(options), ...flags],
  };
}

/** A copy of a schedule would start every run twice. */
function requireRun(workspace: Workspace, { kind: { makes }, ref, runs: [last] }: Job): void {
  if (!makes) return;
  const start = makes.runCommand?.(ref);
  throw new RejectedError(`cannot resubmit ${describeRef(ref)}: it makes jobs, and does not run itself`, [
    'Nothing was changed.',
    ...(start ? ['To start a run from it now:', shellCommand(start)] : []),
    ...(last
      ? ['To run a copy of its last run:', suggestCommand(workspace, 'resubmit', ...jobArguments(last.ref))]
      : []),
  ]);
}

/** The screen has no flags, so it avoids the nodes that `doctor` blames. The preview names them. */
async function planOffBadNodes(workspace: Workspace, ref: ObjectRef, { settings }: Decisions): Promise<Plan> {
  const { job, context } = await readSettledSubject(workspace, ref);
  const { findings } = await diagnoseJob(job, context);
  const avoidNodes = findings.flatMap(({ severity, badNodes = [] }) => (severity === 'info' ? [] : badNodes));
  return planResubmit(workspace, ref, { settings, avoidNodes: [...new Set(avoidNodes)] });
}

/** A command that is run twice makes one copy. A second takes a name of its own. */
function chooseName(workspace: Workspace, { job, context }: Subject, wanted: string | undefined): string {
  const peers = context.inventory.jobs.filter(({ kind }) => kind === job.kind);
  const taken = new Set(peers.map(({ ref }) => ref.name));
  if (wanted !== undefined) {
    requireFreeName(job, wanted, taken);
    return wanted;
  }
  const earlier = peers.find(
    (peer) => annotationOf(peer.raw, RESUBMITTED_FROM) === job.ref.uid && !isFinished(peer) && !isTerminating(peer.raw),
  );
  if (!earlier) return nameForCopy(job, taken);
  throw new RejectedError(`${describeRef(job.ref)} already has a copy that has not finished: ${earlier.ref.name}`, [
    'Nothing was changed. To run a second one beside it, add --name. To check on the first:',
    suggestCommand(workspace, 'describe', ...jobArguments(earlier.ref)),
  ]);
}

/** The copy of an undecodable job would block the operator too, so those values are fixed as `fix` would. */
async function withSettings(
  workspace: Workspace,
  { job, context }: Subject,
  clean: JsonObject,
  { settings }: ResubmitOptions,
): Promise<{ edited: JsonObject; flags: string[]; notes: string[] }> {
  const all = await fixableFindings(job, context, scopeFor(settings));
  const findings = all
    .filter(({ category, fix }) => category === 'undecodable' || !fix?.safe)
    .filter(({ path }) => path?.[0] !== 'status');
  const { desired, open, notes } = resolveEdits({ ...job, raw: clean }, findings, settings);
  if (open.length > 0) throw new ChoiceNeeded(job, open);
  return { edited: desired, notes, flags: settingFlags(withCredentialsHidden(job, findings, settings, workspace)) };
}

function requireValid(job: Job, copy: JsonObject): void {
  const [problem] = newProblems(job, copy);
  const subject = `the copy of ${describeRef(job.ref)}`;
  if (problem)
    throw new RejectedError(`${subject} would be invalid: ${problem.summary}`, [
      `Nothing was changed. ${problem.remedy}`,
    ]);
  if (!wouldDecode(job, copy))
    throw new RejectedError(`${subject} would be undecodable`, [
      'Nothing was changed. `kubectl mljob doctor` names the values; give others with --set.',
    ]);
}

function startOfCopy(copy: Job, isQueued: boolean): Start | undefined {
  if (isQueued) return 'queued';
  const path = suspensionOf(copy.operator.profile.editing, copy.raw)?.path;
  return path && at(copy.raw, ...path) ? undefined : unqueuedStartOf(copy);
}

function originalWarnings(job: Job, workload: Reservation | undefined): (string | false)[] {
  const pods = allPodsOf(job).filter(isRunningPod);
  const state = pods.length > 0 ? `still has ${describePods(pods)}` : 'has not finished';
  const mayRun = pods.length > 0 || !isFinished(job);
  const keepers = [...ownersOf(job.raw).map(({ kind, name }) => `${kind} ${name}`), ...gitOpsToolsOf(job.raw)];
  return [
    mayRun &&
      `The original ${state}, so both jobs may write the same checkpoints. ${isFinished(job) ? 'Delete those pods' : 'Suspend or delete the original'} to prevent that.`,
    workload?.state === 'held' &&
      `The original keeps ${describeQuota({ amounts: describeAmounts(workload), queue: workload.queue })}, for which the copy may have to wait.`,
    !workload &&
      !!labelOf(job.raw, JOB_QUEUE.queueLabel) &&
      isFinished(job) &&
      `The original's ${JOB_QUEUE.kind} could not be read, so the copy keeps any tolerations that ${JOB_QUEUE.name} added.`,
    keepers.length > 0 &&
      `The copy does not belong to ${listed(keepers, 3, 'or')}, which will not track it or clean it up.`,
  ];
}

/** None if nodes cannot be read. */
async function unknownNodes({ cluster }: Workspace, names: readonly string[]): Promise<string[]> {
  const found = await Promise.all(
    names.map((name) => cluster.get(NODES, undefined, name, true).catch(ifRequestFails({}))),
  );
  return names.filter((_, index) => !found[index]);
}

async function planDeleteCopy(workspace: Workspace, entry: ClusterEntry): Promise<Reversal> {
  const copy = await readCopy(workspace.cluster, entry);
  if (copy) return deleteAction.plan(workspace, { ...entry.plan.object, name: nameOf(copy), uid: refOf(copy).uid }, {});
  const name = describeRef(entry.plan.forecast?.job ?? entry.plan.object);
  throw new RejectedError(`the copy that change ${entry.id} created, ${name}, no longer exists`, [
    'There is nothing to undo.',
  ]);
}
