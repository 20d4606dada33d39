import { RejectedError } from '../../base/errors.ts';
import { changesBetween } from '../../base/json/changes.ts';
import { toDotted } from '../../base/json/path.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { listed } from '../../base/text/phrases.ts';
import { suggestCommand } from '../../base/text/shell.ts';
import { findByUid } from '../../cluster/by-uid.ts';
import { ApiError, NetworkError, RequestError } from '../../cluster/errors.ts';
import { fatalDecodeErrors } from '../../inventory/decoding.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { arePodsKnown } from '../../inventory/source.ts';
import { JOB_QUEUE, queueSystemOf } from '../../kinds/queue-registry.ts';
import { annotationOf, describeRef, finalizersOf, isTerminating, uidOf } from '../../kube/metadata.ts';
import type { Archive } from '../../store/archive.ts';
import { hasSecret, openQuarantine, type Quarantine } from '../../store/quarantine-store.ts';
import type { Child } from '../../store/stored-plan.ts';
import type { Action } from '../action.ts';
import { describeKinds } from '../effects/warnings.ts';
import { JobWriter } from '../executor/job-writer.ts';
import { hasOtherController, makesPods } from '../executor/steps/children.ts';
import { RESTORED_FROM } from '../executor/steps/create.ts';
import { readHoldings, reservationsOf } from '../live/holdings.ts';
import { requireSameCluster } from '../live/same-cluster.ts';
import type { Plan, Reversal } from '../plan.ts';
import { basisOf, blockingWarning, wouldDecode } from '../planning/basis.ts';
import { planCreation } from '../planning/creation.ts';
import {
  ChoiceNeeded,
  fixableFindings,
  resolveEdits,
  settingFlags,
  withCredentialsHidden,
  type SetArgument,
} from '../planning/edits.ts';
import { admissionOf, workloadAmong } from '../planning/queueing.ts';
import { archivedSubject, readAround, type Subject, type Workspace } from '../workspace.ts';

export interface RestoreOptions {
  fix?: boolean;
  settings: readonly SetArgument[];
  force?: boolean;
}

export const restoreAction: Action<Quarantine, RestoreOptions> = {
  name: 'restore',
  plan: planRestore,
  shortcut: {
    key: 'r',
    help: 'Restore, in the Quarantine view',
    forQuarantine: (workspace, quarantine, decisions) =>
      planRestore(workspace, quarantine, { ...decisions, fix: true }),
  },
};

async function planRestore(
  workspace: Workspace,
  quarantine: Quarantine,
  { fix, settings, force }: RestoreOptions,
): Promise<Plan> {
  if (quarantine.local) await requireSameCluster(workspace, quarantine.local, !!force);
  const archive = await openQuarantine(workspace.cluster, quarantine);
  const subject = await archivedSubject(workspace, quarantine.ref, archive.object);
  const { job } = subject;
  const findings = await fixableFindings(job, subject.context, 'spec');
  const { desired, open, notes } = resolveEdits(
    job,
    fix ? findings : findings.filter((finding) => !finding.fix?.safe),
    settings,
  );
  const command = [
    'restore',
    ...jobArguments(job.ref),
    ...(fix ? ['--fix'] : []),
    ...settingFlags(withCredentialsHidden(job, findings, settings, workspace)),
    ...(force ? ['--force'] : []),
  ];
  if (fix && open.length > 0) throw new ChoiceNeeded(job, open);
  if (!wouldDecode(job, desired)) {
    const fields = fatalDecodeErrors({ ...job, raw: desired }).map(({ path }) => toDotted(path));
    throw new RejectedError(`${describeRef(job.ref)} is still undecodable at ${listed(fields)}`, [
      'Nothing was changed. Add --fix, or give values with --set POINTER=JSON:',
      suggestCommand(workspace, ...command, '--fix'),
    ]);
  }
  const plan = await planReturn(workspace, subject, archive, desired, { force: !!force, secret: quarantine.secret });
  return { ...plan, action: 'restore', command, warnings: [...notes, ...plan.warnings] };
}

/** Brings back a job that was quarantined or deleted. */
export async function planReturn(
  workspace: Workspace,
  subject: Subject,
  archive: Archive,
  desired: JsonObject,
  { force, secret }: { force: boolean; secret: string | undefined },
): Promise<Reversal> {
  const { job } = subject;
  const basis = basisOf(subject);
  const holder = await new JobWriter(workspace.cluster, basis).read();
  if (holder && annotationOf(holder, RESTORED_FROM) !== job.ref.uid) throw nameTaken(subject, holder);

  const fates = await Promise.all(archive.children.map((child) => childFateOf(workspace, child, subject, holder)));
  const withFate = (...wanted: Fate[]): Child[] =>
    archive.children.filter((_, index) => wanted.includes(fates[index] ?? 'gone'));
  const [children, gone, foreign] = [withFate('free'), withFate('gone'), withFate('taken', 'unreadable')];
  const unseen = withFate('unreadable').filter(makesPods(workspace.registry));
  if (unseen.length > 0) {
    throw new RejectedError(
      `${describeRef(job.ref)} left ${describeKinds(unseen)} that cannot be read, and would start others beside them`,
      ['Nothing was changed. Ask for permission to list and patch those objects, or have an admin run this command.'],
    );
  }
  const [{ inventory }, isStored] = await Promise.all([
    readAround(workspace, job.ref),
    !!secret && hasSecret(workspace.cluster, job.ref),
  ]);
  const holdings = await readHoldings(workspace.cluster, job.ref.namespace, inventory.graph);
  // An archive of an earlier release does not say what admission wrote.
  const wasQueued = archive.children.some((child) => queueSystemOf(child) === JOB_QUEUE.system);
  const admission =
    archive.admission ?? (wasQueued ? admissionOf(job, workloadAmong(reservationsOf(holdings, children))) : undefined);
  const remains = { children, holdings, admission, podsKnown: arePodsKnown(inventory.source), recreates: false };
  const creation = await planCreation(workspace, subject, desired, remains, force);
  const hasStatus = creation.steps.some(
    (step) => step.do === 'restore-status' || (step.do === 'create' && step.object.status),
  );
  const carriesOn =
    (job.operator.profile.editing.progress ?? job.kind.isTemplate)
      ? ''
      : '. The operator decides whether that is carried on or fails for want of its pods';
  const lost = gone.filter((child) => !queueSystemOf(child));
  return {
    ...basis,
    children,
    admission,
    outcome: 'created',
    premises: { ...basis.premises, fates },
    changes: changesBetween(job.raw, desired),
    steps: [
      ...(secret && isStored ? [{ do: 'lock-archive', secret } as const] : []),
      ...creation.steps,
      ...(secret ? [{ do: 'drop-archive', secret } as const] : []),
    ],
    forecast: creation.forecast,
    effects: [
      children.length > 0
        ? `The job gets a new uid, and owns again: ${describeKinds(children)}.`
        : `The job gets a new uid, and ${hasStatus ? `its saved status${carriesOn}` : 'the operator starts it from the beginning'}.`,
      ...creation.effects,
      ...(lost.length > 0 ? [`Cannot be brought back: ${describeKinds(lost)}, with any data that they held.`] : []),
    ],
    warnings: [
      ...blockingWarning(job, desired),
      ...creation.warnings,
      ...(foreign.length > 0
        ? [`Left alone, as they have another controller or cannot be read: ${describeKinds(foreign)}.`]
        : []),
    ],
  };
}

type Fate = 'free' | 'gone' | 'taken' | 'unreadable';

async function childFateOf(
  { cluster }: Workspace,
  child: Child,
  { job }: Subject,
  holder: JsonObject | undefined,
): Promise<Fate> {
  try {
    const found = await findByUid(cluster, job.ref.namespace, child);
    if (!found || isTerminating(found.object)) return 'gone';
    return child.controller && hasOtherController(found.object, job.ref.uid, holder && uidOf(holder))
      ? 'taken'
      : 'free';
  } catch (error) {
    if (error instanceof ApiError || error instanceof NetworkError) return 'unreadable';
    // A forged archive can hold a name that no object could have.
    if (error instanceof RequestError) return 'gone';
    throw error;
  }
}

function nameTaken({ job }: Subject, holder: JsonObject): RejectedError {
  const name = describeRef(job.ref);
  if (uidOf(holder) !== job.ref.uid) {
    return new RejectedError(`the name of ${name} is now taken by another job`, [
      'Nothing was changed. Delete that job first, or keep it and discard the saved one.',
    ]);
  }
  if (!isTerminating(holder))
    return new RejectedError(`${name} is still in the cluster`, ['There is nothing to bring back.']);
  return new RejectedError(`${name} is still terminating, held by the finalizer ${listed(finalizersOf(holder))}`, [
    'Nothing was changed. Wait for its controller, or see `kubectl mljob delete --remove-finalizers`.',
  ]);
}
